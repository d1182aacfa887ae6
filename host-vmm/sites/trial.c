/* Tries a mitigation in a throwaway process, and in a throwaway VM if it needs one. */
#include "host-vmm/kvm/machine.h"
#include "host-vmm/sites/driver.h"

REGISTRY(struct site_driver, site_drivers, site_drivers_start, site_drivers_end);

const struct site_driver *site_driver(const struct site *site)
{
    for (const struct site_driver *const *d = site_drivers_start; d < site_drivers_end; d++)
        if (same_text((*d)->site, site->name))
            return *d;
    return NULL;
}

int trial_check_registers(uint32_t answer)
{
    if (answer)
        return FAILED("it clobbers %s, which a function must preserve", trial_clobbered(answer));
    return STATUS_OK;
}

static int trial_job(void *argument)
{
    struct trial *trial = argument;
    TRY(cpu_pin(trial->env->host.number));
    return site_driver(trial->site)->try(trial);
}

static void explain_death(int signal)
{
    /* The arena is padded with INT3. */
    if (signal == SIGTRAP)
        error_set("it does not return: it runs into an INT3 or off its end; finish it with RET");
    else
        error_set("it faults (%s): check its memory accesses and stack; a privileged instruction "
                  "needs --site=guest",
                  strsignal(signal));
}

int trial_run(struct mitigation *mitigation, const struct site *site, enum probe probe,
              const struct environment *env)
{
    struct trial *trial = shared_allocate(sizeof(*trial));
    *trial = (struct trial){.env = env,
                            .site = site,
                            .sides = {mitigation->action, mitigation->control},
                            .probe = probe};
    struct child child = {
        .what = "it", .job = trial_job, .argument = trial, .timeout = env->host.timeout};
    int status = child_run(&child);
    if (child.fate == CHILD_KILLED)
        explain_death(child.signal);
    mitigation->check.effect = trial->effect;
    memcpy(mitigation->cold_calls, trial->cold_calls, sizeof(mitigation->cold_calls));
    mitigation->trial_runs += trial->runs;
    shared_free(trial, sizeof(*trial));
    if (status != STATUS_FAILED)
        return status;
    if (mitigation->is_users_own)
        return REFUSE("cannot use %s: %s", mitigation->name, error_text());
    return STATUS_UNAVAILABLE;
}

struct boot {
    const struct guest_config *config;
    const struct environment *env;
};

static int boot_job(void *argument)
{
    const struct boot *boot = argument;
    struct machine machine;
    return machine_open(&machine, &boot->env->image, 0, boot->config);
}

int trial_config(const struct guest_config *config, const struct environment *env)
{
    struct boot boot = {config, env};
    struct child child = {
        .what = "the guest", .job = boot_job, .argument = &boot, .timeout = env->host.timeout};
    return child_run(&child);
}

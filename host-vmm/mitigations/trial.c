/* Tries a mitigation in a throwaway process, and in a throwaway VM if it needs one. */
#include <signal.h>
#include <string.h>

#include "host-vmm/mitigations/stage.h"

enum { ACTION, CONTROL, SIDES, TRIAL_CALLS = 3 };

struct trial {
    const struct mitigation *mitigation;
    const struct setting *setting;
    bool wants_effect;
    /* Out: */
    struct effect effect;
    uint64_t runs;
};

static int check_registers(uint32_t answer, struct error *error)
{
    if (answer)
        return FAIL(error, STATUS_FAILED, "it clobbers %s, which a function must preserve",
                    trial_clobbered(answer));
    return STATUS_OK;
}

static int try_in_guest(struct trial *trial, const struct action *sides, struct error *error)
{
    struct machine machine;
    uint32_t entries[ARENA_SLOTS];
    uint64_t random = 1;
    TRY(machine_open(&machine, &trial->setting->image, 0, &sides[ACTION].config, error));
    TRY(stage_fill(machine.ram + machine.image->note.arena, sides, SIDES, &random, entries, error));
    struct abi_mailbox *mailbox = machine.mailbox;
    mailbox->entry = entries[ACTION];
    mailbox->control = entries[CONTROL];
    mailbox->index = trial->mitigation->probe;
    for (int i = 0; i < TRIAL_CALLS; i++) {
        TRY(machine_command(&machine, COMMAND_TRIAL, NULL, error));
        TRY(check_registers((uint32_t)mailbox->value, error));
    }
    if (trial->wants_effect)
        TRY(machine_command(&machine, COMMAND_EFFECT, NULL, error));
    trial->effect = mailbox->effect;
    trial->runs = mailbox->runs[ACTION];
    return STATUS_OK;
}

static int try_here(struct trial *trial, const struct action *sides, struct error *error)
{
    struct machine machine = {.vcpu = -1};
    struct stage stage;
    uint64_t random = 1;
    if (sides[ACTION].route.kind == ROUTE_KVM)
        TRY(machine_open(&machine, &trial->setting->image, 0, NULL, error));
    TRY(stage_open(&stage, sides, SIDES, &trial->setting->host, machine.vcpu, &random, error));
    for (int i = 0; i < TRIAL_CALLS * SIDES; i++) {
        const struct route *route = &stage.routes[i % SIDES];
        TRY(check_registers(
            trial_call(stage.arms[i % SIDES].context, stage.runs, stage.arms[i % SIDES].run),
            error));
        if (route->refusals)
            return FAIL(error, STATUS_UNAVAILABLE, "the kernel refuses it (%s)",
                        route->answer < 0 ? strerror((int)-route->answer)
                                          : "KVM does not take this MSR");
    }
    if (trial->wants_effect)
        trial->effect = effect_measure(trial->mitigation->probe, stage.arms[ACTION],
                                       stage.arms[CONTROL], stage.runs);
    trial->runs = stage.runs[ACTION];
    return STATUS_OK;
}

static int trial_job(void *argument, struct error *error)
{
    struct trial *trial = argument;
    const struct action sides[SIDES] = {trial->mitigation->action, trial->mitigation->control};
    TRY(cpu_pin(trial->setting->host.number, error));
    return (trial->setting->site == SITE_GUEST ? try_in_guest : try_here)(trial, sides, error);
}

static void explain_death(int signal, struct error *error)
{
    /* The arena is padded with INT3. */
    if (signal == SIGTRAP)
        error_set(error,
                  "it does not return: it runs into an INT3 or off its end; finish it with RET");
    else
        error_set(error,
                  "it faults (%s): check its memory accesses and stack; a privileged instruction "
                  "needs --site=guest",
                  strsignal(signal));
}

static int attempt(struct mitigation *mitigation, const struct setting *setting, bool wants_effect,
                   struct error *error)
{
    struct trial *trial = shared_allocate(sizeof(*trial));
    *trial =
        (struct trial){.mitigation = mitigation, .setting = setting, .wants_effect = wants_effect};
    struct child child = {
        .what = "it", .job = trial_job, .argument = trial, .patience = setting->host.patience};
    int status = child_run(&child, error);
    if (child.fate == CHILD_KILLED)
        explain_death(child.signal, error);
    mitigation->effect = trial->effect;
    mitigation->trial_runs += trial->runs;
    shared_free(trial, sizeof(*trial));
    if (status != STATUS_FAILED)
        return status;
    if (mitigation->from_file)
        return FAIL(error, STATUS_USAGE, "cannot use %s: %s", mitigation->name, error->text);
    return STATUS_UNAVAILABLE;
}

int trial_run(struct mitigation *mitigation, const struct setting *setting, struct error *error)
{
    return attempt(mitigation, setting, false, error);
}

int trial_effect(struct mitigation *mitigation, const struct setting *setting, struct error *error)
{
    TRY(attempt(mitigation, setting, true, error));
    mitigation->checked = true;
    /* An emulator's timing follows its own caches, and whatever it shows is not about the barrier.
     */
    mitigation->verdict =
        setting->host.emulated ? EFFECT_INCONCLUSIVE : effect_judge(&mitigation->effect);
    return STATUS_OK;
}

int effect_gate(struct mitigation *mitigation, const struct setting *setting, struct error *error)
{
    const struct effect *effect = &mitigation->effect;
    mitigation->unverified = mitigation->verdict != EFFECT_SHOWN;
    if (!mitigation->unverified || setting->unverified || setting->host.emulated)
        return STATUS_OK;
    return FAIL(error, STATUS_UNAVAILABLE,
                "%s (probe: %u cycles after it, %u after its control, %u untrained)",
                mitigation->verdict == EFFECT_ABSENT ? "the write is accepted and has no effect"
                                                     : "the effect check is inconclusive",
                effect->treated, effect->negative, effect->positive);
}

struct boot {
    const struct guest_config *config;
    const struct setting *setting;
};

static int boot_job(void *argument, struct error *error)
{
    const struct boot *boot = argument;
    struct machine machine;
    return machine_open(&machine, &boot->setting->image, 0, boot->config, error);
}

int trial_config(const struct guest_config *config, const struct setting *setting,
                 struct error *error)
{
    return child_run(&(struct child){.what = "the guest",
                                     .job = boot_job,
                                     .argument = &(struct boot){config, setting},
                                     .patience = setting->host.patience},
                     error);
}

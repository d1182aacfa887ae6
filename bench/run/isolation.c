/* `isolation`: does each side's SPEC_CTRL survive the other? It only ever reads the host's. */
#include <math.h>
#include <string.h>

#include "bench/run/describe.h"
#include "bench/run/jobs.h"
#include "bench/run/progress.h"
#include "host-vmm/base/text.h"

enum { TO_HOST, TO_GUEST, DIRECTIONS, BITS = 11 };

static const char *const bit_names[BITS] = {
    "IBRS",        "STIBP", "SSBD",   "IPRED_DIS_U", "IPRED_DIS_S", "RRSBA_DIS_U",
    "RRSBA_DIS_S", "PSFD",  "DDPD_U", "bit 9",       "BHI_DIS_S"};

struct finding {
    enum { NOT_CHECKED, PASS, LEAK } result;
    uint64_t expected, found;
    char detail[200]; /* why it was not checked, or after what it leaked */
};

/* One CPU's check, in shared memory. */
struct check {
    const struct setting *setting;
    int cpu, other_cpu; /* the second is negative if there is none to migrate to */
    uint64_t inferred;
    double job_before, job_after;
    struct finding findings[BITS][DIRECTIONS];
};

static __attribute__((noinline)) void job_step(volatile uint64_t *cells, uint64_t i)
{
    cells[i % 8] += cells[(i * 5) % 8];
}

/* Indirect calls and loads behind stores: what IBRS, STIBP and SSBD slow down. */
static double time_host_job(void)
{
    void (*volatile step)(volatile uint64_t *, uint64_t) = job_step;
    volatile uint64_t cells[8] = {0};
    double fastest = INFINITY;
    for (int attempt = 0; attempt < 10; attempt++) {
        uint64_t start = fenced_tsc();
        for (uint64_t i = 0; i < 20000; i++)
            step(cells, i);
        fastest = fmin(fastest, (double)(fenced_tsc() - start));
    }
    return fastest;
}

/* The first leak stands. */
static void observe(struct finding *finding, uint64_t expected, uint64_t found, const char *after)
{
    if (finding->result == LEAK)
        return;
    *finding = (struct finding){expected == found ? PASS : LEAK, expected, found, ""};
    if (expected != found)
        APPEND(finding->detail, "", "%s", after);
}

static int observe_guest(struct machine *machine, struct finding *finding, uint64_t expected,
                         const char *after, struct error *error)
{
    uint64_t found;
    TRY(machine_rdmsr(machine, MSR_SPEC_CTRL, &found, error));
    observe(finding, expected, found, after);
    return STATUS_OK;
}

static int set_guest(struct machine *machine, uint64_t value, struct error *error)
{
    machine->mailbox->value = value;
    if (machine_command(machine, COMMAND_SPEC_CTRL, NULL, error))
        return FAIL(error, STATUS_UNAVAILABLE, "the guest may not write this value: %s",
                    error->text);
    if (machine->mailbox->value != value)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "the guest's SPEC_CTRL accepts a write and does not keep it, so there is "
                    "nothing to leak");
    return STATUS_OK;
}

/* host is the register as it was before any guest ran, or NULL if it cannot be read. */
static int check_bit(struct check *check, struct machine *machines, uint32_t bit,
                     const uint64_t *host, struct error *error)
{
    struct finding *to_host = &check->findings[bit][TO_HOST],
                   *to_guest = &check->findings[bit][TO_GUEST];
    /* A value that equals the host's could leak unseen. */
    uint64_t value = ((host ? *host : check->inferred) & machines->cpu.spec_ctrl_bits) ^ BIT(bit),
             now;
    TRY(set_guest(machines, value, error));
    observe(to_guest, value, machines->mailbox->value_after_exits, "exits that stay in the kernel");
    if (host) {
        TRY(msr_read(&check->setting->host, check->cpu, MSR_SPEC_CTRL, &now, error));
        observe(to_host, *host, now, "the guest ran");
    }
    TRY(observe_guest(machines, to_guest, value, "an exit to userspace", error));
    if (check->other_cpu >= 0) {
        TRY(cpu_pin(check->other_cpu, error));
        TRY(observe_guest(machines, to_guest, value, "migration to another CPU", error));
        TRY(cpu_pin(check->cpu, error));
    }
    TRY(set_guest(machines + 1, value ^ BIT(bit), error));
    return observe_guest(machines, to_guest, value, "another VM ran", error);
}

static int check_job(void *argument, struct error *error)
{
    struct check *check = argument;
    struct machine machines[2];
    struct error no_device;
    uint64_t host;
    /* STIBP and SSBD follow the task, so this thread reads its own CPU, before and after. */
    TRY(cpu_pin(check->cpu, error));
    bool readable =
        msr_read(&check->setting->host, check->cpu, MSR_SPEC_CTRL, &host, &no_device) == STATUS_OK;
    check->job_before = time_host_job();
    for (size_t i = 0; i < COUNT(machines); i++)
        TRY(machine_open(&machines[i], &check->setting->image, 0, NULL, error));
    for (uint32_t bit = 0; bit < BITS; bit++) {
        if (!(machines->cpu.spec_ctrl_bits & BIT(bit)))
            continue;
        int status = check_bit(check, machines, bit, readable ? &host : NULL, error);
        if (status && status != STATUS_UNAVAILABLE)
            return status;
        for (struct finding *f = check->findings[bit]; f < check->findings[bit] + DIRECTIONS; f++) {
            /* Half a check is no pass. */
            if (f->result != LEAK && (status || f->result == NOT_CHECKED)) {
                *f = (struct finding){NOT_CHECKED, 0, 0, ""};
                APPEND(f->detail, "", "%s", status ? error->text : no_device.text);
            }
        }
        child_alive();
    }
    check->job_after = time_host_job();
    return STATUS_OK;
}

static void add_rows(json_t *record, const struct check *check)
{
    static const char *const results[] = {"not-checked", "pass", "leak"};
    for (uint32_t n = 0; n < BITS * DIRECTIONS; n++) {
        const struct finding *finding = &check->findings[n / DIRECTIONS][n % DIRECTIONS];
        if (!(check->setting->guest.spec_ctrl_bits & BIT(n / DIRECTIONS)))
            continue;
        json_t *row = record_add_row(record);
        set_count(row, "cpu", (uint64_t)check->cpu);
        SET_TEXT(row, "bit", "%s", bit_names[n / DIRECTIONS]);
        SET_TEXT(row, "direction", "%s",
                 n % DIRECTIONS == TO_HOST ? "guest-to-host" : "host-to-guest");
        SET_TEXT(row, "result", "%s", results[finding->result]);
        if (finding->result == NOT_CHECKED) {
            SET_TEXT(row, "reason", "%s", finding->detail);
            continue;
        }
        SET_TEXT(row, "expected", "0x%lx", finding->expected);
        SET_TEXT(row, "found", "0x%lx", finding->found);
        if (finding->result == LEAK)
            SET_TEXT(row, "reason",
                     "CPU %d, %s, %s: the %s's SPEC_CTRL was 0x%lx and is 0x%lx after %s",
                     check->cpu, get_text(row, "bit"), get_text(row, "direction"),
                     n % DIRECTIONS == TO_HOST ? "host" : "guest", finding->expected,
                     finding->found, finding->detail);
    }
    json_array_append_new(child_array(record, "host_job"),
                          json_pack("{si so so}", "cpu", check->cpu, "before",
                                    new_number(check->job_before), "after",
                                    new_number(check->job_after)));
}

static int next_cpu(const cpu_set_t *set, int after)
{
    for (size_t step = 1; step < CPU_SETSIZE; step++)
        if (CPU_ISSET(((size_t)after + step) % CPU_SETSIZE, set))
            return (int)(((size_t)after + step) % CPU_SETSIZE);
    return -1;
}

static int check_cpus(const struct plan *plan, json_t *record, struct error *error)
{
    const struct host *host = &plan->setting.host;
    struct check *check = shared_allocate(sizeof(*check));
    uint64_t inferred;
    int status = STATUS_OK, done = 0;
    host_spec_ctrl(host, &inferred);
    for (int cpu = 0; cpu < CPU_SETSIZE && !status; cpu++) {
        if (plan->request->cpu >= 0 ? cpu != plan->request->cpu
                                    : !CPU_ISSET((size_t)cpu, &host->allowed))
            continue;
        progress_show("isolation", (double)done++ / CPU_COUNT(&host->allowed));
        *check = (struct check){.setting = &plan->setting,
                                .cpu = cpu,
                                .other_cpu = next_cpu(&host->allowed, cpu),
                                .inferred = inferred};
        if (check->other_cpu < 0)
            record_warn(record, "Migration was not checked: this process may use only one CPU.");
        status = child_run(&(struct child){.what = "the guest",
                                           .job = check_job,
                                           .argument = check,
                                           .patience = host->patience},
                           error);
        if (!status)
            add_rows(record, check);
    }
    shared_free(check, sizeof(*check));
    return status;
}

static int conclude(json_t *record, struct error *error)
{
    const json_t *leak = NULL, *skipped = NULL, *passed = NULL;
    FOR_EACH(row, record_rows(record)) {
        const json_t **kind = text_is(row, "result", "leak")   ? &leak
                              : text_is(row, "result", "pass") ? &passed
                                                               : &skipped;
        *kind = *kind ? *kind : row;
    }
    SET_TEXT(record, "outcome", "%s",
             leak      ? "leak"
             : !passed ? "not-checked"
             : skipped ? "partial"
                       : "pass");
    if (leak)
        return FAIL(error, STATUS_FINDING, "SPEC_CTRL leaks: %s", get_text(leak, "reason"));
    if (!passed)
        return FAIL(error, STATUS_UNAVAILABLE, "nothing could be checked: %s",
                    skipped ? get_text(skipped, "reason") : "this KVM gives guests no SPEC_CTRL");
    return STATUS_OK;
}

int isolation(struct plan *plan, struct error *error)
{
    plan->record = describe_run("isolation", plan);
    TRY(check_cpus(plan, plan->record, error));
    plan->complete = true;
    return conclude(plan->record, error);
}

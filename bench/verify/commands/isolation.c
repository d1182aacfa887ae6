/* `isolation`: does each side's SPEC_CTRL survive the other? It only ever reads the host's. */
#include "bench/cli/command.h"
#include "bench/cli/progress.h"
#include "bench/measure/describe.h"
#include "bench/verify/records/checks.h"
#include "host-vmm/kvm/machine.h"

enum { TO_HOST, TO_GUEST, DIRECTIONS, BITS = 11 };

static const char *const bit_names[BITS] = {
    "IBRS",        "STIBP", "SSBD",   "IPRED_DIS_U", "IPRED_DIS_S", "RRSBA_DIS_U",
    "RRSBA_DIS_S", "PSFD",  "DDPD_U", "bit 9",       "BHI_DIS_S"};

struct finding {
    enum isolation_outcome result;
    uint64_t expected, found;
    char detail[200]; /* why it was not checked, or after what it leaked */
};

/* One CPU's check, in shared memory. */
struct check {
    const struct environment *env;
    int cpu, other_cpu; /* the second is negative if there is none to migrate to */
    uint64_t inferred;
    struct job_times times;
    struct finding findings[BITS][DIRECTIONS];
};

static __attribute__((noinline)) void job_step(volatile uint64_t *words, uint64_t i)
{
    words[i % 8] += words[(i * 5) % 8];
}

/* Indirect calls and loads behind stores: what IBRS, STIBP and SSBD slow down. */
static double time_host_job(void)
{
    void (*volatile step)(volatile uint64_t *, uint64_t) = job_step;
    volatile uint64_t words[8] = {0};
    double fastest = INFINITY;
    for (int attempt = 0; attempt < 10; attempt++) {
        uint64_t start = fenced_tsc();
        for (uint64_t i = 0; i < 20000; i++)
            step(words, i);
        fastest = fmin(fastest, (double)(fenced_tsc() - start));
    }
    return fastest;
}

/* The first leak stands. */
static void observe(struct finding *finding, uint64_t expected, uint64_t found, const char *after)
{
    if (finding->result == ISOLATION_LEAK)
        return;
    *finding =
        (struct finding){expected == found ? ISOLATION_PASS : ISOLATION_LEAK, expected, found, ""};
    if (expected != found)
        APPEND(finding->detail, "", "%s", after);
}

static int observe_guest(struct machine *machine, struct finding *finding, uint64_t expected,
                         const char *after)
{
    uint64_t found;
    TRY(machine_rdmsr(machine, MSR_SPEC_CTRL, &found));
    observe(finding, expected, found, after);
    return STATUS_OK;
}

static int set_guest(struct machine *machine, uint64_t value)
{
    machine->mailbox->value = value;
    if (machine_command(machine, COMMAND_SPEC_CTRL, NULL))
        return UNAVAILABLE("the guest may not write this value: %s", error_text());
    if (machine->mailbox->value != value)
        return UNAVAILABLE("the guest's SPEC_CTRL accepts a write and does not keep it, so there "
                           "is nothing to leak");
    return STATUS_OK;
}

/* host is the register as it was before any guest ran, or NULL if it cannot be read. */
static int check_bit(struct check *check, struct machine *machines, uint32_t bit,
                     const uint64_t *host)
{
    struct finding *to_host = &check->findings[bit][TO_HOST],
                   *to_guest = &check->findings[bit][TO_GUEST];
    /* A value that equals the host's could leak unseen. */
    uint64_t hosts_value = host ? *host : check->inferred, now;
    uint64_t value = (hosts_value & machines->cpu.spec_ctrl_bits) ^ BIT(bit);
    TRY(set_guest(machines, value));
    observe(to_guest, value, machines->mailbox->value_after_exits, "exits that stay in the kernel");
    if (host) {
        TRY(msr_read(&check->env->host, check->cpu, MSR_SPEC_CTRL, &now));
        observe(to_host, *host, now, "the guest ran");
    }
    TRY(observe_guest(machines, to_guest, value, "an exit to userspace"));
    if (check->other_cpu >= 0) {
        TRY(cpu_pin(check->other_cpu));
        TRY(observe_guest(machines, to_guest, value, "migration to another CPU"));
        TRY(cpu_pin(check->cpu));
    }
    TRY(set_guest(machines + 1, value ^ BIT(bit)));
    return observe_guest(machines, to_guest, value, "another VM ran");
}

static int check_job(void *argument)
{
    struct check *check = argument;
    struct machine machines[2];
    uint64_t host;
    /* STIBP and SSBD follow the task, so this thread reads its own CPU, before and after. */
    TRY(cpu_pin(check->cpu));
    bool readable = msr_read(&check->env->host, check->cpu, MSR_SPEC_CTRL, &host) == STATUS_OK;
    const char *no_device = error_text();
    check->times.before = time_host_job();
    for (size_t i = 0; i < COUNT(machines); i++)
        TRY(machine_open(&machines[i], &check->env->image, 0, NULL));
    for (uint32_t bit = 0; bit < BITS; bit++) {
        if (!(machines->cpu.spec_ctrl_bits & BIT(bit)))
            continue;
        int status = check_bit(check, machines, bit, readable ? &host : NULL);
        if (status && status != STATUS_UNAVAILABLE)
            return status;
        for (struct finding *f = check->findings[bit]; f < check->findings[bit] + DIRECTIONS; f++) {
            /* Half a check is no pass. */
            if (f->result != ISOLATION_LEAK && (status || f->result == ISOLATION_UNSTATED)) {
                *f = (struct finding){ISOLATION_NOT_CHECKED, 0, 0, ""};
                APPEND(f->detail, "", "%s", status ? error_text() : no_device);
            }
        }
        child_alive();
    }
    check->times.after = time_host_job();
    return STATUS_OK;
}

static void add_row(struct isolation *map, const struct check *check, uint32_t bit, int direction)
{
    const struct finding *finding = &check->findings[bit][direction];
    struct bit_row *row = schema_new(&bit_row_schema);
    PUSH(map->rows, row);
    row->cpu = check->cpu;
    row->bit = bit_names[bit];
    row->direction = direction == TO_HOST ? GUEST_TO_HOST : HOST_TO_GUEST;
    row->result = MOST(finding->result, ISOLATION_NOT_CHECKED);
    if (row->result == ISOLATION_NOT_CHECKED) {
        row->reason = textf("%s", finding->detail);
        return;
    }
    row->expected = textf("0x%lx", finding->expected);
    row->found = textf("0x%lx", finding->found);
    if (row->result == ISOLATION_LEAK)
        row->reason = textf("CPU %d, %s, %s: the %s's SPEC_CTRL was %s and is %s after %s",
                            check->cpu, row->bit, direction_names[row->direction],
                            direction == TO_HOST ? "host" : "guest", row->expected, row->found,
                            finding->detail);
}

static int next_cpu(const cpu_set_t *set, int after)
{
    for (int step = 1; step < CPU_SETSIZE; step++) {
        int cpu = (after + step) % CPU_SETSIZE;
        if (CPU_ISSET((size_t)cpu, set))
            return cpu;
    }
    return -1;
}

static int check_cpus(const struct session *session, struct isolation *map)
{
    const struct host *host = &session->env.host;
    struct check *check = shared_allocate(sizeof(*check));
    uint64_t inferred;
    int done = 0;
    cpu_set_t chosen = session->request->cpu >= 0 ? only_cpu(session->request->cpu) : host->allowed;

    host_spec_ctrl(host, &inferred);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET((size_t)cpu, &chosen))
            continue;
        progress_show("isolation", (double)done / CPU_COUNT(&chosen), 0);
        done++;
        *check = (struct check){.env = &session->env,
                                .cpu = cpu,
                                .other_cpu = next_cpu(&host->allowed, cpu),
                                .inferred = inferred,
                                .times.cpu = cpu};
        if (check->other_cpu < 0)
            result_warn(session->result,
                        "Migration was not checked: this process may use only one CPU.");
        struct child child = {"the guest", check_job, check, .timeout = host->timeout};
        TRY(child_run(&child));
        for (uint32_t bit = 0; bit < BITS; bit++) {
            if (session->env.guest.spec_ctrl_bits & BIT(bit)) {
                add_row(map, check, bit, TO_HOST);
                add_row(map, check, bit, TO_GUEST);
            }
        }
        PUSH(map->host_job, duplicate(&check->times, sizeof(check->times)));
    }
    return STATUS_OK;
}

static int conclude(struct isolation *map)
{
    const struct bit_row *first[ISOLATION_OUTCOMES] = {0};
    EACH(row, map->rows) {
        if (!first[row->result])
            first[row->result] = row;
    }
    if (first[ISOLATION_LEAK]) {
        map->outcome = ISOLATION_LEAK;
        return FAIL(STATUS_FINDING, "SPEC_CTRL leaks: %s", first[ISOLATION_LEAK]->reason);
    }
    const struct bit_row *skipped = first[ISOLATION_NOT_CHECKED];
    if (!first[ISOLATION_PASS]) {
        map->outcome = ISOLATION_NOT_CHECKED;
        return UNAVAILABLE("nothing could be checked: %s",
                           skipped ? skipped->reason : "this KVM gives guests no SPEC_CTRL");
    }
    map->outcome = skipped ? ISOLATION_PARTIAL : ISOLATION_PASS;
    return STATUS_OK;
}

static int run(struct call *call)
{
    struct session *session = call->session;
    TRY(session_open(session));
    TRY(session_require_kvm(session));
    struct isolation *map = isolation_of(describe_run(session, &isolation_kind));
    TRY(check_cpus(session, map));
    session->complete = true;
    return conclude(map);
}

COMMAND(.name = "isolation", .example = "isolation --format=json", .usage = "isolation",
        .summary = "does SPEC_CTRL leak between guest and host?", .group = GROUP_VERIFY, .rank = 60,
        .unfit_formats = TRACKERS, .traits = COMMAND_STARTS_PROCESSES, .shared_options = "cpu",
        .measures = &isolation_kind, .run = run);

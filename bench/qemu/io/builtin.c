/* Times our own polling guest in slices of time, since it may make no userspace exit. */
#include "bench/measure/figures/figures.h"
#include "bench/qemu/io/job.h"

/* Short slices cancel more drift, but each must hold a couple of queues' worth of operations. */
#define SHORTEST_SLICE 0.001
#define QUEUES_A_SLICE 2
#define SETTLE_SHARE 0.15 /* of a slice, for requests in flight from the one before */
enum { DEFAULT_SECONDS = 20 };
/* Most of the time goes to the rows in which a mitigation runs and can be seen. */
enum { TELLING_WEIGHT = 6, TELLING_LAUNCHES = 2 * ENOUGH_LAUNCHES };

static const struct workload workloads[] = {
    {"disk-read", "disk-read", DEVICE_DISK}, {"disk-write", "disk-write", DEVICE_DISK},
    {"net-user", "net", DEVICE_USER},        {"net-tap", "net", DEVICE_TAP},
    {"net-vhost", "net", DEVICE_VHOST},      {0},
};

static int let_run(struct vm *vm, double seconds)
{
    if (is_disk(vm->what))
        usleep((useconds_t)(seconds * 1e6));
    else
        TRY(network_receive(&vm->devices, seconds_now() + seconds));
    return qemu_check(&vm->qemu, vm->what);
}

static uint64_t guest_operations(const struct vm *vm)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < vm->what->vcpus; i++)
        sum += vm->qemu.status[i].operations;
    return sum;
}

/* Packets count where they arrive: a sender cannot tell that they were dropped. */
static uint64_t operations(const struct vm *vm)
{
    return is_disk(vm->what) ? guest_operations(vm) : vm->devices.received;
}

static uint64_t operations_of(const struct vm *vm, uint32_t vcpu)
{
    return is_disk(vm->what) ? vm->qemu.status[vcpu].operations : vm->devices.received_from[vcpu];
}

/* The level is the cycles for one operation. A slice goes on until it has enough of them. */
static int run_slice(struct vm *vm, struct subject *subject, struct block_plan block_plan,
                     double *seconds)
{
    uint64_t enough = MOST(QUEUES_A_SLICE * vm->what->depth * vm->what->vcpus, LEAST_SAMPLES);
    uint64_t at_switch = operations(vm);
    vm->preload.shared->held = (int32_t)block_plan.treatment;
    TRY(let_run(vm, *seconds * SETTLE_SHARE));
    uint64_t before = operations(vm);
    double start = seconds_now();
    TRY(let_run(vm, *seconds * (1 - SETTLE_SHARE)));
    while (operations(vm) - before < (block_plan.warm_up ? enough : LEAST_SAMPLES))
        TRY(let_run(vm, SHORTEST_SLICE / 2));
    uint64_t after = operations(vm);
    double spent = seconds_now() - start;
    child_alive();

    struct block block = {.block_plan = block_plan,
                          .samples = (uint32_t)LEAST(after - before, UINT32_MAX)};
    block_set(&block, CHANNEL_TRIP,
              llround(spent * subject->session->env.host.tsc_hz * HUNDREDTHS / block.samples));
    subject_add(subject, &block, NULL);
    ledger_count(&subject->launch_data->ledger, block_plan.treatment,
                 (struct counts){.iterations = after - at_switch});
    /* The warm-up round finds how long the slices must be. */
    if (block_plan.warm_up)
        *seconds = fmax(spent * (double)enough / block.samples, SHORTEST_SLICE);
    return STATUS_OK;
}

static int run_rounds(struct vm *vm, struct subject *subject, struct launch *launch)
{
    struct block_plan block_plan;
    double slice = SHORTEST_SLICE;
    struct schedule schedule = launch_begin(launch, ROUNDS_A_PLACEMENT / 2, false);
    do {
        block_plan = schedule_next(&schedule);
        if (block_plan.moves)
            vm->preload.shared->placement++;
        TRY(run_slice(vm, subject, block_plan, &slice));
    } while (launch_goes_on(launch, block_plan));
    vm->preload.shared->held = PRELOAD_IDLE;
    return STATUS_OK;
}

static int io_launch(struct source *source, struct launch *launch)
{
    struct io_source *self = source->self;
    struct subject *subject = source->subjects.items[0];
    const struct session *session = launch->session;
    struct vm vm = {.what = &self->what};
    struct pinning pinning = cpus_plan(&session->env.host, vm.what->vcpus);
    cpus_use(&pinning.rest);
    if (is_disk(vm.what))
        TRY(disks_open(&vm.devices, vm.what));
    else
        TRY(network_open(&vm.devices, vm.what));
    TRY(plan_preload(&launch->session->plan, launch->pairs, launch->seed, &vm.preload));
    qemu_preload(&vm.preload);
    TRY(qemu_start(&vm.qemu, &session->env.image, vm.what, &vm.devices));
    /* Waits until every vCPU has had its whole queue served. The watchdog bounds this. */
    for (uint32_t vcpu = 0; vcpu < vm.what->vcpus; vcpu++)
        while (operations_of(&vm, vcpu) < 2 * (uint64_t)vm.what->depth)
            TRY(let_run(&vm, 2 * SHORTEST_SLICE));
    TRY(vcpus_pin(&vm.preload, &pinning));
    uint64_t sent = guest_operations(&vm), received = operations(&vm);
    TRY(run_rounds(&vm, subject, launch));
    self->sent += guest_operations(&vm) - sent;
    self->received += operations(&vm) - received;
    qemu_stop(&vm.qemu);
    if (is_disk(vm.what))
        TRY(disks_check(&vm.devices, vm.what));
    for (uint32_t treatment = 0; treatment < session->plan.treatment_count; treatment++) {
        TRY(preload_check(&vm.preload, treatment));
        ledger_count(&subject->launch_data->ledger, treatment,
                     preload_counts(&vm.preload, PRELOAD_REASONS, treatment));
    }
    return STATUS_OK;
}

static void prepare(struct source *source, struct subject *subject, const struct io_case *what)
{
    bool telling = !what->ioeventfd && io_has_room(&subject->session->env.host, what->vcpus);

    source->launch = io_launch;
    source->weight = telling ? TELLING_WEIGHT : 1;
    source->launches = telling ? TELLING_LAUNCHES : ENOUGH_LAUNCHES;
    subject->expected.slack = what->vcpus;
}

static int run(struct io_job *job)
{
    struct session *session = job->session;
    double seconds = session->request->seconds > 0 ? session->request->seconds : DEFAULT_SECONDS;
    int status =
        launches_run(session, job->sources, job->count, (struct budget){.seconds = seconds});

    for (size_t i = 0; i < job->count; i++)
        if (job->cases[i].received < job->cases[i].sent / 10 * 9)
            result_warn(session->result,
                        "%s lost over a tenth of its packets, so its rate is the receiver's limit.",
                        job->sources[i].label);
    return status;
}

const struct io_guest builtin_io_guest = {"builtin", workloads, false, NULL, prepare, run};

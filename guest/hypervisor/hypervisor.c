/* Runs a block in the guest, whichever the vendor. */
#include "guest/hypervisor/vendor.h"
#include "guest/standalone/console.h"

struct hypervisor_state root;
struct hypervisor_control controls[MAX_HYPERVISOR_CONTROLS + 1];

static const struct vendor *vendor;
static uint32_t own_tag;
static char message[96];

/* loop.asm. Where the guest's loop returns to. */
extern const uint8_t guest_halts[];

const char *hypervisor_open(uint32_t tag)
{
    enum { HAS_VMX = 1 << 5, HAS_SVM = 1 << 2 };

    vendor = NULL;
    own_tag = tag;
    root.launched = 0;
    if (cpuid_native(NULL, 1, 0).ecx & HAS_VMX)
        vendor = &vmx;
    else if (cpu.features & FEATURE_AMD && cpuid_native(NULL, 0x80000001, 0).ecx & HAS_SVM)
        vendor = &svm;
    if (!vendor)
        return "the CPU has neither VMX nor SVM";
    const char *trouble = vendor->open(tag);
    if (trouble)
        hypervisor_close();
    return trouble;
}

void hypervisor_close(void)
{
    if (vendor)
        vendor->close();
    vendor = NULL;
}

const char *hypervisor_name(void)
{
    return vendor->name;
}

static bool run(const struct hypervisor_loop *loop, uint32_t before_entry, uint32_t after_exit,
                enum abi_cause cause, uint64_t wanted)
{
    static const uint8_t lengths[CAUSES] = {
        [CAUSE_CPUID] = 2, [CAUSE_HYPERCALL] = 3, [CAUSE_PORT] = 1,
        [CAUSE_MSR] = 2,   [CAUSE_MMIO] = 2,      [CAUSE_HALT] = 1};

    arena_link(loop->before_entry, arena + before_entry);
    arena_link(loop->after_exit, arena + after_exit);
    root.expected = root.reason = vendor->reasons[cause];
    root.length = lengths[cause];
    root.wanted = wanted;
    root.exits = root.entry_failed = 0;
    bool returned = guarded(loop->run, NULL);
    if (vendor->refused(message, sizeof(message)))
        return false;
    if (!returned)
        format_into(message, sizeof(message), "it faults with exception %lu%s", last_fault.vector,
                    exception_name(last_fault.vector));
    else if (root.exits != wanted)
        format_into(message, sizeof(message),
                    "the guest exited for reason 0x%lx, where 0x%lx was due", root.reason,
                    root.expected);
    return returned && root.exits == wanted;
}

const char *hypervisor_block(struct hypervisor_job *job)
{
    static _Alignas(16) uintptr_t stack[512];
    const struct abi_loop *loop = &job->exit->timed[mailbox.uses_rdtscp][0];
    uintptr_t *top = &stack[COUNT(stack) - 1];

    if (!vendor)
        return "the root could not be set up again after a failure";
    *top = (uintptr_t)guest_halts;
    arena_link((uint8_t *)(uintptr_t)loop->call_end, arena + job->in_guest);
    root.registers[GUEST_RDI] = (uintptr_t)&context;
    root.context = &context;
    root.stamp = job->direct;
    vendor->aim(loop->entry, (uintptr_t)top);
    bool done = run(&vendor->loops[job->direct != NULL], job->before_entry, job->after_exit,
                    job->exit->cause, BLOCK_EXITS);
    job->exits = root.exits;
    /* One more entry lets the guest finish its loop. */
    if (done && run(&vendor->loops[0], job->nothing, job->nothing, CAUSE_HALT, 1))
        return NULL;
    job->met_nmi = root.reason == vendor->nmi_reason && !root.entry_failed;
    /* Whatever went wrong may have spoilt the state that the next block needs. */
    hypervisor_close();
    hypervisor_open(own_tag);
    return message;
}

/* The hypervisor on AMD's SVM. The layout is that of the APM, volume 2, appendix B. */
#include "guest/hypervisor/vendor.h"
#include "guest/standalone/console.h"

#define MSR_VM_CR 0xc0010114
#define MSR_HOST_SAVE 0xc0010117
#define SVM_FEATURES 0x8000000a

enum { VM_CR_DISABLED = 1 << 4, EFER_SVM = 1 << 12, HAS_NPT = 1 << 0 };
enum {
    NPT_TABLE = 0x27,
    NPT_PAGE = 0xe7
}; /* present, writable, user, accessed; and dirty, large */
enum { CODE_RIGHTS = 0xa9b, DATA_RIGHTS = 0xc93, MASK_INTERRUPTS = 1 << 24 };
enum {
    INTERCEPT_INTERRUPTS = 3,
    INTERCEPT_RDPMC = 1 << 15,
    INTERCEPT_CPUID = 1 << 18,
    INTERCEPT_HLT = 1 << 24,
    INTERCEPT_PORTS = 1 << 27,
    INTERCEPT_MSRS = 1 << 28
};
#define INTERCEPT_SHUTDOWN (1U << 31)
enum { INTERCEPT_SVM_INSTRUCTIONS = 0x7f }; /* VMRUN and VMMCALL are among them */

struct segment {
    uint16_t selector, rights;
    uint32_t limit;
    uint64_t base;
};

struct vmcb {
    uint32_t control_registers, debug_registers, exceptions, intercepts, more_intercepts;
    uint8_t unused0[0x40 - 0x14];
    uint64_t port_map, msr_map, tsc_offset;
    uint32_t asid, tlb_control;
    uint64_t interrupt_control;
    uint8_t unused1[0x90 - 0x68];
    uint64_t nested_paging;
    uint8_t unused2[0xb0 - 0x98];
    uint64_t nested_cr3, unused3;
    uint32_t clean;
    uint8_t unused4[0x400 - 0xc4];
    struct segment es, cs, ss, ds, fs, gs, gdtr, ldtr, idtr, tr;
    uint8_t unused5[0x4d0 - 0x4a0];
    uint64_t efer;
    uint8_t unused6[0x548 - 0x4d8];
    uint64_t cr4, cr3, cr0, dr7, dr6, rflags, rip;
    uint8_t unused7[0x5d8 - 0x580];
    uint64_t rsp;
    uint8_t unused8[0x668 - 0x5e0];
    uint64_t pat;
    uint8_t unused9[0x6e0 - 0x670];
    uint64_t spec_ctrl;
    uint8_t unused10[PAGE_SIZE - 0x6e8];
};

_Static_assert(sizeof(struct vmcb) == PAGE_SIZE && offsetof(struct vmcb, rip) == 0x578,
               "VMCB layout");

static _Alignas(PAGE_SIZE) struct {
    struct vmcb guest, host;
    uint8_t host_save[PAGE_SIZE], ports[3 * PAGE_SIZE], msrs[2 * PAGE_SIZE];
} pages;

extern const struct hypervisor_loop svm_loops[]; /* loop.asm */

static void set_controls(struct vmcb *vmcb, uint32_t tag)
{
    __builtin_memset(pages.ports, 0xff, sizeof(pages.ports));
    __builtin_memset(pages.msrs, 0xff, sizeof(pages.msrs));
    vmcb->exceptions = UINT32_MAX;
    vmcb->intercepts = INTERCEPT_INTERRUPTS | INTERCEPT_RDPMC | INTERCEPT_CPUID | INTERCEPT_HLT |
                       INTERCEPT_PORTS | INTERCEPT_MSRS | INTERCEPT_SHUTDOWN;
    vmcb->more_intercepts = INTERCEPT_SVM_INSTRUCTIONS;
    vmcb->port_map = (uintptr_t)pages.ports;
    vmcb->msr_map = (uintptr_t)pages.msrs;
    vmcb->asid = tag;
    vmcb->interrupt_control = MASK_INTERRUPTS;
    vmcb->nested_paging = 1;
    vmcb->nested_cr3 = nested_tables(NPT_TABLE, NPT_PAGE, 0);
    controls[0] = (struct hypervisor_control){"intercepts", (uint64_t)vmcb->more_intercepts << 32 |
                                                                vmcb->intercepts};
    controls[1] = (struct hypervisor_control){"interrupt_control", vmcb->interrupt_control};
    controls[2] = (struct hypervisor_control){"asid", tag};
    controls[3] = (struct hypervisor_control){"nested_cr3", vmcb->nested_cr3};
    controls[4] = (struct hypervisor_control){"features", cpuid_native(NULL, SVM_FEATURES, 0).edx};
    controls[5] = (struct hypervisor_control){0};
}

static void set_state(struct vmcb *vmcb)
{
    /* This gives it our FS, GS, TR and LDTR. */
    __asm__ volatile("vmsave" : : "a"(vmcb) : "memory");
    vmcb->cs = (struct segment){SELECTOR_CODE, CODE_RIGHTS, UINT32_MAX, 0};
    vmcb->ds = vmcb->es = vmcb->ss = (struct segment){SELECTOR_DATA, DATA_RIGHTS, UINT32_MAX, 0};
    vmcb->gdtr = (struct segment){.limit = READ_TABLE(sgdt).limit, .base = READ_TABLE(sgdt).base};
    vmcb->idtr = (struct segment){.limit = READ_TABLE(sidt).limit, .base = READ_TABLE(sidt).base};
    vmcb->efer = msr_value(MSR_EFER) & ~(uint64_t)EFER_AUTO_IBRS;
    vmcb->cr0 = READ_REGISTER(cr0);
    vmcb->cr3 = READ_REGISTER(cr3);
    vmcb->cr4 = READ_REGISTER(cr4);
    vmcb->dr6 = 0xffff0ff0;
    vmcb->dr7 = 0x400;
    vmcb->pat = msr_value(MSR_PAT);
}

static const char *open(uint32_t tag)
{
    if (msr_value(MSR_VM_CR) & VM_CR_DISABLED)
        return "the firmware has disabled SVM; turn it on in its set-up";
    if (!(cpuid_native(NULL, SVM_FEATURES, 0).edx & HAS_NPT))
        return "this SVM has no nested paging";
    if (!msr_change(MSR_EFER, msr_value(MSR_EFER) | EFER_SVM) ||
        !msr_change(MSR_HOST_SAVE, (uintptr_t)pages.host_save))
        return "the CPU refuses to turn SVM on; check the firmware's set-up";
    __builtin_memset(&pages.guest, 0, sizeof(pages.guest));
    __asm__ volatile("vmsave" : : "a"(&pages.host) : "memory");
    set_controls(&pages.guest, tag);
    set_state(&pages.guest);
    root.control_block = &pages.guest;
    root.host_block = &pages.host;
    return NULL;
}

static void aim(uintptr_t instruction, uintptr_t stack)
{
    pages.guest.rip = instruction;
    pages.guest.rsp = stack;
    pages.guest.rflags = 2;
    pages.guest.clean = 0;
    /* With V_SPEC_CTRL the CPU itself switches to this. */
    if (cpu.features & FEATURE_V_SPEC_CTRL)
        pages.guest.spec_ctrl = context.guest_spec_ctrl;
}

static void allow_interrupts(UNUSED void *unused)
{
    __asm__ volatile("stgi");
}

static bool refused(char *message, size_t size)
{
    /* A fault in a sequence leaves the loop with them held. */
    guarded(allow_interrupts, NULL);
    if ((uint32_t)root.reason != UINT32_MAX)
        return false;
    format_into(message, size, "the CPU refused the entry (VMEXIT_INVALID)");
    return true;
}

/* Turning it off is left to msrs_restore(). */
static void close(void)
{
}

const struct vendor svm = {"svm",
                           0x61,
                           {[CAUSE_CPUID] = 0x72,
                            [CAUSE_HALT] = 0x78,
                            [CAUSE_PORT] = 0x7b,
                            [CAUSE_MSR] = 0x7c,
                            [CAUSE_HYPERCALL] = 0x81,
                            [CAUSE_MMIO] = 0x400},
                           svm_loops,
                           open,
                           aim,
                           refused,
                           close};

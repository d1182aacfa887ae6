/* The hypervisor on Intel's VMX. Names and numbers are from the SDM, volume 3's appendices. */
#include "guest/hypervisor/vendor.h"
#include "guest/standalone/console.h"

enum {
    MSR_FEATURE_CONTROL = 0x3a,
    MSR_VMX_BASIC = 0x480,
    MSR_VMX_PIN = 0x481, /* then those of the primary, exit and entry controls */
    MSR_VMX_CR0_FIXED0 = 0x486,
    MSR_VMX_CR4_FIXED0 = 0x488,
    MSR_VMX_SECONDARY = 0x48b,
    MSR_VMX_EPT_CAPABILITIES = 0x48c,
    TO_TRUE_CONTROLS = 12,
};

enum { LOCKED = 1 << 0, VMX_ALLOWED = 1 << 2, CR4_VMXE = 1 << 13 };
enum {
    EPT_ALL_ACCESS = 7,
    EPT_WRITE_BACK = 6,
    EPT_FOUR_LEVELS = 3 << 3,
    EPT_IGNORE_PAT = 1 << 6,
    EPT_LARGE = 1 << 7,
    EPT_MISCONFIGURED = 6
};
enum { EPT_NEEDS = 1 << 6 | 1 << 14 | 1 << 16 }; /* four levels, write-back tables, 2 MiB pages */
enum { CODE_RIGHTS = 0xa09b, DATA_RIGHTS = 0xc093, TASK_RIGHTS = 0x8b, UNUSABLE = 1 << 16 };
#define ENTRY_FAILURE BIT(31)

enum field {
    VPID = 0x0000,
    GUEST_SELECTORS = 0x0800, /* ES, CS, SS, DS, FS, GS, LDTR and TR, as are the three like it */
    HOST_SELECTORS = 0x0c00,  /* the same without LDTR */
    MSR_BITMAP = 0x2004,
    TSC_OFFSET = 0x2010,
    EPT_POINTER = 0x201a,
    LINK_POINTER = 0x2800,
    GUEST_DEBUGCTL = 0x2802,
    GUEST_PAT = 0x2804,
    HOST_PAT = 0x2c00,
    PIN_CONTROLS = 0x4000,
    PRIMARY_CONTROLS = 0x4002,
    EXCEPTION_BITMAP = 0x4004,
    EXIT_CONTROLS = 0x400c,
    ENTRY_CONTROLS = 0x4012,
    SECONDARY_CONTROLS = 0x401e,
    INSTRUCTION_ERROR = 0x4400,
    GUEST_LIMITS = 0x4800,
    GUEST_GDTR_LIMIT = 0x4810,
    GUEST_IDTR_LIMIT = 0x4812,
    GUEST_RIGHTS = 0x4814,
    QUALIFICATION = 0x6400,
    GUEST_CR0 = 0x6800,
    GUEST_CR3 = 0x6802,
    GUEST_CR4 = 0x6804,
    GUEST_BASES = 0x6806,
    GUEST_GDTR_BASE = 0x6816,
    GUEST_IDTR_BASE = 0x6818,
    GUEST_DR7 = 0x681a,
    GUEST_RSP = 0x681c,
    GUEST_RIP = 0x681e,
    GUEST_RFLAGS = 0x6820,
    HOST_CR0 = 0x6c00,
    HOST_CR3 = 0x6c02,
    HOST_CR4 = 0x6c04,
    HOST_TR_BASE = 0x6c0a,
    HOST_GDTR_BASE = 0x6c0c,
    HOST_IDTR_BASE = 0x6c0e,
};

/*
 * A new VMCS has no defined contents, so these are cleared: the page-fault filter, the counts of
 * CR3 targets and of MSRs to switch, the event to inject, the guest's interruptibility, activity
 * and pending debug exceptions, the masks of CR0 and CR4, SYSENTER's MSRs, and the host's FS and
 * GS.
 */
static const uint16_t zeroed[] = {0x4006, 0x4008, 0x400a, 0x400e, 0x4010,     0x4014,
                                  0x4016, 0x4824, 0x4826, 0x6822, 0x6000,     0x6002,
                                  0x6004, 0x6006, 0x482a, 0x6824, 0x6826,     0x4c00,
                                  0x6c10, 0x6c12, 0x6c06, 0x6c08, TSC_OFFSET, GUEST_DEBUGCTL};

enum { NMI_EXITING = 1 << 3 };
enum {
    TSC_OFFSETTING = 1 << 3,
    HLT_EXITING = 1 << 7,
    MWAIT_EXITING = 1 << 10,
    RDPMC_EXITING = 1 << 11,
    CR8_EXITING = 3 << 19,
    DR_EXITING = 1 << 23,
    IO_EXITING = 1 << 24,
    MSR_BITMAPS = 1 << 28,
    MONITOR_EXITING = 1 << 29
};
#define HAS_SECONDARY (1U << 31)
enum {
    ENABLE_EPT = 1 << 1,
    ENABLE_RDTSCP = 1 << 3,
    ENABLE_VPID = 1 << 5,
    WBINVD_EXITING = 1 << 6,
    UNRESTRICTED = 1 << 7
};
enum {
    DEBUG_CONTROLS = 1 << 2,
    LONG_MODE = 1 << 9,
    ENTRY_LOADS_PAT = 1 << 14,
    EXIT_LOADS_PAT = 1 << 19
};

/* KVM's choices, but for those that docs/bare-metal.md lists. The secondary ones come last. */
static const struct {
    const char *name;
    enum field field;
    uint32_t needed, wanted;
} words[] = {
    {"pin", PIN_CONTROLS, 0, NMI_EXITING},
    {"primary", PRIMARY_CONTROLS, HLT_EXITING | IO_EXITING | MSR_BITMAPS | HAS_SECONDARY,
     TSC_OFFSETTING | MWAIT_EXITING | RDPMC_EXITING | CR8_EXITING | DR_EXITING | MONITOR_EXITING},
    {"exit", EXIT_CONTROLS, LONG_MODE, DEBUG_CONTROLS | EXIT_LOADS_PAT},
    {"entry", ENTRY_CONTROLS, LONG_MODE, DEBUG_CONTROLS | ENTRY_LOADS_PAT},
    {"secondary", SECONDARY_CONTROLS, ENABLE_EPT,
     ENABLE_RDTSCP | ENABLE_VPID | WBINVD_EXITING | UNRESTRICTED},
};

static _Alignas(PAGE_SIZE) struct {
    uint32_t root[PAGE_SIZE / 4], vmcs[PAGE_SIZE / 4];
    uint8_t msrs[PAGE_SIZE];
} pages;
static uint64_t earlier_cr0, earlier_cr4;
static bool is_on;

extern const struct hypervisor_loop vmx_loops[]; /* loop.asm */

static void put(uint64_t field, uint64_t value)
{
    __asm__ volatile("vmwrite %1, %0" : : "r"(field), "r"(value) : "cc");
}

static uint64_t get(uint64_t field)
{
    uint64_t value = 0;

    __asm__ volatile("vmread %1, %0" : "+r"(value) : "r"(field) : "cc");
    return value;
}

/* The MSR of the bits that may be set follows that of those that must. */
static uint64_t with_fixed_bits(uint64_t value, uint32_t must_be_set)
{
    return (value | msr_value(must_be_set)) & msr_value(must_be_set + 1);
}

static void turn_on(UNUSED void *unused)
{
    uintptr_t region = (uintptr_t)pages.root, vmcs = (uintptr_t)pages.vmcs;
    bool failed;

    pages.root[0] = pages.vmcs[0] = (uint32_t)msr_value(MSR_VMX_BASIC) & INT32_MAX;
    WRITE_REGISTER(cr0, with_fixed_bits(earlier_cr0, MSR_VMX_CR0_FIXED0));
    WRITE_REGISTER(cr4, with_fixed_bits(earlier_cr4 | CR4_VMXE, MSR_VMX_CR4_FIXED0));
    __asm__ volatile("vmxon %1" : "=@ccbe"(failed) : "m"(region) : "memory");
    is_on = !failed;
    if (is_on)
        __asm__ volatile("vmclear %0; vmptrld %0" : : "m"(vmcs) : "cc", "memory");
}

static bool set_controls(uint32_t tag)
{
    uint32_t first = MSR_VMX_PIN + (msr_value(MSR_VMX_BASIC) & BIT(55) ? TO_TRUE_CONTROLS : 0);
    uint64_t tables = nested_tables(
        EPT_ALL_ACCESS, EPT_ALL_ACCESS | EPT_WRITE_BACK << 3 | EPT_IGNORE_PAT | EPT_LARGE,
        EPT_MISCONFIGURED | EPT_LARGE);
    uint32_t count = 0;

    for (; count < COUNT(words); count++) {
        uint64_t allowed =
            msr_value(words[count].field == SECONDARY_CONTROLS ? MSR_VMX_SECONDARY : first + count);
        uint32_t value = (words[count].needed | words[count].wanted | (uint32_t)allowed) &
                         (uint32_t)(allowed >> 32);
        if (words[count].needed & ~value)
            return false;
        put(words[count].field, value);
        controls[count] = (struct hypervisor_control){words[count].name, value};
    }
    __builtin_memset(pages.msrs, 0xff, sizeof(pages.msrs));
    put(MSR_BITMAP, (uintptr_t)pages.msrs);
    put(EXCEPTION_BITMAP, UINT32_MAX);
    put(EPT_POINTER, tables | EPT_FOUR_LEVELS | EPT_WRITE_BACK);
    put(VPID, tag);
    controls[count++] = (struct hypervisor_control){"vpid", get(VPID)};
    controls[count++] = (struct hypervisor_control){"ept_pointer", get(EPT_POINTER)};
    controls[count] = (struct hypervisor_control){0};
    return (msr_value(MSR_VMX_EPT_CAPABILITIES) & EPT_NEEDS) == EPT_NEEDS;
}

static void set_segments(void)
{
    enum { CS = 1, FS = 4, LDTR = 6, TR = 7, SEGMENTS };

    for (uint64_t i = 0; i < SEGMENTS; i++) {
        uint64_t selector = i == CS ? SELECTOR_CODE : SELECTOR_DATA,
                 rights = i == CS ? CODE_RIGHTS : DATA_RIGHTS;
        if (i >= FS) {
            selector = i == TR ? SELECTOR_TASK : 0;
            rights = i == TR ? TASK_RIGHTS : UNUSABLE;
        }
        put(GUEST_SELECTORS + 2 * i, selector);
        put(GUEST_RIGHTS + 2 * i, rights);
        put(GUEST_LIMITS + 2 * i, i == TR ? sizeof(task_state) - 1 : UINT32_MAX);
        put(GUEST_BASES + 2 * i, i == TR ? (uintptr_t)&task_state : 0);
        if (i != LDTR)
            put(HOST_SELECTORS + 2 * LEAST(i, LDTR), selector);
    }
    put(HOST_TR_BASE, (uintptr_t)&task_state);
}

static void put_both(enum field guest, enum field host, uint64_t value)
{
    put(guest, value);
    put(host, value);
}

static void set_state(void)
{
    for (size_t i = 0; i < COUNT(zeroed); i++)
        put(zeroed[i], 0);
    set_segments();
    put_both(GUEST_CR0, HOST_CR0, READ_REGISTER(cr0));
    put_both(GUEST_CR3, HOST_CR3, READ_REGISTER(cr3));
    put_both(GUEST_CR4, HOST_CR4, READ_REGISTER(cr4));
    put_both(GUEST_PAT, HOST_PAT, msr_value(MSR_PAT));
    put_both(GUEST_GDTR_BASE, HOST_GDTR_BASE, READ_TABLE(sgdt).base);
    put_both(GUEST_IDTR_BASE, HOST_IDTR_BASE, READ_TABLE(sidt).base);
    put(GUEST_GDTR_LIMIT, READ_TABLE(sgdt).limit);
    put(GUEST_IDTR_LIMIT, READ_TABLE(sidt).limit);
    put(GUEST_DR7, 0x400);
    put(LINK_POINTER, UINT64_MAX);
}

static const char *open(uint32_t tag)
{
    uint64_t permission = msr_value(MSR_FEATURE_CONTROL);

    earlier_cr0 = READ_REGISTER(cr0);
    earlier_cr4 = READ_REGISTER(cr4);
    if ((permission & (LOCKED | VMX_ALLOWED)) == LOCKED)
        return "the firmware has disabled VMX; turn on VT-x in its set-up";
    /* As Linux does. The lock holds until the next reset. */
    if (!(permission & LOCKED))
        try_wrmsr(MSR_FEATURE_CONTROL, permission | VMX_ALLOWED | LOCKED);
    if (!guarded(turn_on, NULL) || !is_on)
        return "the CPU refuses VMXON; check VT-x in the firmware's set-up";
    if (!set_controls(tag))
        return "this VMX lacks EPT with large pages, or the bitmaps";
    set_state();
    return NULL;
}

static void aim(uintptr_t instruction, uintptr_t stack)
{
    put(GUEST_RIP, instruction);
    put(GUEST_RSP, stack);
    put(GUEST_RFLAGS, 2);
}

static bool refused(char *message, size_t size)
{
    if (root.entry_failed)
        format_into(message, size, "the CPU refused the entry (VM-instruction error %lu)",
                    get(INSTRUCTION_ERROR));
    else if (root.reason & ENTRY_FAILURE)
        format_into(message, size, "the CPU refused the entry (exit reason %lu, qualification %lu)",
                    root.reason & UINT16_MAX, get(QUALIFICATION));
    return root.entry_failed || root.reason & ENTRY_FAILURE;
}

static void turn_off(UNUSED void *unused)
{
    uintptr_t vmcs = (uintptr_t)pages.vmcs;

    __asm__ volatile("vmclear %0; vmxoff" : : "m"(vmcs) : "cc", "memory");
}

static void close(void)
{
    if (is_on)
        guarded(turn_off, NULL);
    is_on = false;
    WRITE_REGISTER(cr4, earlier_cr4);
    WRITE_REGISTER(cr0, earlier_cr0);
}

/* MMIO is an EPT misconfiguration, as KVM makes it. */
const struct vendor vmx = {"vmx",
                           0,
                           {[CAUSE_CPUID] = 10,
                            [CAUSE_HALT] = 12,
                            [CAUSE_HYPERCALL] = 18,
                            [CAUSE_PORT] = 30,
                            [CAUSE_MSR] = 32,
                            [CAUSE_MMIO] = 49},
                           vmx_loops,
                           open,
                           aim,
                           refused,
                           close};

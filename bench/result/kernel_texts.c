/*
 * The texts of Linux's vulnerability files. A text is a list of clauses, and each is matched whole,
 * without a leading "Mitigation: " or "Vulnerable: ". Each group names its source in
 * arch/x86/kernel/cpu/bugs.c, as of Linux 6.12 unless it says otherwise.
 */
#include "bench/result/kernel.h"

#define V2 "spectre_v2"
#define SRSO "spec_rstack_overflow"
#define ITS "indirect_target_selection"
#define CLEARS "Clear CPU buffers|Clear CPU buffers attempted"
#define RETPOLINES "Retpolines|Full generic retpoline|Full retpoline"
#define FENCED_JUMPS "LFENCE|Full AMD retpoline"
#define EIBRS "Enhanced / Automatic IBRS"
#define ANY_EIBRS "Enhanced IBRS|" EIBRS "|" EIBRS " + LFENCE|" EIBRS " + Retpolines"
#define ANY_IBRS "IBRS|IBRS (kernel)"
#define SSBD "Speculative Store Bypass disabled"
/* Each takes the place of the whole line. */
#define HIDING "eIBRS with unprivileged eBPF|eIBRS+LFENCE with unprivileged eBPF and SMT"
#define UP_TO_HYPERVISOR "Unknown: Dependent on hypervisor status"
#define SWAPGS "usercopy/swapgs barriers and __user pointer sanitization"
#define ON_EITHER (ON_VM_EXIT | ON_ENTRY)
#define NOTHING RUNS_NOTHING, 0, NULL, NULL
#define BY_FLAW NULL /* the boot option is that of the file's flaw */
#define NO_OPTION "-"

/* An entry may name several files and several clauses. */
static const struct kernel_step table[] = {
    /* vmscape_strings; the BHB clear is that of the VMSCAPE series */
    {"vmscape", "IBPB before exit to userspace", RUNS_IBPB, ON_USER_EXIT, "VMSCAPE barrier",
     BY_FLAW},
    {"vmscape", "Clear BHB before exit to userspace", RUNS_BHB_LONG, ON_USER_EXIT,
     "VMSCAPE history clear", BY_FLAW},
    /* srso_strings, retbleed_strings and retbleed_show_state(); the switch is proposed for Zen 6 */
    {"vmscape|" SRSO, "IBPB on VMEXIT|IBPB on VMEXIT only", RUNS_IBPB, ON_VM_EXIT,
     "VM exit barrier", BY_FLAW},
    {SRSO "|retbleed", "IBPB", RUNS_IBPB, ON_EITHER, "kernel entry barrier", BY_FLAW},
    {SRSO, "Safe RET", RUNS_THUNKS, ON_EITHER | ON_BRANCH, "Safe RET", BY_FLAW},
    {SRSO, "IBPB on context switch", RUNS_IBPB, ON_SOME_SWITCH, "task switch barrier", BY_FLAW},
    {SRSO, "Reduced Speculation", RUNS_OTHER, ON_ALL_WORK, "reduced speculation", BY_FLAW},
    {SRSO, "Microcode|no safe RET", NOTHING},
    {"retbleed", "untrained return thunk", RUNS_THUNKS, ON_EITHER | ON_BRANCH, "return thunk",
     BY_FLAW},
    {"retbleed", "untrained return thunk / IBPB on non-AMD based uarch", RUNS_THUNKS,
     ON_EITHER | ON_BRANCH, "return thunk or barrier", BY_FLAW},
    {"retbleed|" ITS, "Stuffing|Stuffing RSB", RUNS_THUNKS, ON_BRANCH, "call depth tracking",
     BY_FLAW},
    {"retbleed", "Enhanced IBRS|SMT enabled with STIBP protection", NOTHING},
    /* its_strings */
    {ITS, "Aligned branch/return thunks", RUNS_THUNKS, ON_BRANCH, "ITS thunks", BY_FLAW},
    {ITS, "Retpolines|KVM: Not affected", NOTHING},
    /* spectre_v1_strings; the last two are from Linux 4.15 and RHEL 7 */
    {"spectre_v1",
     SWAPGS "|__user pointer sanitization and usercopy barriers only|__user pointer "
            "sanitization|Load fences",
     RUNS_OTHER, ON_ALL_WORK, "Spectre v1 fences", NO_OPTION},
    {"spectre_v1", SWAPGS, RUNS_OTHER, ON_FAULT | ON_INTERRUPT, "SWAPGS fences", BY_FLAW},
    {"spectre_v1", "no swapgs barriers", NOTHING},
    /* spectre_v2_strings; those with "Full" or "(kernel)" are from Linux 4.15 and RHEL 7 */
    {V2, RETPOLINES "|" EIBRS " + Retpolines", RUNS_THUNKS, ON_BRANCH, "retpolines", BY_FLAW},
    {V2, FENCED_JUMPS "|" EIBRS " + LFENCE", RUNS_THUNKS, ON_BRANCH, "fenced jumps", BY_FLAW},
    {V2, RETPOLINES "|" FENCED_JUMPS "|" ANY_IBRS, RUNS_RSB_FILL, ON_VM_EXIT | ON_SWITCH,
     "return stack fill", BY_FLAW},
    {V2 "|retbleed", ANY_IBRS, RUNS_SPEC_CTRL, ON_EITHER, "IBRS switch", BY_FLAW},
    {V2, ANY_EIBRS "|" HIDING, RUNS_OTHER, ON_ALL_WORK, "IBRS mode", BY_FLAW},
    {V2, ANY_EIBRS "|" HIDING "|BHI: BHI_DIS_S|STIBP: always-on|STIBP: forced", RUNS_SPEC_CTRL_SWAP,
     ON_VM_EXIT, "SPEC_CTRL swap", BY_FLAW},
    {V2, "IBP disabled", RUNS_OTHER, ON_ALL_WORK, "indirect predictor off", BY_FLAW},
    /* spectre_v2_show_state(), ibpb_state(), stibp_state() and pbrsb_eibrs_state() */
    {V2, HIDING, RUNS_UNKNOWN, 0, NULL, NULL},
    {V2, "RSB filling", RUNS_RSB_FILL, ON_SWITCH, "return stack fill", BY_FLAW},
    {V2, "PBRSB-eIBRS: SW sequence", RUNS_RSB_ONE, ON_VM_EXIT, "return stack entry", BY_FLAW},
    {V2, "IBPB: conditional|IBPB: always-on|IBPB", RUNS_IBPB, ON_SOME_SWITCH | ON_VCPU_SWITCH,
     "task switch barrier", "spectre_v2_user=off"},
    {V2, "STIBP: always-on|STIBP: forced", RUNS_OTHER, ON_ALL_WORK, "STIBP mode",
     "spectre_v2_user=off"},
    {V2,
     "IBRS_FW|IBPB: disabled|STIBP: conditional|STIBP: disabled|PBRSB-eIBRS: Not "
     "affected|PBRSB-eIBRS: Vulnerable",
     NOTHING},
    /* spectre_bhi_state(); "Syscall hardening" is from Linux 6.8 */
    {V2, "BHI: SW loop", RUNS_BHB_SHORT, ON_SYSCALL, "history clear", "spectre_bhi=off"},
    {V2, "KVM: SW loop", RUNS_BHB_SHORT, ON_VM_EXIT, "history clear", "spectre_bhi=off"},
    {V2, "BHI: BHI_DIS_S", RUNS_OTHER, ON_ALL_WORK, "BHI_DIS_S mode", "spectre_bhi=off"},
    {V2,
     "BHI: Not affected|BHI: Retpoline|BHI: Vulnerable|BHI: Syscall hardening|BHI: Vulnerable "
     "(Syscall hardening enabled)",
     NOTHING},
    /* ssb_strings. By prctl, nothing runs unless a task asks. */
    {"spec_store_bypass", SSBD, RUNS_SSBD, ON_ALL_WORK, "store bypass off", BY_FLAW},
    {"spec_store_bypass", SSBD " via prctl|" SSBD " via prctl and seccomp", NOTHING},
    /* mds_strings, taa_strings, mmio_strings, rfds_strings and tsa_strings */
    {"mds|tsx_async_abort|tsa", CLEARS, RUNS_VERW, ON_EITHER, "buffer clear", BY_FLAW},
    {"mmio_stale_data", CLEARS, RUNS_VERW, ON_DEVICE_VM, "buffer clear", BY_FLAW},
    {"reg_file_data_sampling", "Clear Register File", RUNS_VERW, ON_EITHER, "buffer clear",
     BY_FLAW},
    {"tsa", "Clear CPU buffers: VM", RUNS_VERW, ON_VM_EXIT, "buffer clear", BY_FLAW},
    {"tsa", "Clear CPU buffers: user/kernel boundary", RUNS_VERW, ON_ENTRY, "buffer clear",
     BY_FLAW},
    {"mmio_stale_data", "Unknown: No mitigations", NOTHING},
    /* srbds_strings and gds_strings */
    {"tsx_async_abort|srbds", "TSX disabled", NOTHING},
    {"srbds", "Microcode", RUNS_OTHER, ON_ALL_WORK, "slower RDRAND", BY_FLAW},
    {"gather_data_sampling", "Microcode|Microcode (locked)", RUNS_SLOW_GATHERS, ON_ALL_WORK,
     "slower gathers", BY_FLAW},
    {"gather_data_sampling", UP_TO_HYPERVISOR, RUNS_SLOW_GATHERS, ON_ALL_WORK,
     "slower gathers (if the hypervisor has them)", NO_OPTION},
    {"gather_data_sampling", "AVX disabled", RUNS_OTHER, ON_ALL_WORK, "AVX off", BY_FLAW},
    {"srbds", UP_TO_HYPERVISOR, NOTHING},
    /* l1tf_show_state() and itlb_multihit_show_state() */
    {"l1tf", "VMX: conditional cache flushes", RUNS_L1D_FLUSH, ON_USER_EXIT | ON_SOME_EXIT,
     "cache flush", BY_FLAW},
    {"l1tf", "VMX: cache flushes", RUNS_L1D_FLUSH, ON_VM_EXIT, "cache flush", BY_FLAW},
    {"l1tf", "PTE Inversion|VMX: flush not necessary|VMX: vulnerable|VMX: EPT disabled", NOTHING},
    {"itlb_multihit", "KVM: Mitigation: Split huge pages", RUNS_OTHER, ON_SOME_EXIT,
     "split huge pages", BY_FLAW},
    {"itlb_multihit",
     "KVM: Mitigation: VMX disabled|KVM: Mitigation: VMX unsupported|KVM: Vulnerable|Processor "
     "vulnerable",
     NOTHING},
    /* cpu_show_common() */
    {"meltdown", "PTI", RUNS_CR3, ON_ENTRY, "page table isolation", BY_FLAW},
};

/* Any file may have these, from cpu_show_common() and the functions that report on SMT. */
#define RUN_NOTHING                                                                                \
    "Not affected|Vulnerable|No microcode|SMT disabled|SMT vulnerable|SMT mitigated|SMT Host "     \
    "state unknown"

#define KERNEL_MEMORY "programs reading kernel memory"
#define LEFTOVERS "reading data that other work left in the CPU"

static const struct flaw flaws[] = {
    {"vmscape", "VMSCAPE", "vmscape=off", "a guest reading its VMM's memory"},
    {"spectre_v1", "Spectre v1", "nospectre_v1", KERNEL_MEMORY},
    {V2, "Spectre v2", "spectre_v2=off", "programs and guests reading others' memory"},
    {"spec_store_bypass", "Spectre v4", "spec_store_bypass_disable=off",
     "sandboxed code reading its process's memory"},
    {SRSO, "Inception", SRSO "=off", KERNEL_MEMORY},
    {"retbleed", "Retbleed", "retbleed=off", KERNEL_MEMORY},
    {ITS, "ITS", ITS "=off", KERNEL_MEMORY},
    {"mds", "MDS", "mds=off", LEFTOVERS},
    {"tsx_async_abort", "TAA", "tsx_async_abort=off", LEFTOVERS},
    {"mmio_stale_data", "MMIO Stale Data", "mmio_stale_data=off", LEFTOVERS},
    {"reg_file_data_sampling", "RFDS", "reg_file_data_sampling=off", LEFTOVERS},
    {"tsa", "TSA", "tsa=off", LEFTOVERS},
    {"gather_data_sampling", "Downfall", "gather_data_sampling=off", LEFTOVERS},
    {"srbds", "CrossTalk", "srbds=off", "reading others' random numbers"},
    {"l1tf", "Foreshadow", "l1tf=off", "a guest reading the host's memory"},
    {"itlb_multihit", "iTLB multihit", "kvm.nx_huge_pages=off", "a guest crashing the host"},
    {"meltdown", "Meltdown", "pti=off", KERNEL_MEMORY},
};

struct flaw flaw_of(const char *file)
{
    for (size_t i = 0; i < COUNT(flaws); i++)
        if (same_text(flaws[i].file, file))
            return flaws[i];
    return (struct flaw){file, file, NULL, NULL};
}

const char *flaw_in_words(const char *name)
{
    for (size_t i = 0; i < COUNT(flaws); i++)
        if (strcasecmp(flaws[i].name, name) == 0)
            return textf("%s is a flaw of some CPUs. Its fix protects against %s.", flaws[i].name,
                         flaws[i].prevents);
    return NULL;
}

bool says_vulnerable(const char *text)
{
    return strcasestr(text, "vulnerable") != NULL;
}

bool lacks_microcode(struct property file)
{
    return says_vulnerable(file.value) &&
           (same_text(file.name, OLD_MICROCODE) || strcasestr(file.value, "no microcode"));
}

bool says_ibpb_is_disabled(const struct host_record *host)
{
    return strstr(or_else(property_find(&host->vulnerabilities, V2), ""), "IBPB: disabled") != NULL;
}

static bool is_among(const char *text, const char *choices)
{
    for (const char *at = choices; *at; at += strspn(at, "|")) {
        size_t length = strcspn(at, "|");
        if (length == strlen(text) && strncasecmp(at, text, length) == 0)
            return true;
        at += length;
    }
    return false;
}

static void add_clause(struct kernel_steps *steps, const char *file, const char *clause)
{
    struct kernel_step unknown = {file, clause, RUNS_UNKNOWN, 0, textf("unknown, in %s", file),
                                  NULL};
    bool is_known = is_among(clause, RUN_NOTHING);

    for (const struct kernel_step *entry = table; entry < table + COUNT(table); entry++) {
        if (!is_among(file, entry->file) || !is_among(clause, entry->clause))
            continue;
        const char *option = or_else(entry->boot_option, flaw_of(file).boot_option);
        struct kernel_step step = {file,          clause,
                                   entry->action, entry->events,
                                   entry->name,   same_text(option, NO_OPTION) ? NULL : option};
        is_known = true;
        if (entry->action)
            PUSH(*steps, entry->action == RUNS_UNKNOWN ? unknown : step);
    }
    if (!is_known)
        PUSH(*steps, unknown);
}

static void add_text(struct kernel_steps *steps, const char *file, const char *text)
{
    /* spectre_v2_module_string() adds this to the last clause, whatever that is. */
    static const char module[] = " - vulnerable module loaded";
    bool has_lead = starts_with(text, "Mitigation: ") || starts_with(text, "Vulnerable: ");
    size_t lead = has_lead ? strlen("Mitigation: ") : 0;
    size_t tail = ends_with(text + lead, module) ? strlen(module) : 0;
    SCOPED_POINTER(char) clauses = duplicate(text + lead, strlen(text) - lead - tail);

    for (char *rest = clauses; rest && *rest;)
        add_clause(steps, file, textf("%s", text_trim(strsep(&rest, ";,"))));
}

static bool runs(const struct kernel_steps *steps, const char *name, uint32_t events)
{
    EACH(step, *steps) {
        if (same_text(step.name, name) && step.events & events)
            return true;
    }
    return false;
}

/* Some texts mean less than they say, depending on the host or on another text. */
static bool really_runs(struct kernel_step *step, const struct kernel_steps *all,
                        const struct host_record *host)
{
    /* The full fill takes the place of the single entry. */
    if (step->action == RUNS_RSB_ONE)
        return !runs(all, "return stack fill", ON_VM_EXIT);
    /* A barrier on each VM exit empties the return stack too (srso_apply_mitigation()). */
    if (step->action == RUNS_RSB_FILL &&
        (runs(all, "VM exit barrier", ON_VM_EXIT) || runs(all, "kernel entry barrier", ON_VM_EXIT)))
        step->events &= ~(uint32_t)ON_VM_EXIT;
    /* tsa_select_mitigation() tries VERW without the microcode only under a hypervisor. */
    if (same_text(step->file, "tsa") && same_text(step->clause, "Clear CPU buffers attempted"))
        return host->nested != FLAG_NO;
    /* AMD's Automatic IBRS is a bit of EFER, so there is nothing to swap for it. */
    if (step->action == RUNS_SPEC_CTRL_SWAP && !starts_with(step->clause, "STIBP"))
        return !host_is_amd(host);
    return true;
}

struct kernel_steps kernel_steps_of(const struct host_record *host)
{
    SCOPED(kernel_steps) all = {0};
    struct kernel_steps steps = {0};

    EACH(file, host->vulnerabilities) {
        add_text(&all, file.name, file.value);
    }
    EACH(step, all) {
        if (really_runs(&step, &all, host))
            PUSH(steps, step);
    }
    /* With pti=on it runs on any CPU, whatever the file says. */
    if (texts_have(&host->features, "PTI") && !runs(&all, "page table isolation", ON_SYSCALL))
        add_clause(&steps, "meltdown", "PTI");
    /* cpu_wants_ibpb_bpf(), in a kernel whose fix for Spectre v2 is on. */
    bool wants_barrier =
        texts_have(&host->features, BPF_BARRIER) && texts_have(&host->features, "IBPB");
    if (wants_barrier && !runs(&all, "retpolines", ON_BRANCH) &&
        starts_with(or_else(property_find(&host->vulnerabilities, V2), ""), "Mitigation"))
        PUSH(steps, ((struct kernel_step){V2, "", RUNS_IBPB, ON_FILTER, "seccomp barrier",
                                          flaw_of(V2).boot_option}));
    return steps;
}

/* Linux chooses these fixes only while the fix for Spectre v2, or its part for programs, is on. */
static bool depends_on(const struct kernel_step *step, const char *option)
{
    bool needs_ibpb = same_text(step->name, "VMSCAPE barrier");

    if (same_text(option, "spectre_v2=off"))
        return needs_ibpb || same_text(step->file, V2) || same_text(step->file, ITS);
    return needs_ibpb && same_text(option, "spectre_v2_user=off");
}

const char *removed_by(const struct host_record *host, const char *option)
{
    SCOPED(kernel_steps) steps = kernel_steps_of(host);
    SCOPED(texts) names = {0};

    EACH(step, steps) {
        if (same_text(step.boot_option, option) || depends_on(&step, option))
            texts_add_once(&names, step.name);
    }
    if (same_text(option, "spectre_v2=off") || same_text(option, "spectre_v2_user=off"))
        PUSH(names, "every program's branch control");
    if (same_text(option, flaw_of("spec_store_bypass").boot_option))
        PUSH(names, "every program's store bypass control");
    return texts_in_words(&names);
}

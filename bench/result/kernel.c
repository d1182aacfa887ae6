/* The table of the texts in Linux's vulnerability files, and of those in the VMSCAPE series. */
#include "bench/result/kernel.h"

#include <string.h>

#define SRSO "spec_rstack_overflow"
#define ITS "indirect_target_selection"
#define CLEARS "Clear CPU buffers|Clear CPU buffers attempted"
#define ON_EITHER (ON_VM_EXIT | ON_SYSCALL)

/* A text is a list of clauses, and each is matched whole. An entry may name several of both. */
static const struct kernel_step table[] = {
    {"vmscape", "IBPB before exit to userspace", RUNS_IBPB, ON_USER_EXIT},
    {"vmscape", "Clear BHB before exit to userspace", RUNS_BHB_LONG, ON_USER_EXIT},
    {"vmscape|" SRSO, "IBPB on VMEXIT|IBPB on VMEXIT only", RUNS_IBPB, ON_VM_EXIT},
    {SRSO "|retbleed", "IBPB", RUNS_IBPB, ON_EITHER},
    {SRSO "|retbleed", "Safe RET|untrained return thunk", RUNS_THUNKS, ON_EITHER | ON_BRANCH},
    {SRSO, "IBPB on context switch|Reduced Speculation|Microcode|no safe RET", RUNS_NOTHING, 0},
    {"retbleed|spectre_v2|" ITS,
     "Stuffing|Stuffing RSB|Retpolines|LFENCE|Aligned branch/return thunks|Full generic "
     "retpoline|Full AMD retpoline|Enhanced / Automatic IBRS + LFENCE|Enhanced / Automatic IBRS + "
     "Retpolines",
     RUNS_THUNKS, ON_BRANCH},
    {"spectre_v2", "IBRS", RUNS_SPEC_CTRL, ON_EITHER},
    {"spectre_v2", "RSB filling", RUNS_RSB_FILL, ON_SWITCH},
    {"spectre_v2", "IBRS|Retpolines|LFENCE|Full generic retpoline|Full AMD retpoline",
     RUNS_RSB_FILL, ON_VM_EXIT},
    {"spectre_v2", "PBRSB-eIBRS: SW sequence", RUNS_RSB_ONE, ON_VM_EXIT},
    {"spectre_v2", "BHI: SW loop", RUNS_BHB_SHORT, ON_SYSCALL},
    {"spectre_v2", "KVM: SW loop", RUNS_BHB_SHORT, ON_VM_EXIT},
    {"spectre_v2", "IBPB: conditional|IBPB: always-on", RUNS_IBPB, ON_SWITCH},
    {"spectre_v2|retbleed",
     "Enhanced IBRS|Enhanced / Automatic IBRS|IBRS|IBRS_FW|BHI: BHI_DIS_S|BHI: Retpoline|STIBP: "
     "always-on|STIBP: forced|STIBP: conditional",
     RUNS_NOTHING, 0},
    {"mds|tsx_async_abort|tsa", CLEARS, RUNS_VERW, ON_EITHER},
    {"mmio_stale_data", CLEARS, RUNS_VERW, ON_DEVICE_VM},
    {"reg_file_data_sampling", "Clear Register File", RUNS_VERW, ON_EITHER},
    {"tsa", "Clear CPU buffers: VM", RUNS_VERW, ON_VM_EXIT},
    {"tsa", "Clear CPU buffers: user/kernel boundary", RUNS_VERW, ON_SYSCALL},
    {"l1tf", "VMX: conditional cache flushes", RUNS_L1D_FLUSH, ON_USER_EXIT},
    {"l1tf", "VMX: cache flushes", RUNS_L1D_FLUSH, ON_VM_EXIT},
    {"l1tf", "PTE Inversion|VMX: flush not necessary", RUNS_NOTHING, 0},
    {"meltdown", "PTI", RUNS_CR3, ON_SYSCALL},
};

static bool is_among(const char *text, const char *choices)
{
    return strcasestr(intern("|%s|", choices), intern("|%s|", text)) != NULL;
}

/* Any file may say these. */
static bool says_nothing_runs(const char *clause)
{
    static const char *const endings[] = {"Not affected", "ulnerable", "disabled", "o microcode",
                                          "No mitigations"};

    for (size_t i = 0; i < COUNT(endings); i++)
        if (ends_with(clause, endings[i]))
            return true;
    return starts_with(clause, "SMT ");
}

static void add_clause(struct kernel_steps *steps, const char *file, const char *clause)
{
    bool is_our_file = false, is_known = says_nothing_runs(clause);

    for (const struct kernel_step *entry = table; entry < table + COUNT(table); entry++) {
        is_our_file |= is_among(file, entry->file);
        if (!is_among(file, entry->file) || !is_among(clause, entry->clause))
            continue;
        is_known = true;
        if (entry->action)
            PUSH(*steps, ((struct kernel_step){file, clause, entry->action, entry->events}));
    }
    if (is_our_file && !is_known)
        PUSH(*steps, ((struct kernel_step){file, clause, RUNS_NOTHING, 0}));
}

struct kernel_steps kernel_steps_of(const struct properties *vulnerabilities)
{
    struct kernel_steps steps = {0};

    EACH(file, *vulnerabilities) {
        bool has_prefix =
            starts_with(file.value, "Mitigation: ") || starts_with(file.value, "Vulnerable: ");
        SCOPED_MEMORY char *text =
            allocated(strdup(has_prefix ? strchr(file.value, ' ') : file.value));
        for (char *rest = text; rest && *rest;)
            add_clause(&steps, file.name, intern("%s", text_trim(strsep(&rest, ";,"))));
    }
    return steps;
}

static enum barrier_reach reach_of(const struct kernel_step *step)
{
    if (step->action != RUNS_IBPB && step->action != RUNS_BHB_LONG)
        return BARRIER_NOWHERE;
    if (step->events & ON_SYSCALL)
        return BARRIER_ON_ENTRY;
    if (step->events & ON_VM_EXIT)
        return BARRIER_ON_VM_EXIT;
    return step->events & ON_USER_EXIT ? BARRIER_TO_USERSPACE : BARRIER_NOWHERE;
}

struct kernel_barrier kernel_barrier_of(const struct properties *vulnerabilities)
{
    static const char *const words[] = {[BARRIER_ON_VM_EXIT] = "IBPB on VMEXIT",
                                        [BARRIER_ON_ENTRY] =
                                            "IBPB on every kernel entry and VM exit"};
    SCOPED struct kernel_steps steps = kernel_steps_of(vulnerabilities);
    struct kernel_barrier barrier = {.switches = "vmscape=off"};

    EACH(step, steps) {
        enum barrier_reach reach = reach_of(&step);
        if (reach > barrier.reach)
            barrier = (struct kernel_barrier){reach, step.action == RUNS_IBPB,
                                              or_else(words[reach], step.clause), barrier.switches};
        if (reach && !same_text(step.file, "vmscape"))
            barrier.switches = intern("%s %s=off", barrier.switches, step.file);
    }
    /* vmscape only reports a barrier on every exit, which one of these two has chosen. */
    if (barrier.reach == BARRIER_ON_VM_EXIT && same_text(barrier.switches, "vmscape=off"))
        barrier.switches = "vmscape=off " SRSO "=off retbleed=off";
    return barrier;
}

/* The least that a barrier must reach for the row to pay for it. */
static enum barrier_reach reach_needed(const struct row *row)
{
    if (row->key.reach == REACH_KVM_RUN)
        return BARRIER_ON_ENTRY;
    return row->key.reach == REACH_KERNEL_EXIT ? BARRIER_ON_VM_EXIT : BARRIER_TO_USERSPACE;
}

void mark_rows_with_kernel_barrier(struct result *result)
{
    struct kernel_barrier barrier = kernel_barrier_of(&result->host.vulnerabilities);

    EACH(row, result->rows) {
        if (row->status == ROW_OK && !key_is_without_vm(&row->key) &&
            barrier.reach >= reach_needed(row))
            row->on_top_of = barrier.words;
    }
}

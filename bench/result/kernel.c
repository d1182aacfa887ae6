/* The table of the texts in Linux's vulnerability files, and of those in the VMSCAPE series. */
#include "bench/result/kernel.h"

#include <string.h>

#define SRSO "spec_rstack_overflow"
#define ITS "indirect_target_selection"
#define CLEARS "Clear CPU buffers|Clear CPU buffers attempted"
#define SSBD "Speculative Store Bypass disabled"
#define HIDING "eIBRS with unprivileged eBPF" /* it takes the place of the whole line */
#define ON_EITHER (ON_VM_EXIT | ON_SYSCALL)

/* A text is a list of clauses, and each is matched whole. An entry may name several of both. */
static const struct kernel_step table[] = {
    {"vmscape", "IBPB before exit to userspace", RUNS_IBPB, ON_USER_EXIT},
    {"vmscape", "Clear BHB before exit to userspace", RUNS_BHB_LONG, ON_USER_EXIT},
    {"vmscape|" SRSO, "IBPB on VMEXIT|IBPB on VMEXIT only", RUNS_IBPB, ON_VM_EXIT},
    {SRSO "|retbleed", "IBPB", RUNS_IBPB, ON_EITHER},
    {SRSO "|retbleed", "Safe RET|untrained return thunk", RUNS_THUNKS, ON_EITHER | ON_BRANCH},
    {SRSO, "IBPB on context switch", RUNS_IBPB, ON_SOME_SWITCH},
    {SRSO, "Reduced Speculation", RUNS_OTHER, ON_ALL_WORK},
    {SRSO, "Microcode|no safe RET", RUNS_NOTHING, 0},
    {"retbleed|spectre_v2|" ITS,
     "Stuffing|Stuffing RSB|Retpolines|LFENCE|Aligned branch/return thunks|Full generic "
     "retpoline|Full AMD retpoline|Enhanced / Automatic IBRS + LFENCE|Enhanced / Automatic IBRS + "
     "Retpolines",
     RUNS_THUNKS, ON_BRANCH},
    {"spectre_v2|retbleed", "IBRS", RUNS_SPEC_CTRL, ON_EITHER},
    {"spectre_v2|retbleed", "IBRS", RUNS_RSB_FILL, ON_VM_EXIT | ON_SWITCH},
    {"spectre_v2", "RSB filling", RUNS_RSB_FILL, ON_SWITCH},
    {"spectre_v2", "Retpolines|LFENCE|Full generic retpoline|Full AMD retpoline", RUNS_RSB_FILL,
     ON_VM_EXIT | ON_SWITCH},
    {"spectre_v2", "PBRSB-eIBRS: SW sequence", RUNS_RSB_ONE, ON_VM_EXIT},
    {"spectre_v2", "BHI: SW loop", RUNS_BHB_SHORT, ON_SYSCALL},
    {"spectre_v2", "KVM: SW loop", RUNS_BHB_SHORT, ON_VM_EXIT},
    {"spectre_v2", "IBPB: conditional|IBPB: always-on", RUNS_IBPB, ON_SOME_SWITCH},
    {"spectre_v2|retbleed",
     "Enhanced IBRS|Enhanced / Automatic IBRS|BHI: BHI_DIS_S|STIBP: always-on|STIBP: "
     "forced|" HIDING,
     RUNS_SPEC_CTRL_SWAP, ON_VM_EXIT},
    {"spectre_v2", HIDING, RUNS_UNKNOWN, 0},
    {"spectre_v2|retbleed", "IBRS_FW|BHI: Retpoline|STIBP: conditional", RUNS_NOTHING, 0},
    {"spec_store_bypass", SSBD "|" SSBD " via prctl|" SSBD " via prctl and seccomp",
     RUNS_SPEC_CTRL_SWAP, ON_VM_EXIT | ON_SOME_SWITCH},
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
    size_t length = strlen(text);

    for (const char *at = choices; *at; at += *at == '|') {
        size_t own = strcspn(at, "|");
        if (own == length && strncasecmp(at, text, length) == 0)
            return true;
        at += own;
    }
    return false;
}

static bool is_in_table(const char *file)
{
    for (size_t i = 0; i < COUNT(table); i++)
        if (is_among(file, table[i].file))
            return true;
    return false;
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
    bool is_known = says_nothing_runs(clause);

    for (const struct kernel_step *entry = table; entry < table + COUNT(table); entry++) {
        if (!is_among(file, entry->file) || !is_among(clause, entry->clause))
            continue;
        is_known = true;
        if (entry->action)
            PUSH(*steps, ((struct kernel_step){file, clause, entry->action, entry->events}));
    }
    if (!is_known)
        PUSH(*steps, ((struct kernel_step){file, clause, RUNS_UNKNOWN, 0}));
}

struct kernel_steps kernel_steps_of(const struct properties *vulnerabilities)
{
    struct kernel_steps steps = {0};

    EACH(file, *vulnerabilities) {
        if (!is_in_table(file.name)) {
            if (starts_with(file.value, "Mitigation: "))
                PUSH(steps, ((struct kernel_step){file.name, file.value, RUNS_OTHER, ON_ALL_WORK}));
            continue;
        }
        bool has_prefix =
            starts_with(file.value, "Mitigation: ") || starts_with(file.value, "Vulnerable: ");
        SCOPED_MEMORY char *text =
            allocated(strdup(has_prefix ? strchr(file.value, ' ') : file.value));
        for (char *rest = text; rest && *rest;)
            add_clause(&steps, file.name, intern("%s", text_trim(strsep(&rest, ";,"))));
    }
    return steps;
}

struct kernel_schedule kernel_schedule_of(const struct properties *vulnerabilities)
{
    SCOPED struct kernel_steps steps = kernel_steps_of(vulnerabilities);
    struct kernel_schedule schedule = {0};

    EACH(step, steps) {
        schedule.events[step.action] |= step.events;
    }
    return schedule;
}

const char *mitigation_of_action(enum kernel_action action)
{
    static const char *const names[KERNEL_ACTIONS] = {
        [RUNS_IBPB] = "ibpb",           [RUNS_BHB_LONG] = "bhb-long-nofence",
        [RUNS_BHB_SHORT] = "bhb-short", [RUNS_VERW] = "verw",
        [RUNS_L1D_FLUSH] = "l1d-flush", [RUNS_RSB_FILL] = "rsb-fill",
        [RUNS_RSB_ONE] = "rsb-one"};

    return names[action];
}

enum kernel_action action_of_mitigation(const char *name)
{
    for (enum kernel_action action = 0; action < KERNEL_ACTIONS && name; action++)
        if (same_text(name, or_else(mitigation_of_action(action), "?")))
            return action;
    return same_text(name, "bhb-long") ? RUNS_BHB_LONG : RUNS_NOTHING;
}

const char *events_in_words(uint32_t events)
{
    static const char *const words[] = {"exits to the VMM",
                                        "VM exits",
                                        "system calls",
                                        "task switches",
                                        "the kernel's own branches",
                                        "exits of VMs with assigned devices",
                                        "some task switches",
                                        "all work"};
    SCOPED struct texts named = {0};

    for (size_t i = 0; i < COUNT(words); i++)
        if (events & BIT(i))
            PUSH(named, words[i]);
    return texts_in_words(&named);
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

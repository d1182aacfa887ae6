/* What follows from the steps that a kernel runs. */
#include "bench/result/kernel.h"

#define SRSO "spec_rstack_overflow"
name_list event_names = {"userspace-exit", "vm-exit",   "syscall", "context-switch",
                         "page-fault",     "interrupt", NULL};

struct kernel_schedule kernel_schedule_of(const struct host_record *host)
{
    SCOPED(kernel_steps) steps = kernel_steps_of(host);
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
        [RUNS_RSB_ONE] = "rsb-one",     [RUNS_SPEC_CTRL_SWAP] = "spec-ctrl-switch"};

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
                                        "page faults",
                                        "interrupts",
                                        "the kernel's own branches",
                                        "exits of VMs with assigned devices",
                                        "some task switches",
                                        "switches between vCPUs",
                                        "some VM exits",
                                        "the loading of a seccomp filter",
                                        "all work"};
    SCOPED(texts) named = {0};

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

struct kernel_barrier kernel_barrier_of(const struct host_record *host)
{
    static const char *const words[] = {[BARRIER_ON_VM_EXIT] = "IBPB on VMEXIT",
                                        [BARRIER_ON_ENTRY] =
                                            "IBPB on every kernel entry and VM exit"};
    SCOPED(kernel_steps) steps = kernel_steps_of(host);
    struct kernel_barrier barrier = {.switches = "vmscape=off"};

    EACH(step, steps) {
        enum barrier_reach reach = reach_of(&step);
        if (reach > barrier.reach)
            barrier = (struct kernel_barrier){reach, step.action == RUNS_IBPB,
                                              or_else(words[reach], step.clause), barrier.switches};
        if (reach && !same_text(step.file, "vmscape"))
            barrier.switches = textf("%s %s=off", barrier.switches, step.file);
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
    struct kernel_barrier barrier = kernel_barrier_of(&result->host);

    EACH(row, result->rows) {
        if (row->status == ROW_OK && !key_is_without_vm(&row->key) &&
            barrier.reach >= reach_needed(row))
            row->on_top_of = barrier.words;
    }
}

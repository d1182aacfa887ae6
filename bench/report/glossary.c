/* The words that the output uses, for someone who has not met them. */
#include "bench/report/view.h"

static const struct term glossary[] = {
    {"ibpb", "forgets branch targets",
     "The indirect branch prediction barrier makes the CPU forget where branches went, so that a "
     "guest cannot steer its host. Most of its cost is that of learning them again."},
    {"bhb-long|bhb|history|branch history", "clears branch history",
     "The branch history buffer (BHB) holds the most recent branches. This loop of branches "
     "overwrites it on Alder Lake and later CPUs."},
    {"bhb-long-nofence", "bhb-long with no fence", NULL},
    {"bhb-short", "clears a short history", NULL},
    {"bhb-tsx", "clears history by TSX", NULL},
    {"rsb-fill|rsb|return stack", "refills return stack",
     "The return stack buffer (RSB) predicts where returns go. A run of calls overwrites it."},
    {"rsb-one", "refills one return", NULL},
    {"verw|buffer clear", "clears data buffers",
     "With recent microcode, the VERW instruction clears the buffers in which other work may have "
     "left data."},
    {"lfence|fence", "stops speculation once",
     "The CPU starts nothing after an LFENCE until all before it has finished."},
    {"l1d-flush", "empties the data cache", NULL},
    {"null", "should cost nothing", NULL},
    {"mitigation|fix", NULL,
     "Work that is added so that one program cannot spy on another through the CPU. Most make the "
     "CPU forget something."},
    {"exit|vm exit", NULL,
     "In a VM exit, a virtual machine stops so that its host can serve it. exitbench also calls "
     "any other event that it can time an exit, such as a system call."},
    {"barrier", NULL,
     "A command that makes the CPU forget something, and that only a kernel can give. IBPB is "
     "one."},
    {"kvm", NULL, "The part of Linux that runs virtual machines."},
    {"microcode", NULL, "The CPU's own firmware. Many fixes need an update to it."},
    {"bhi_ctrl", NULL,
     "A feature of newer Intel CPUs. On those, a BHB clear can replace IBPB against VMSCAPE."},
    {"outl", NULL,
     "The guest writes to a port, as it would to a device, and the exit goes all the way to the "
     "VMM."},
    {"vmm", NULL,
     "The virtual machine monitor is the program that runs a VM, such as QEMU. exitbench has a "
     "small one of its own."},
    {"core cycles", NULL,
     "Cycles of the core's own clock. Unlike a time, a cost in core cycles stays the same when the "
     "clock's rate changes."},
    {"tsc|tsc cycles|tsc-step", NULL,
     "The time stamp counter ticks at a fixed rate. On some CPUs it moves in steps of many "
     "cycles."},
    {"interval|+-", NULL,
     "The range after a figure is meant to hold the next run's figure 95 times in 100."},
    {"round trip", NULL,
     "The time from one exit to the next. A cost is the round trip with a mitigation, minus that "
     "without it."},
    {"direct|induced", NULL,
     "The direct part of a cost is spent in the mitigation. The induced part is the rest, which is "
     "mostly mispredictions afterwards."},
    {"launch|launches", NULL,
     "One fresh process and VM. An interval is taken across the launches of a run."},
    {"core states|alone|shared", NULL,
     "A core is shared while its other hardware thread works, and that makes most costs higher. "
     "exitbench quotes the rounds in which the core was alone."},
    {"route|prctl|prctl route", NULL,
     "Only the kernel can issue a barrier. The route is the system call that makes it do so, such "
     "as prctl."},
    {"site", NULL,
     "Where the mitigation runs: in the VMM, in the guest, or in the host of the boot image."},
    {"estimate|at least", NULL,
     "Where the kernel has its own barrier, a cost without that barrier cannot be timed directly. "
     "It is then an estimate from the parts of an exit, or a lower bound."},
    {"effect|shown|absent|unverified", NULL,
     "A probe trains a predictor, runs the mitigation, and times whether the training is gone. A "
     "row with a star was not shown to have its effect."},
    {"margin", NULL,
     "+15 means that a sequence has 15 branches more than it takes to clear the history. 1 of 32 "
     "means that it replaces one entry of the return stack."},
    {"level", NULL, "The accepted run by which check judges later runs."},
    {"blind|cannot tell", NULL,
     "The runs were too few or too noisy to show a change, or to rule one out."},
    {"floor", NULL, "The cost of the fixes whose events can be counted. The whole cost is higher."},
    {"not priced", NULL,
     "The fix cannot be timed apart from the work around it, or was not timed here."},
    {"ceiling", NULL,
     "The most time that a program can have spent in the kernel, and so in the kernel's fixes."},
    {"pvm|software kvm", NULL,
     "A KVM that runs guests without VMX or SVM. Its exits take another path, so its figures are "
     "not those of hardware."},
    {"vmx|svm", NULL, "Intel's and AMD's hardware for running VMs. KVM normally uses one of them."},
    {"apicv|avic", NULL,
     "Intel's and AMD's hardware for delivering a guest's interrupts without an exit."},
    {"smt", NULL, "Simultaneous multithreading lets two hardware threads share one core."},
    {"vmscape", NULL,
     "A flaw through which a guest can read its VMM's memory. Linux fixes it with IBPB on each "
     "exit to the VMM."},
    {"tsa", NULL,
     "Transient scheduler attacks are flaws of AMD CPUs that leak data. Linux fixes them with "
     "VERW."},
    {"retpoline|retpolines|safe ret|return thunk", NULL,
     "Retpolines replace the kernel's indirect branches, and return thunks such as Safe RET its "
     "returns. They are spread through the kernel, so only `ab --each-fix` can time them."},
    {"ssbd", NULL,
     "Speculative store bypass disable is a protection that a process can ask for. It slows the "
     "process's own loads."},
    {"spec_ctrl", NULL, "The register that holds the CPU's speculation modes."},
};

struct term term_of(const char *word)
{
    for (size_t i = 0; i < COUNT(glossary); i++)
        if (strcasestr(textf("|%s|", glossary[i].words), textf("|%s|", word)))
            return glossary[i];
    return (struct term){0};
}

const char *glossary_words(void)
{
    SCOPED(texts) words = {0};

    for (size_t i = 0; i < COUNT(glossary); i++)
        if (!glossary[i].brief)
            PUSH(words, glossary[i].words);
    return texts_join(&words, "|");
}

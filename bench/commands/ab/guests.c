/* Sides that virtme-ng boots as guests, on this host's files. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "bench/commands/ab/ab.h"
#include "bench/result/comparison.h"
#include "bench/result/kernel.h"
#include "lib/base/files.h"

#define ALL_OFF "mitigations=off"
#define ON_VMS (ON_AN_EXIT | ON_DEVICE_VM | ON_SOME_EXIT)

/* With no kernel it is the one that is running. */
static void add_guest(struct turn_takers *sides, const char *name, const char *kernel,
                      const char *append, bool is_emulated)
{
    static const char *const emulation[] = {"--disable-kvm", "--force-9p", "--cpus=1"};
    struct turn_taker side = {.name = name, .takes_one_word = true};

    PUSH(side.prefix, "vng");
    PUSH(side.prefix, kernel ? textf("--run=%s", kernel) : "--run");
    for (size_t i = 0; i < COUNT(emulation) && is_emulated; i++)
        PUSH(side.prefix, emulation[i]);
    if (append)
        PUSH(side.prefix, textf("--append=%s", append));
    PUSH(side.prefix, "--exec");
    PUSH(*sides, side);
}

/* One step can serve several flaws, and stops only when all of their options are given. */
static const char *options_for(const struct kernel_steps *steps, const char *name)
{
    SCOPED struct texts options = {0};

    EACH(step, *steps) {
        if (same_text(step.name, name) && step.boot_option)
            texts_add_once(&options, step.boot_option);
    }
    return texts_join(&options, " ");
}

/* A guest that runs no VM of its own cannot show a fix that only VMs pay for. */
static struct texts options_of_fixes(const struct host_record *host)
{
    SCOPED struct kernel_steps steps = kernel_steps_of(host);
    struct texts options = {0};

    EACH(step, steps) {
        if (step.boot_option && step.events & ~(uint32_t)ON_VMS)
            texts_add_once(&options, options_for(&steps, step.name));
    }
    PUSH(options, ALL_OFF);
    return options;
}

int add_guests(struct turn_takers *sides, const struct guest_options *options,
               const struct environment *env, const struct host_record *host, struct error *error)
{
    /* A stock kernel does not get through its boot on a software KVM. */
    bool is_emulated = env->no_kvm || env->host.emulated || same_text(env->host.module, "pvm");
    SCOPED struct texts kernels = {0}, appends = {0};
    char path[PATH_MAX];

    if (options->each_fix && (options->appends.count || options->kernels.count > 1))
        return FAIL(
            error, STATUS_USAGE,
            "--each-fix chooses the boot options; give it at most one --kernel, and no --append");
    EACH(kernel, options->kernels) {
        if (strchr(kernel, '/') && access(kernel, R_OK) != 0)
            return FAIL(error, STATUS_USAGE,
                        "cannot read the kernel %s; check the name and its permissions", kernel);
    }
    if (!program_find("vng", path))
        return FAIL(error, STATUS_UNAVAILABLE,
                    "guests are booted by virtme-ng, whose program vng was not found; install it "
                    "with `apt install virtme-ng busybox-static`, `dnf install virtme-ng` or `pipx "
                    "install virtme-ng`");

    /* What is named alone is set against this host's kernel, or against no options. */
    bool is_alone = options->kernels.count < 2 && options->appends.count < 2;
    if (!options->kernels.count || (is_alone && !options->appends.count && !options->each_fix))
        PUSH(kernels, NULL);
    if (!options->appends.count || is_alone)
        PUSH(appends, NULL);
    SCOPED struct texts of_fixes = options->each_fix ? options_of_fixes(host) : (struct texts){0};
    PUSH_ALL(kernels, options->kernels);
    PUSH_ALL(appends, options->each_fix ? of_fixes : options->appends);
    EACH(kernel, kernels) {
        EACH(append, appends) {
            const char *name = kernels.count > 1 ? file_name(or_else(kernel, "running")) : NULL;
            if (appends.count > 1)
                name =
                    textf("%s%s%s", or_else(name, ""), name ? " " : "", or_else(append, "default"));
            add_guest(sides, name, kernel, append, is_emulated);
        }
    }
    return STATUS_OK;
}

/* The names of the fixes that the first host runs outside VMs, and the second does not. */
static const char *only_in(const struct host_record *first, const struct host_record *second)
{
    SCOPED struct kernel_steps own = kernel_steps_of(first), others = kernel_steps_of(second);
    SCOPED struct texts names = {0};

    EACH(step, own) {
        bool is_shared = !(step.events & ~(uint32_t)ON_VMS);
        EACH(other, others) {
            is_shared |= same_text(other.name, step.name);
        }
        if (!is_shared)
            texts_add_once(&names, step.name);
    }
    return texts_in_words(&names);
}

void check_guests(struct result *comparison, const struct turn_takers *sides,
                  const struct guest_options *options, const struct host_record *host)
{
    const struct host_record *first = &sides->items[0].turns.items[0]->host;
    const char *lacking = only_in(host, first), *added = only_in(first, host);

    if ((lacking[0] || added[0]) && options->each_fix)
        result_warn(comparison,
                    "The guest chose other fixes than this host. It lacks: %s. It adds: %s.",
                    or_else(lacking, "none"), or_else(added, "none"));
    for (size_t i = 1; i < sides->count; i++) {
        const struct host_record *own = &sides->items[i].turns.items[0]->host;
        const char *off = only_in(first, own), *on = only_in(own, first);
        EACH(row, comparison->comparison->rows) {
            if (!same_text(row->column, sides->items[i].name))
                continue;
            if (off[0])
                PUSH(row->differences, textf("without %s", off));
            if (on[0])
                PUSH(row->differences, textf("with %s", on));
            if (!off[0] && !on[0] && !same_text(own->boot_options, first->boot_options))
                PUSH(row->differences, "NO EFFECT: it changed no fix in the guest");
        }
    }
    comparison->comparison->next =
        "A guest cannot show the host's own fixes for VMs, its microcode or SMT, and nested paging "
        "changes what page table isolation costs.";
}

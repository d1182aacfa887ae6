/* Sides that virtme-ng boots as guests, on this host's files, and the fixes that each one runs. */
#include "bench/cli/progress.h"
#include "bench/compare/ab/ab.h"
#include "bench/compare/records/comparison.h"
#include "bench/result/kernel.h"

/* virtme-ng puts paths into a shell's command as they are. */
#define PLAIN_PATH "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-@"
#define MEMORY_SHARE 0.75 /* of what is available; a guest keeps the files that it writes there */
#define ON_VMS (ON_AN_EXIT | ON_DEVICE_VM | ON_SOME_EXIT)

enum { LEAST_MIB = 1 << 10, MOST_MIB = 128 << 10 };

/* What all guests have in common. */
struct guests {
    struct texts options; /* of vng */
    struct guest_side side;
    const char *job_folder;
};

static long memory_mib(const struct host *host)
{
    const char *available = host_field(host, "/proc/meminfo", "MemAvailable");
    long mib = (long)(MEMORY_SHARE * strtod(available, NULL) / 1024);
    return LEAST(MOST(mib, LEAST_MIB), MOST_MIB);
}

/* virtme-ng makes some folders writable by itself, and cannot do so twice. */
static bool needs_overlay(const char *folder)
{
    static const char *const writable[] = {"/etc/", "/lib/", "/home/", "/opt/",
                                           "/srv/", "/usr/", "/var/",  "/tmp/"};

    for (size_t i = 0; i < COUNT(writable); i++)
        if (starts_with(textf("%s/", folder), writable[i]))
            return false;
    return folder[1] && !folder[strspn(folder, PLAIN_PATH)];
}

static int guests_open(struct guests *guests, const struct session *session)
{
    const struct environment *env = &session->env;
    /* A stock kernel does not get through its boot on a software KVM. */
    bool is_emulated = env->no_kvm || env->host.emulated || same_text(env->host.module, "pvm");
    const char *here = getcwd((char[PATH_MAX]){0}, PATH_MAX);
    char folder[PATH_MAX];

    snprintf(folder, sizeof(folder), "%s/exitbench-XXXXXX", temporary_folder());
    if (folder[0] != '/' || folder[strspn(folder, PLAIN_PATH)] || !mkdtemp(folder))
        return REFUSE("cannot share %s with a guest; set TMPDIR to a folder with a plain name",
                      temporary_folder());
    guests->job_folder = textf("%s", folder);
    guests->side.job_file = textf("%s/job", folder);
    guests->side.cpus = cpus_near(&env->host, 1);
    if (session->request->cpu >= 0)
        guests->side.cpus = only_cpu(session->request->cpu);
    PUSH(guests->options, textf("--rodir=%s", folder));
    PUSH(guests->options, textf("--memory=%ldM", memory_mib(&env->host)));
    PUSH(guests->options, textf("--cpus=%d", is_emulated ? 1 : CPU_COUNT(&guests->side.cpus)));
    if (here && needs_overlay(here))
        PUSH(guests->options, textf("--overlay-rwdir=%s", here));
    if (is_emulated) {
        PUSH(guests->options, "--disable-kvm");
        PUSH(guests->options, "--force-9p");
    }
    return STATUS_OK;
}

/* With no kernel it is the one that is running. */
static void add_guest(struct contest *contest, const struct guests *guests, const char *name,
                      const char *kernel, const char *append)
{
    struct turn_taker side = {.name = name, .guest = guests->side};

    side.guest.boot_options = append;
    PUSH(side.prefix, "vng");
    PUSH(side.prefix, kernel ? textf("--run=%s", kernel) : "--run");
    PUSH_ALL(side.prefix, guests->options);
    if (append)
        PUSH(side.prefix, textf("--append=%s", append));
    PUSH(side.prefix, "--exec");
    PUSH(contest->sides, side);
}

/* A name without a slash may be a release, which virtme-ng looks up. */
static int check_kernel(const char *kernel, const struct host *host)
{
    const char *path = kernel ? kernel : host_kernel_image(host);

    if (access(path, R_OK) == 0 || (errno == ENOENT && !strchr(or_else(kernel, ""), '/')))
        return STATUS_OK;
    if (errno == ENOENT)
        return REFUSE("cannot read the kernel %s; check its name", path);
    return FAIL(kernel ? STATUS_USAGE : STATUS_UNAVAILABLE,
                "cannot read the kernel %s. Run as root, or make a copy with `sudo install -m 644 "
                "%s ./vmlinuz` and add --kernel=./vmlinuz",
                path, path);
}

/* What is named alone is set against this host's kernel, or against no options. */
static int add_named(struct contest *contest, const struct guests *guests,
                     const struct guest_options *options, const struct host *host)
{
    bool is_alone = options->kernels.count < 2 && options->appends.count < 2;
    SCOPED(texts) kernels = {0}, appends = {0};

    if (!options->kernels.count || (is_alone && !options->appends.count && !options->each_fix))
        PUSH(kernels, NULL);
    if (!options->appends.count || is_alone)
        PUSH(appends, NULL);
    PUSH_ALL(kernels, options->kernels);
    PUSH_ALL(appends, options->appends);
    if (kernels.count * appends.count > MOST_SIDES)
        return REFUSE("ab takes at most %d sides; give fewer", MOST_SIDES);
    EACH(kernel, kernels) {
        TRY(check_kernel(kernel, host));
        EACH(append, appends) {
            SCOPED(texts) parts = {0};
            if (kernels.count > 1)
                PUSH(parts, file_name(or_else(kernel, "running")));
            if (appends.count > 1 || !parts.count)
                PUSH(parts, or_else(append, "default"));
            const char *name = texts_join(&parts, " ");
            if (ordinal_in(textf("side %s", name), textf("%zu", contest->sides.count)) > 1)
                return REFUSE("the side '%s' is given twice; leave one out", name);
            add_guest(contest, guests, name, kernel, append);
        }
    }
    return STATUS_OK;
}

/* A guest that runs no VM of its own cannot show a fix that only VMs pay for. */
static struct texts fixes_of(const struct host_record *host)
{
    SCOPED(kernel_steps) steps = kernel_steps_of(host);
    struct texts names = {0};

    EACH(step, steps) {
        if (step.events & ~(uint32_t)ON_VMS)
            texts_add_once(&names, step.name);
    }
    return names;
}

/*
 * The boot options that remove each fix in turn, and then all. One fix can serve several flaws, and
 * stops only when all of their options are given.
 */
static struct texts options_of_fixes(const struct host_record *guest)
{
    SCOPED(kernel_steps) steps = kernel_steps_of(guest);
    SCOPED(texts) fixes = fixes_of(guest);
    struct texts sides = {0};

    EACH(fix, fixes) {
        SCOPED(texts) options = {0};
        EACH(step, steps) {
            if (same_text(step.name, fix) && step.boot_option)
                texts_add_once(&options, step.boot_option);
        }
        if (options.count)
            texts_add_once(&sides, texts_join(&options, " "));
    }
    PUSH(sides, "mitigations=off");
    return sides;
}

/* The fixes that the first runs, and neither of the others does; or NULL. */
static const char *only_in(const struct host_record *first, const struct host_record *second,
                           const struct host_record *third)
{
    SCOPED(texts) own = fixes_of(first), others = fixes_of(second), more = fixes_of(third);
    SCOPED(texts) names = {0};

    EACH(fix, own) {
        if (!texts_have(&others, fix) && !texts_have(&more, fix))
            PUSH(names, fix);
    }
    return or_else(texts_in_words(&names), NULL);
}

/* A warning if the two run different fixes; or NULL. */
static const char *guest_against_host(const struct host_record *guest,
                                      const struct host_record *host)
{
    const char *lacking = only_in(host, guest, guest), *added = only_in(guest, host, host);
    bool hides_control =
        texts_have(&host->features, "BHI_CTRL") && !texts_have(&guest->features, "BHI_CTRL");

    if (!lacking && !added)
        return NULL;
    return textf("The guest chose other fixes than this host. It lacks: %s. It adds: %s.%s",
                 or_else(lacking, "none"), or_else(added, "none"),
                 hides_control ? " QEMU hides the CPU's BHI_CTRL before its release 9.2." : "");
}

/* Equal for two kernels that keep the same bits set in SPEC_CTRL. */
static const char *spec_ctrl_bits(const struct host_record *host)
{
    SCOPED(kernel_steps) steps = kernel_steps_of(host);
    SCOPED(texts) clauses = {0};

    EACH(step, steps) {
        if (step.action == RUNS_SPEC_CTRL_SWAP)
            PUSH(clauses, step.clause);
    }
    return texts_join(&clauses, ", ");
}

static void describe_side(struct texts *marks, const struct host_record *own,
                          const struct host_record *first, const struct host_record *host)
{
    const char *lost = only_in(first, own, own), *gained = only_in(own, first, first);
    const char *foreign = only_in(first, own, host);
    bool first_matches = same_text(spec_ctrl_bits(first), spec_ctrl_bits(host));
    bool own_matches = same_text(spec_ctrl_bits(own), spec_ctrl_bits(host));

    if (lost)
        PUSH(*marks, textf("without %s", lost));
    if (gained)
        PUSH(*marks, textf("with %s", gained));
    if (foreign)
        PUSH(*marks, textf("this host does not run %s", foreign));
    if (!lost && !gained && !same_text(own->boot_options, first->boot_options))
        PUSH(*marks, "NO EFFECT: it changed no fix in the guest");
    if (first_matches != own_matches)
        PUSH(*marks, textf("%s SPEC_CTRL differs from the host's, which slows each of its VM exits "
                           "by two MSR writes",
                           own_matches ? "the first guest's" : "this guest's"));
}

/* Says beside each row what its guest lost or gained, and where that is unlike the host. */
static void describe_guests(struct result *comparison, const struct contest *contest,
                            const struct host_record *host)
{
    const struct host_record *first = &contest->sides.items[0].turns.items[0]->host;

    EACH(row, comparison_of(comparison)->rows) {
        EACH(side, contest->sides) {
            if (same_text(row->column, side.name))
                describe_side(&row->differences, &side.turns.items[0]->host, first, host);
        }
    }
    comparison_of(comparison)->next =
        "A guest cannot show the host's own fixes for VMs, its microcode or SMT, and nested paging "
        "changes what page table isolation costs.";
}

/* The first side boots first, because a guest may choose other fixes than its host. */
static int boot_all(struct session *session, const struct guest_options *options,
                    const struct guests *guests, struct contest *contest,
                    struct result **comparison)
{
    const struct host_record *host = &session->result->host;

    TRY(add_named(contest, guests, options, &session->env.host));
    if (!program_find("vng"))
        return UNAVAILABLE("guests are booted by virtme-ng, whose program vng was not found; "
                           "install it with `apt install virtme-ng busybox-static`, `dnf install "
                           "virtme-ng` or `pipx install virtme-ng`");
    struct turn_taker *first = &contest->sides.items[0];
    progress_show(textf("round 1: %s", first->name), 0, 0);
    TRY(side_turn(contest, first));
    const struct host_record *guest = &first->turns.items[0]->host;
    const char *warning = first->guest.boot_options ? NULL : guest_against_host(guest, host);
    if (warning)
        progress_note(warning);
    SCOPED(texts) fixes = options->each_fix ? options_of_fixes(guest) : (struct texts){0};
    EACH(fix, fixes) {
        add_guest(contest, guests, fix, options->kernels.count ? options->kernels.items[0] : NULL,
                  fix);
    }
    int status = sides_compare(session, contest, comparison);
    if (*comparison)
        describe_guests(*comparison, contest, host);
    if (*comparison && warning)
        result_warn(*comparison, "%s", warning);
    return status;
}

int compare_guests(struct session *session, const struct guest_options *options,
                   struct contest *contest, struct result **comparison)
{
    struct guests guests = {0};

    if (options->each_fix && (options->appends.count || options->kernels.count > 1))
        return REFUSE(
            "--each-fix chooses the boot options; give it at most one --kernel, and no --append");
    TRY(guests_open(&guests, session));
    int status = boot_all(session, options, &guests, contest, comparison);
    unlink(guests.side.job_file);
    rmdir(guests.job_folder);
    return status;
}

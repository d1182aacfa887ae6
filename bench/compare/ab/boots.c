/* `ab FOLDER`: sides that are real boots, told apart by all that a boot can change. */
#include "bench/cli/files.h"
#include "bench/cli/progress.h"
#include "bench/compare/ab/ab.h"
#include "bench/compare/compare.h"
#include "bench/measure/load.h"

#define BOOT_SECONDS 8.0

enum { LEAST_BOOTS = 3, MOST_BOOTS = 10, LOOKS = 2 };

/* What people know a boot by: its label, its kernel, its microcode and each boot option. */
static struct texts traits_of(const struct result *result)
{
    const char *options = or_else(result->host.boot_options, "");
    struct texts traits = {0};

    if (result->label)
        PUSH(traits, result->label);
    PUSH(traits, or_else(result->host.kernel, "unknown"));
    PUSH(traits, textf("microcode %s", or_else(result->host.microcode, "unknown")));
    for (const char *word = options; *word; word += strspn(word, " ")) {
        PUSH(traits, textf("%.*s", (int)strcspn(word, " "), word));
        word += strcspn(word, " ");
    }
    return traits;
}

static const char *side_key(const struct result *result)
{
    struct host_key key = host_key_of(result);

    return textf("%s\n%s\n%s\n%s", or_else(result->label, ""), host_key_text(&key, SAME_SETUP),
                 or_else(result->host.kernel_build, ""),
                 or_else(result->host.other_boot_options, ""));
}

/* A side is named by the traits that not all sides have. */
static const char *side_name(const struct groups *sides, const struct group *own)
{
    SCOPED(texts) traits = traits_of(own->items[0]), telling = {0};

    EACH(trait, traits) {
        EACH(other, *sides) {
            SCOPED(texts) others = traits_of(other->items[0]);
            if (!texts_have(&others, trait))
                texts_add_once(&telling, trait);
        }
    }
    return or_else(texts_join(&telling, " "), "default");
}

static size_t boots_of(const struct group *side)
{
    SCOPED(texts) ids = {0};

    EACH_OF(const struct result, result, side) {
        texts_add_once(&ids, or_else(result->boot_id, ""));
    }
    return ids.count;
}

static struct result *compare_groups(const struct groups *groups, const struct result *own)
{
    SCOPED_POINTER(struct side) sides = allocate(groups->count, sizeof(*sides));
    SCOPED(texts) counts = {0};
    const char *alike = NULL, *this_boot = NULL;
    size_t next = 0;

    EACH_AT(group_at, group, *groups) {
        const char *name = side_name(groups, group);
        size_t ordinal = ordinal_in(textf("side %s", name), group->name);
        alike = ordinal > 1 ? name : alike;
        sides[group_at].label = ordinal > 1 ? textf("%s (%zu)", name, ordinal) : name;
        if (same_text(group->name, side_key(own)))
            this_boot = sides[group_at].label;
        sides[group_at].results = (struct results){(struct result **)group->items, group->count};
        PUSH(counts, textf("%zu of %s", boots_of(group), sides[group_at].label));
        if (boots_of(group) < boots_of(groups->items[next]))
            next = group_at;
    }
    size_t fewest = boots_of(groups->items[next]);
    struct result *result = compare_sides(
        sides, groups->count,
        (struct test_terms){.tests = LOOKS, .least_share = 1, .expects_one_boot = true});
    bool is_done = fewest >= MOST_BOOTS ||
                   (fewest >= LEAST_BOOTS && comparison_is_clear(comparison_of(result)));
    const char *step = is_done ? "Done: no further boot is needed"
                               : textf("Next: boot %s, and run this again", sides[next].label);

    comparison_of(result)->next =
        textf("This boot is %s. Boots so far: %s. %s.", this_boot, texts_in_words(&counts), step);
    if (alike)
        result_warn(result,
                    "The sides called '%s' differ in the kernel's build, other boot options or "
                    "settings. In a new folder, --label gives each a name.",
                    alike);
    if (fewest < 2)
        result_warn(result,
                    "With one boot of a side, a change may be only boot-to-boot variation.");
    return result;
}

static int check_same_work(const char *folder, const struct side_job *job)
{
    const char *digest = job->work.command.count ? work_digest(&job->work, job->cpu >= 0) : NULL;
    struct results earlier = {0};

    TRY(folder_load(folder, "*.json", &earlier));
    EACH(result, earlier) {
        EACH(row, result->rows) {
            bool is_command = same_text(row->key.workload, COMMAND_WORKLOAD);
            if (is_command != (digest != NULL) || !same_text(row->variant.command_digest, digest))
                return REFUSE("%s/%s is not known to have timed the same command, with the same "
                              "--prepare, --cpu and input; repeat those, or use a new folder",
                              folder, result->file);
        }
    }
    return STATUS_OK;
}

static int measure_this_boot(struct call *call, struct side_job job)
{
    struct session *session = call->session;
    SCOPED(timings) timings = {0};
    struct result *own;

    /* A second run shows whether the command does its work every time. */
    job.runs = job.work.command.count ? 2 : 1;
    job.seconds = call->request.seconds > 0 ? call->request.seconds : BOOT_SECONDS;
    TRY(job_measure(session, &job, &timings, &own));
    own->label = call->request.label;
    session->result = own;
    const char *cause = first_run_differs(timings.items, timings.count);
    if (cause)
        return FAILED("nothing was saved, because %s", cause);
    session->complete = true;
    TRY(folder_save(call->operands.items[0], own));
    own->is_in_folder = true;
    return STATUS_OK;
}

int compare_boots(struct call *call, struct side_job job)
{
    const char *folder = call->operands.items[0];
    struct results results = {0};
    struct groups sides = {0};

    TRY(folder_open(folder));
    TRY(check_same_work(folder, &job));
    TRY(measure_this_boot(call, job));
    TRY(folder_load(folder, "*.json", &results));
    EACH(result, results) {
        groups_add(&sides, side_key(result), result);
    }
    if (sides.count > MOST_SIDES)
        return REFUSE("%s holds more than the limit of %d sides; use a folder for each comparison",
                      folder, MOST_SIDES);
    if (sides.count < 2)
        progress_note("Next: boot the other kernel or options, and run this again.");
    else
        call->session->result = compare_groups(&sides, call->session->result);
    return STATUS_OK;
}

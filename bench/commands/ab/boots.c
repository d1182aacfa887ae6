/* `ab FOLDER`: sides that are real boots, told apart by their kernel, boot options and label. */
#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/cli/files.h"
#include "bench/commands/ab/ab.h"
#include "bench/compare/compare.h"
#include "bench/engine/progress.h"
#include "bench/figures/summarise.h"

#define BOOT_SECONDS 8.0

enum { LEAST_BOOTS = 3, MOST_BOOTS = 10, LOOKS = 2 };

/* Its label, its kernel and each boot option. */
static struct texts traits_of(const struct result *result)
{
    const char *options = or_else(result->host.boot_options, "");
    struct texts traits = {0};

    if (result->label)
        PUSH(traits, result->label);
    PUSH(traits, or_else(result->host.kernel, "unknown"));
    for (const char *word = options; *word; word += strspn(word, " ")) {
        PUSH(traits, textf("%.*s", (int)strcspn(word, " "), word));
        word += strcspn(word, " ");
    }
    return traits;
}

/* By what not all sides have. */
static const char *side_name(const struct groups *sides, const struct group *own)
{
    SCOPED struct texts traits = traits_of(own->items[0]), telling = {0};

    EACH(trait, traits) {
        EACH(other, *sides) {
            SCOPED struct texts others = traits_of(other->items[0]);
            if (!texts_have(&others, trait))
                texts_add_once(&telling, trait);
        }
    }
    return or_else(texts_join(&telling, " "), "default");
}

static size_t boots_of(const struct group *side)
{
    SCOPED struct texts ids = {0};

    EACH_OF(const struct result, result, side) {
        texts_add_once(&ids, or_else(result->boot_id, ""));
    }
    return ids.count;
}

static struct result *compare_groups(const struct groups *groups)
{
    SCOPED_MEMORY struct side *sides = allocate(groups->count, sizeof(*sides));
    SCOPED struct texts counts = {0};
    size_t next = 0;

    EACH(group, *groups) {
        sides[group_at].label = side_name(groups, group);
        sides[group_at].results = (struct results){(struct result **)group->items, group->count};
        PUSH(counts, textf("%zu of %s", boots_of(group), sides[group_at].label));
        if (boots_of(group) < boots_of(groups->items[next]))
            next = group_at;
    }
    size_t fewest = boots_of(groups->items[next]);
    struct result *result = compare_sides(
        sides, groups->count,
        (struct test_terms){.tests = LOOKS, .least_share = 1, .expects_one_boot = true});
    bool is_done =
        fewest >= MOST_BOOTS || (fewest >= LEAST_BOOTS && comparison_is_clear(result->comparison));
    const char *step = is_done ? "Done: no further boot is needed"
                               : textf("Next: boot %s, and run this again", sides[next].label);

    result->comparison->next = textf("Boots so far: %s. %s.", texts_in_words(&counts), step);
    if (fewest < 2)
        result_warn(result,
                    "With one boot of a side, a change may be only boot-to-boot variation.");
    return result;
}

/* The names begin with the time, so the side that was booted first comes first. */
static int load_folder(const char *folder, struct results *results, struct error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort), status = STATUS_OK;

    for (int i = 0; i < count; i++) {
        if (!status && ends_with(entries[i]->d_name, ".json"))
            status = measurements_load(textf("%s/%s", folder, entries[i]->d_name), results, error);
        free(entries[i]);
    }
    free(entries);
    return status;
}

int compare_boots(struct call *call, struct side_job job, struct error *error)
{
    struct session *session = call->session;
    const char *folder = call->operands.items[0];
    struct results results = {0};
    SCOPED_GROUPS struct groups sides = {0};
    struct result *own;

    job.seconds = call->request.seconds > 0 ? call->request.seconds : BOOT_SECONDS;
    TRY(folder_open(folder, error));
    TRY(side_measure(session, job, CONTROL_NONE, &own, error));
    own->label = call->request.label;
    result_free(session->result);
    session->result = own;
    session->complete = true;
    TRY(folder_save(folder, own, error));

    int status = load_folder(folder, &results, error);
    EACH(result, results) {
        SCOPED struct texts traits = traits_of(result);
        groups_add(&sides, texts_join(&traits, " "), result);
    }
    if (sides.count > MOST_SIDES)
        status = FAIL(error, STATUS_USAGE,
                      "%s holds more than the limit of %d sides; use a folder for each comparison",
                      folder, MOST_SIDES);
    if (!status && sides.count < 2)
        progress_note("Next: boot the other kernel or options, and run this again.");
    if (!status && sides.count >= 2) {
        session->result = compare_groups(&sides);
        result_free(own);
    }
    results_free(&results);
    return status;
}

/* Finds the level of a CPU model, and says which runs may become one. */
#include "bench/compare/level.h"

#include "bench/cli/files.h"
#include "bench/measure/figures/figures.h"
#include "bench/measure/load.h"
#include "bench/result/identity.h"

/* The names of levels have no .json, so that no history has their runs twice. */
#define FIRST_LEVEL "accepted"
#define FURTHER_LEVEL "accepted-%.8s"
#define ANY_FURTHER_LEVEL "accepted-????????"

static const char *cpu_key_of(const struct result *result)
{
    struct host_key key = host_key_of(result);

    return host_key_text(&key, SAME_CPU);
}

int level_find(struct level *level, const char *folder, const struct result *run)
{
    struct host_key key = host_key_of(run);
    struct results levels = {0};
    int status = folder_load(folder, FIRST_LEVEL, &levels);
    bool is_first = levels.count && same_text(cpu_key_of(levels.items[0]), cpu_key_of(run));

    if (!status)
        status = folder_load(folder, ANY_FURTHER_LEVEL, &levels);
    if (status)
        return FAIL(status, "%s. Restore that level, or remove it and give --accept", error_text());
    *level = (struct level){host_in_words(&key, SAME_CPU, NULL), cpu_key_of(run),
                            .path = textf("%s/" FIRST_LEVEL, folder)};
    if (levels.count && !is_first)
        level->path = textf("%s/" FURTHER_LEVEL, folder, short_digest(level->cpu_key));
    EACH(one, levels) {
        if (!same_text(cpu_key_of(one), level->cpu_key))
            level->has_other_models = true;
        else if (!level->result)
            level->result = one;
    }
    return STATUS_OK;
}

int level_check_not_lost(const struct level *level, const char *folder)
{
    struct results nights = {0};

    TRY(folder_load(folder, "*.json", &nights));
    EACH(night, nights) {
        if (same_text(cpu_key_of(night), level->cpu_key))
            return FAIL(STATUS_CANNOT_TELL,
                        "%s has earlier runs on this CPU, but their level is lost. Restore its "
                        "file, whose name begins with 'accepted', or make a good earlier run the "
                        "level with --result=%s/FILE --accept",
                        folder, folder);
    }
    return STATUS_OK;
}

const char *why_unsound(const struct result *run)
{
    size_t sound = 0;

    if (run->partial)
        return "it was interrupted";
    EACH(row, run->rows) {
        double launches = row_figures_in(row, row_leading_state(row)).launch_count;
        const char *name = textf("%s with %s", key_subject(&row->key), row->key.mitigation);
        if (row->status == ROW_FAILED)
            return textf("%s failed", name);
        if (row->status != ROW_OK)
            continue;
        if (!run->source && !(launches >= ENOUGH_LAUNCHES))
            return textf("%s has too few launches for a verdict", name);
        sound++;
    }
    return sound ? NULL : "it has no figures";
}

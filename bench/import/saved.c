/* Checks the fixed fields of a saved result, and works out what an older release did not save. */
#include "bench/import/readers.h"
#include "bench/result/convert.h"

static int check_row(const json_t *row, size_t index, bool measured)
{
    static const char *const names[] = {"exit", "mitigation", "status"};
    static const char *const figures[] = {"cycles", "cost", "direct", "induced", "rate", "change"};
    if (!json_is_object(row))
        return REFUSE("results[%zu] is not an object", index);
    for (size_t i = 0; measured && i < COUNT(names); i++)
        if (!get_text(row, names[i])[0])
            return REFUSE("results[%zu].%s is missing or is not text", index, names[i]);
    if (get_field(row, "status") && !choice_named(row_status_names, get_text(row, "status")))
        return REFUSE("results[%zu].status is '%.40s', which is no status", index,
                      get_text(row, "status"));
    if (measured && text_is(row, "status", "ok") && !get_field(row, "cycles") &&
        !get_field(row, "cost") && !get_field(row, "rate"))
        return REFUSE("results[%zu] is ok and has no figure", index);
    for (size_t i = 0; i < COUNT(figures); i++) {
        const json_t *figure = get_field(row, figures[i]);
        struct interval parts = as_interval(figure);
        if (figure && (!(parts.value > -1e18 && parts.value < 1e18) ||
                       (get_field(figure, "low") && !(parts.low <= parts.value)) ||
                       (get_field(figure, "high") && !(parts.high >= parts.value))))
            return REFUSE("results[%zu].%s is not a number between its low and high", index,
                          figures[i]);
    }
    return STATUS_OK;
}

static int check(const json_t *record, bool measured)
{
    double version = get_number(record, "version");
    if (!text_is(record, "format", "exitbench"))
        return REFUSE("the JSON has no \"format\": \"exitbench\" and is not fio's or iperf3's; "
                      "check that it is the right file, whole");
    if (version > FORMAT_VERSION)
        return REFUSE("field \"version\": it has result format %g, and this release reads up to "
                      "%d; upgrade exitbench",
                      version, FORMAT_VERSION);
    if (version != FORMAT_VERSION || !json_is_array(record_rows(record)))
        return REFUSE("field \"%s\" is missing or damaged; copy the file again as it was written",
                      version != FORMAT_VERSION ? "version" : "results");
    FOR_EACH_AT(row_index, row, record_rows(record)) {
        if (check_row(row, row_index, measured))
            return REFUSE("%s; copy the file again as it was written", error_text());
    }
    return STATUS_OK;
}

static void migrate(struct result *result, const json_t *record)
{
    EACH_AT(row_at, row, result->rows) {
        add_reach(&row->key, as_number(row->counts.user_exits));
        row_set_mitigation(row, row->key.mitigation);
        /* Before 2.0, a list had this in a field of its own. */
        if (same_text(result->kind->name, "list") && row->key.exit && !row->key.reach)
            row->key.reach =
                text_is(json_array_get(record_rows(record), row_at), "reaches", "userspace")
                    ? REACH_USER_EXIT
                    : REACH_KERNEL_EXIT;
    }
    if (result->kind->migrate)
        result->kind->migrate(result);
}

int saved_read(json_t *record, struct results *results)
{
    struct result *result = result_from_json(record);

    TRY(check(record, result_is(result, KIND_IS_MEASURED)));
    migrate(result, record);
    PUSH(*results, result);
    return STATUS_OK;
}

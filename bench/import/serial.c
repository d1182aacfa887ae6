/* The standalone guest's records (guest/standalone/report.c), picked out of a captured log. */
#include <stdlib.h>
#include <string.h>

#include "bench/import/readers.h"
#include "guest/shared/log_record.h"
#include "host-vmm/base/text.h"

struct reader {
    json_t *records, *record, *row; /* record is NULL between boots */
    uint64_t expected;              /* the next record's number */
};

static bool read_numbers(char *text, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *end;
        values[i] = (double)strtoll(text, &end, 10);
        if (end == text)
            return false;
        text = end;
    }
    return true;
}

static void begin(struct reader *reader, const double *numbers)
{
    json_t *method = child_object(reader->record = record_new("standalone"), "method");
    set_flag(reader->record, "functional_only", false);
    json_object_set_new(method, "seed", json_integer((json_int_t)LEAST(numbers[0], 1e18)));
    json_object_set_new(method, "launches", json_integer((json_int_t)LEAST(numbers[1], 1e18)));
    SET_TEXT(method, "interval_basis", "%.0f placements within one boot", numbers[1]);
    reader->row = NULL;
}

static void finish(struct reader *reader)
{
    if (text_is(reader->record, "host.backend", "emulated"))
        record_mark_functional(reader->record, "the CPU is emulated");
    else if (!text_is(reader->record, "host.backend", "bare-metal"))
        record_warn(reader->record,
                    "The image ran under a hypervisor, which may trap or emulate what it timed.");
    json_array_append_new(reader->records, reader->record);
    reader->record = NULL;
}

static void set_counts(json_t *row, const char *const *keys, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        set_count(row, keys[i], (uint64_t)LEAST(MOST(numbers[i], 0), 1e18));
}

static bool add_to_row(json_t *row, const char *kind, char *text)
{
    double numbers[3];
    bool numeric = read_numbers(text, numbers, COUNT(numbers));
    if (strcmp(kind, "launch") == 0 && numeric) {
        row_add_launch(row, "cycles", numbers[0] / 100);
        row_add_launch(row, "cost", numbers[1] / 100);
        row_add_launch(row, "direct", numbers[2] / 100);
    } else if (strcmp(kind, "counts") == 0 && numeric) {
        set_counts(child_object(row, "counts"),
                   (const char *[]){"iterations", "mitigation_runs", "user_exits"},
                   (double[]){numbers[1], numbers[2], 0}, 3);
        if (numbers[1] != numbers[0] || numbers[2] != numbers[0])
            row_withdraw(row, "failed",
                         "the counts of iterations and mitigation runs disagree with the plan");
    } else if (strcmp(kind, "effect") == 0 && numeric && strchr(text, ' ')) {
        set_counts(child_object(row, "effect_check"),
                   (const char *[]){"negative", "treated", "positive"}, numbers, 3);
        SET_TEXT(get(row, "effect_check"), "effect", "%s", strrchr(text, ' ') + 1);
    } else if (strcmp(kind, "unavailable") == 0) {
        row_withdraw(row, "unavailable", text);
    } else if (strcmp(kind, "unverified") == 0) {
        set_flag(row, "unverified", true);
    } else if (strcmp(kind, "idle") == 0) {
        SET_TEXT(row, "note", "on this CPU it is a cost with no promised protection");
    } else {
        return false;
    }
    return true;
}

static bool take(struct reader *reader, char *text)
{
    const char *kind = strsep(&text, " ");
    char none[] = "";
    double numbers[3];
    text = text ? text : none;
    if (!reader->record) {
        if (strcmp(kind, "begin") != 0 || !read_numbers(text, numbers, 3))
            return false;
        begin(reader, numbers);
    } else if (strcmp(kind, "text") == 0 || strcmp(kind, "number") == 0) {
        const char *key = strsep(&text, " ");
        json_object_set_new(get(reader->record, "host"), key,
                            kind[0] == 't' ? new_text("%s", text ? text : "")
                                           : json_integer(text ? strtoll(text, NULL, 10) : 0));
    } else if (strcmp(kind, "row") == 0) {
        reader->row = json_pack("{ss so ss ss}", "exit", "no-exit", "mitigation",
                                new_text("%s", text), "site", "guest", "status", "ok");
        json_array_append_new(record_rows(reader->record), reader->row);
    } else if (strcmp(kind, "end") == 0) {
        finish(reader);
    } else {
        return reader->row && add_to_row(reader->row, kind, text);
    }
    return true;
}

static int read_record(struct reader *reader, char *line, struct error *error)
{
    const char *cursor = line + strlen(LOG_MARK);
    char *star = strstr(line, " *"), *end;
    uint64_t version, number;
    if (!scan_unsigned(&cursor, &version) || *cursor++ != ' ')
        return STATUS_OK; /* not ours; if it was, the next number will tell */
    if (!star || strtoul(star + 2, &end, 16) != log_checksum(line, (size_t)(star - line)) ||
        end != star + 10)
        return FAIL(error, STATUS_USAGE,
                    "a record is corrupted or cut short (its checksum is wrong)");
    if (version != LOG_VERSION)
        return FAIL(error, STATUS_USAGE,
                    "the log has format %lu and this release reads %d; upgrade exitbench, or",
                    version, LOG_VERSION);
    *star = '\0';
    if (!scan_unsigned(&cursor, &number) || *cursor++ != ' ' ||
        number != (reader->record ? reader->expected : 0))
        return FAIL(
            error, STATUS_USAGE,
            "records are missing or repeated before this one, so the log is cut or corrupted");
    reader->expected = number + 1;
    if (!take(reader, line + (cursor - line)))
        return FAIL(error, STATUS_USAGE, "a record is of an unknown kind or out of place");
    return STATUS_OK;
}

int serial_parse(char *text, json_t *records, struct error *error)
{
    struct reader reader = {.records = json_array()};
    struct lines lines = {0};
    int status = STATUS_OK;
    lines.rest = text;
    for (char *line; !status && (line = next_line(&lines));)
        if ((line = strstr(line, LOG_MARK)))
            status = read_record(&reader, line, error);
    if (!status && (reader.record || !json_array_size(reader.records)))
        status = FAIL(error, STATUS_USAGE,
                      "the log is cut short: it stops before the guest's last record");
    if (status)
        error_set(error,
                  "line %zu: %s; capture the serial port again, up to the record that says 'end'",
                  lines.number, error->text);
    else
        json_array_extend(records, reader.records);
    json_decref(reader.records);
    json_decref(reader.record);
    return status;
}

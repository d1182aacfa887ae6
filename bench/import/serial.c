/* The standalone guest's records (guest/standalone/log.c), picked out of a captured log. */
#include <time.h>

#include "bench/import/readers.h"
#include "lib/method/core.h"
#include "lib/method/log_record.h"

struct reader {
    struct results *records;
    struct result *result; /* NULL between boots */
    struct row *row;
    size_t cut;              /* boots that a reset ended before their last record */
    const char *site, *exit; /* of the rows that follow */
    struct series clocks;    /* core cycles in a TSC cycle, in each launch of those rows */
    uint64_t expected;       /* the next record's number */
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
    reader->result = result_new(&standalone_kind);
    reader->result->method.seed = as_count(numbers[0]);
    reader->result->method.launches = as_count(numbers[1]);
    reader->result->method.interval_basis = textf("%.0f placements within one boot", numbers[1]);
    reader->row = NULL;
    reader->clocks.count = 0;
    reader->site = site_find("native")->label;
    reader->exit = "no-exit";
}

static void finish(struct reader *reader)
{
    const char *backend = reader->result->host.backend;
    if (same_text(backend, "emulated"))
        result_mark_functional(reader->result, "the CPU is emulated");
    else if (!same_text(backend, "bare-metal"))
        result_warn(reader->result,
                    "The image ran under a hypervisor, which may trap or emulate what it timed.");
    PUSH(*reader->records, reader->result);
    reader->result = NULL;
}

static void add_counts(struct row *row, const double *numbers)
{
    struct counts counts = {.planned = (uint64_t)fmax(numbers[0], 0),
                            .iterations = (uint64_t)fmax(numbers[1], 0),
                            .runs = (uint64_t)fmax(numbers[2], 0)};
    row->counts.iterations = (int64_t)counts.iterations;
    row->counts.mitigation_runs = (int64_t)counts.runs;
    row->counts.user_exits = 0;
    if (!counts_agree(&counts, (struct expectation){.planned = true}))
        row_set_status(row, ROW_FAILED, COUNTS_OFF_PLAN);
}

/* Logs before format 3 have one reading for the whole boot. */
static double core_cycles_a_tick(const struct reader *reader, size_t launch)
{
    const struct host_record *host = &reader->result->host;

    return launch < reader->clocks.count ? reader->clocks.items[launch]
                                         : host->core_hz / host->tsc_hz;
}

static bool add_to_row(struct reader *reader, const char *kind, char *text)
{
    struct row *row = reader->row;
    double numbers[3], clock = core_cycles_a_tick(reader, row->launches[COST].count);
    bool numeric = read_numbers(text, numbers, COUNT(numbers));
    if (same_text(kind, "launch") && numeric) {
        PUSH(row->launches[CYCLES], numbers[0] / HUNDREDTHS);
        PUSH(row->launches[COST], numbers[1] / HUNDREDTHS);
        if (isfinite(clock))
            PUSH(row->launches[COST_CORE], clock * numbers[1] / HUNDREDTHS);
        PUSH(row->launches[DIRECT], numbers[2] / HUNDREDTHS);
    } else if (same_text(kind, "counts") && numeric) {
        add_counts(row, numbers);
    } else if (same_text(kind, "exits") && numeric) {
        row->counts.vm_exits = as_count(numbers[0]);
        row->counts.dropped = as_count(numbers[1]); /* the samples that an SMI spoilt */
        row->counts.msr_writes = as_count(numbers[2]);
        if (row->status == ROW_OK && row->counts.vm_exits != row->counts.iterations)
            row_set_status(row, ROW_FAILED,
                           "the hypervisor's count of exits disagrees with the guest's");
    } else if (same_text(kind, "effect") && numeric && strchr(text, ' ')) {
        row->effect_check =
            (struct effect_record){choice_named(effect_names, strrchr(text, ' ') + 1), numbers[0],
                                   numbers[1], numbers[2], NAN};
    } else if (same_text(kind, "unavailable")) {
        row_set_status(row, ROW_UNAVAILABLE, text);
    } else if (same_text(kind, "unverified")) {
        row->variant.unverified = true;
    } else if (same_text(kind, "idle")) {
        row->note = "on this CPU it is a cost with no promised protection";
    } else if (same_text(kind, "code") && numeric) {
        row->code.size = numbers[0];
        row->code.entry = numbers[1];
        row->code.alignment = numbers[2];
        row->code.sha256 = textf("%s", or_else(strrchr(text, ' '), " ") + 1);
    } else if (same_text(kind, "saving") && read_numbers(text, numbers, 1)) {
        PUSH(row->launches[VERW_SAVING], numbers[0] / HUNDREDTHS);
    } else if (same_text(kind, "step")) {
        row_add_step(row, textf("%s", text));
    } else if (same_text(kind, "part") && row->steps.count && read_numbers(text, numbers, 1)) {
        PUSH(row->steps.items[row->steps.count - 1]->launches, numbers[0] / HUNDREDTHS);
    } else if (same_text(kind, "inline")) {
        row->variant.is_inline = true;
    } else if (same_text(kind, "failed")) {
        row_set_status(row, ROW_FAILED, text);
    } else if (same_text(kind, "omitted")) {
        PUSH(row->not_modelled, textf("%s", text));
    } else if (same_text(kind, "control")) {
        row->control = textf("%s", text);
    } else if (same_text(kind, "auto")) {
        row->variant.stands_for = textf("%s", text);
        remark(&row->note, "stands for %s on this CPU", text);
    } else if (same_text(kind, "note")) {
        remark(&row->note, "%s", text);
    } else {
        return false;
    }
    return true;
}

static void add_row(struct reader *reader, const char *name)
{
    reader->row = result_add_row(reader->result);
    reader->row->key.exit = reader->exit;
    row_set_mitigation(reader->row, textf("%s", name));
    reader->row->key.site = reader->site;
    reader->row->key.reach = same_text(reader->site, "host") ? REACH_KERNEL_EXIT : REACH_NONE;
    reader->row->status = ROW_OK;
}

/* The real-time clock does not say what time zone it keeps. */
static const char *time_of_clock(const char *digits)
{
    struct tm time = {0};
    char text[32];

    if (!strptime(digits, "%y%m%d%H%M%S", &time) || !strftime(text, sizeof(text), "%FT%T", &time))
        return NULL;
    return textf("%s", text);
}

static bool take(struct reader *reader, char *text)
{
    const char *kind = strsep(&text, " ");
    char none[] = "";
    double numbers[3];
    text = text ? text : none;
    if (!reader->result) {
        if (!same_text(kind, "begin") || !read_numbers(text, numbers, 3))
            return false;
        begin(reader, numbers);
    } else if (same_text(kind, "text") || same_text(kind, "number")) {
        const char *key = strsep(&text, " ");
        schema_set(&host_schema, &reader->result->host, key, or_else(text, ""));
    } else if (same_text(kind, "boot")) {
        reader->result->boot_id = textf("%s", text);
    } else if (same_text(kind, "version")) {
        reader->result->tool_version = textf("%s", text);
    } else if (same_text(kind, "clock") && read_numbers(text, numbers, 1)) {
        PUSH(reader->clocks, CLOCK_CYCLES * HUNDREDTHS / numbers[0]);
    } else if (same_text(kind, "time")) {
        reader->result->time = time_of_clock(text);
    } else if (same_text(kind, "root")) {
        const char *key = textf("%s", strsep(&text, " "));
        PUSH(reader->result->root, ((struct property){key, textf("%s", or_else(text, ""))}));
    } else if (same_text(kind, "warning")) {
        result_warn(reader->result, "%s", text);
    } else if (same_text(kind, "at")) {
        reader->clocks.count = 0;
        reader->site = textf("%s", or_else(strsep(&text, " "), "?"));
        reader->exit = textf("%s", or_else(text, "?"));
    } else if (same_text(kind, "row")) {
        add_row(reader, text);
    } else if (same_text(kind, "end")) {
        finish(reader);
    } else {
        return reader->row && add_to_row(reader, kind, text);
    }
    return true;
}

static int read_record(struct reader *reader, char *line)
{
    const char *cursor = line + strlen(LOG_MARK);
    char *star = strstr(line, " *"), *end;
    uint64_t version, number;
    if (!scan_unsigned(&cursor, &version) || *cursor++ != ' ')
        return STATUS_OK; /* not ours; if it was, the next number will tell */
    if (!star || strtoul(star + 2, &end, 16) != log_checksum(line, (size_t)(star - line)) ||
        end != star + 10)
        return REFUSE("a record is corrupted or cut short (its checksum is wrong)");
    if (version < 1 || version > LOG_VERSION)
        return REFUSE(
            "the log has format %lu and this release reads up to %d; upgrade exitbench, or",
            version, LOG_VERSION);
    *star = '\0';
    if (reader->result && starts_with(cursor, "0 begin ") && reader->expected > 1) {
        reader->result = NULL;
        reader->cut++;
    }
    if (!scan_unsigned(&cursor, &number) || *cursor++ != ' ' ||
        number != (reader->result ? reader->expected : 0))
        return REFUSE(
            "records are missing or repeated before this one, so the log is cut or corrupted");
    reader->expected = number + 1;
    if (!take(reader, line + (cursor - line)))
        return REFUSE("a record is of an unknown kind or out of place");
    return STATUS_OK;
}

bool is_serial_log(const char *text)
{
    for (const char *mark = text; (mark = strstr(mark, LOG_MARK)); mark++)
        if (match_prefix(mark + strlen(LOG_MARK), "# "))
            return true;
    /* The guest started, and the capture ended before its first record. */
    return strstr(text, "exitbench: cost of each sequence with no VMM") != NULL;
}

int serial_parse(char *text, struct results *records)
{
    struct reader reader = {.records = records};
    struct lines lines = {.rest = text};
    size_t first = records->count;
    int status = STATUS_OK;
    for (char *line; !status && (line = next_line(&lines));)
        if ((line = strstr(line, LOG_MARK)))
            status = read_record(&reader, line);
    if (reader.result)
        reader.cut++;
    if (!status && records->count == first)
        status = REFUSE("the log is cut short: it stops before the guest's last record");
    if (status)
        error_set("line %zu: %s; capture the serial port again, up to the record that says 'end'",
                  lines.number, error_text());
    for (size_t i = first; reader.cut && i < records->count; i++)
        result_warn(records->items[i],
                    "%zu of the log's boots stop before their last record, and were left out.",
                    reader.cut);
    return status;
}

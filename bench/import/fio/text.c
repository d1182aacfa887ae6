/* fio's default output. Within one start of fio, only the last report is final. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/import/fio/fio.h"

#define JOB_MARK ": (groupid="
#define PRINTED_PRECISION 0.01

struct reader {
    struct import import;
    struct lines lines;
    struct headings headings;
    struct index options; /* by group and name, from the lines before the start */
    struct fio_report report;
    const char *last_stated; /* the job of the last line of options */
    bool has_namesakes;      /* jobs of one name and group have different options */
    struct fio_job earlier;  /* the first job of a report that the present one may continue */
    double pid;              /* of the report's first job */
    bool is_whole;           /* its closing status has come */
    bool is_running; /* from fio's first line to that status; what comes between is its own */
};

bool is_fio_text(const char *text)
{
    return strstr(text, JOB_MARK) || strstr(text, ": (g=0): rw=");
}

static const char *value_of(const char *line, const char *key, const char *ends)
{
    const char *at = strstr(line, key);

    return at ? intern("%.*s", (int)strcspn(at + strlen(key), ends), at + strlen(key)) : "";
}

static double number_of(const char *line, const char *key)
{
    return strtod(value_of(line, key, ",:)"), NULL);
}

static int finish_report(struct reader *reader, struct error *error)
{
    if (!reader->report.count)
        return STATUS_OK;
    if (!reader->is_whole)
        return FAIL(
            error, STATUS_USAGE,
            "line %zu: a report stops before its 'Run status', so it is cut short; copy it again",
            reader->lines.number);
    return fio_add_report(&reader->import, &reader->report, error);
}

/* A line that lacks a setting, as a wrapped one does, leaves them all unknown. */
static void read_options(struct reader *reader, const char *line, const char *mark)
{
    const char *pattern = value_of(line, "rw=", ","), *depth = value_of(line, "iodepth=", " ");
    const char *key = strstr(pattern, "write") && !strstr(pattern, "read") ? "(W) " : "(R) ";
    const char *least = value_of(line, key, "-"), *range = value_of(line, key, ",");
    const char *size = same_text(range, intern("%s-%s", least, least)) ? least : range;
    const char *options =
        depth[0] ? fio_options(pattern, size, value_of(line, "ioengine=", ","), depth) : NULL;
    const char *name = intern("%.0f %.*s", number_of(line, "(g="), (int)(mark - line), line);
    void **place = index_slot(&reader->options, name);

    if (reader->last_stated == name && *place != options)
        reader->has_namesakes = true;
    reader->last_stated = name;
    *place = (void *)options;
}

static int read_job(struct reader *reader, const char *line, struct error *error)
{
    struct fio_job job = {.name = intern("%.*s", (int)(strstr(line, JOB_MARK) - line), line),
                          .stage = number_of(line, "groupid="),
                          .error = number_of(line, "err=")};
    double pid = number_of(line, " pid=");

    if (reader->has_namesakes)
        return FAIL(
            error, STATUS_USAGE,
            "line %zu: jobs of one name ran together with different options, and the text does "
            "not say which is which; name them apart, or use: fio --output-format=json",
            reader->lines.number);
    if (reader->is_whole && pid == reader->pid)
        reader->earlier = reader->report.items[0];
    if (reader->is_whole && pid == reader->pid)
        reader->report.count = 0;
    else if (reader->is_whole)
        TRY(finish_report(reader, error));
    if (!reader->report.count)
        reader->pid = pid;
    reader->is_whole = false;
    reader->is_running = true;
    job.options = *index_slot(&reader->options, intern("%.0f %s", job.stage, job.name));
    if (job.options && number_of(line, "jobs=") > 1)
        job.options = intern("%s numjobs=%.0f", job.options, number_of(line, "jobs="));
    if (!same_text(job.name, "All clients"))
        TRY(heading_check(&reader->headings, intern("%s %s", job.name, or_else(job.options, "")),
                          reader->lines.number, error));
    PUSH(reader->report, job);
    return STATUS_OK;
}

static int read_direction(struct reader *reader, size_t direction, const char *line,
                          struct error *error)
{
    struct fio_job *job = &reader->report.items[reader->report.count - 1];
    const char *time = strrchr(line, '/');
    char *unit;
    double iops = strtod(strstr(line, "IOPS=") + strlen("IOPS="), &unit);

    if (*unit == 'k' || *unit == 'M')
        iops *= *unit++ == 'k' ? 1e3 : 1e6;
    if (!starts_with(unit, ", BW=") || !time || !after(time, "/#msec)") ||
        !(iops >= 0 && iops < 1e15))
        return FAIL(error, STATUS_USAGE,
                    "line %zu: it is cut, wrapped or edited; give fio's output as it was written",
                    reader->lines.number);
    if (!same_text(job->name, "All clients"))
        job->iops[direction] = iops;
    job->milliseconds[direction] = strtod(time + 1, NULL);
    bool has_grown = job->milliseconds[direction] > reader->earlier.milliseconds[direction];
    if (reader->report.count == 1 && !has_grown && !reader->last_stated)
        return FAIL(
            error, STATUS_USAGE,
            "line %zu: this report has the process id of the one before and no longer a run "
            "time, so it may be another run; give each with fio's opening lines",
            reader->lines.number);
    return STATUS_OK;
}

/* The rate is printed to three digits. The count of operations gives it exactly, as JSON has it. */
static void read_totals(struct fio_job *job, const char *totals)
{
    double counts[FIO_DIRECTIONS] = {0};

    for (size_t i = 0; i < FIO_MIXED && totals; i++) {
        counts[i] = strtod(totals, NULL);
        counts[FIO_MIXED] += counts[i];
        totals = after(totals, "#,");
    }
    for (size_t i = 0; i < FIO_DIRECTIONS; i++) {
        double exact = 1000 * counts[i] / job->milliseconds[i];
        if (job->milliseconds[i] > 0 && job->iops[i] > 0 &&
            fabs(exact - job->iops[i]) <= PRINTED_PRECISION * exact + 1)
            job->iops[i] = exact;
    }
}

static int read_line(struct reader *reader, const char *line, struct error *error)
{
    static const char *const closing[] = {"READ:",  "WRITE:", "TRIM:", "MIXED:", "Disk stats",
                                          "Jobs: ", "note: ", "```",   NULL};
    const char *options = strstr(line, ": (g=");

    if (after(line, "fio-2.") || after(line, "fio-1."))
        return FAIL(error, STATUS_USAGE,
                    "line %zu: the text of %.20s is not read; use: fio --output-format=json",
                    reader->lines.number, line);
    if (options || after(line, "fio-#")) {
        TRY(finish_report(reader, error));
        reader->is_running = true;
    }
    if (after(line, "fio-#") && reader->last_stated)
        reader->last_stated = "";
    if (options)
        read_options(reader, line, options);
    if (strstr(line, JOB_MARK))
        return read_job(reader, line, error);
    for (size_t i = 0; i < FIO_DIRECTIONS && reader->report.count; i++)
        if (after(line, fio_directions[i]) && after(line, "@: IOPS="))
            return read_direction(reader, i, line, error);
    if (reader->report.count && strstr(line, "issued rwt") && strstr(line, "total="))
        read_totals(&reader->report.items[reader->report.count - 1],
                    strstr(line, "total=") + strlen("total="));
    if (starts_with(line, "Run status group")) {
        reader->is_whole = true;
        reader->is_running = false;
    } else if (!reader->is_running && line[0] && !starts_with_any(line, closing) &&
               !strstr(line, "ios=")) {
        heading_add(&reader->headings, line, reader->lines.number);
    }
    return STATUS_OK;
}

static int read_all(struct reader *reader, struct error *error)
{
    for (char *line; (line = next_line(&reader->lines));)
        TRY(read_line(reader, skip_stamp(line), error));
    TRY(finish_report(reader, error));
    if (reader->is_running || !reader->import.result->rows.count)
        return FAIL(
            error, STATUS_USAGE,
            "line %zu: fio's output stops before its report, so it is cut short; copy it again",
            reader->lines.number);
    return STATUS_OK;
}

int fio_read_text(char *text, struct results *records, struct error *error)
{
    struct reader reader = {0};

    reader.lines.rest = text;
    import_open(&reader.import, "fio");
    int status = read_all(&reader, error);
    free(reader.report.items);
    index_free(&reader.options);
    headings_free(&reader.headings);
    return import_close(&reader.import, records, status);
}

/* fio --output-format=json: operations a second, for each job name and direction. */
#include <math.h>
#include <string.h>

#include "bench/import/readers.h"

static const char *const directions[] = {"read", "write", "trim"};

static const json_t *jobs_of(const json_t *document)
{
    return get_field(document, get_field(document, "jobs") ? "jobs" : "client_stats");
}

static double runtime_ms(const json_t *document)
{
    double longest = 0;
    FOR_EACH(job, jobs_of(document)) {
        for (size_t i = 0; i < COUNT(directions); i++)
            longest = fmax(longest, get_number(get_field(job, directions[i]), "runtime"));
    }
    return longest;
}

/* --status-interval prints one run again and again: the next report then began before this ended.
 */
static bool is_superseded(const json_t *document, const json_t *next)
{
    double gap = get_number(next, "timestamp_ms") - get_number(document, "timestamp_ms");
    return gap >= 0 && runtime_ms(next) >= runtime_ms(document) &&
           gap <= runtime_ms(next) - runtime_ms(document) / 2;
}

/* Jobs of one name are one workload (numjobs, or several clients), so their rates add. */
static int add_job(json_t *totals, json_t *failures, const json_t *job, size_t index,
                   struct error *error)
{
    if (!get_field(job, "read") && !get_field(job, "mixed"))
        return FAIL(error, STATUS_USAGE, "jobs[%zu] has no figures; give fio's output unedited",
                    index);
    if (get_number(job, "error") > 0)
        SET_TEXT(failures, get_text(job, "jobname"), "fio reported error %.0f",
                 get_number(job, "error"));
    for (size_t i = 0; i <= COUNT(directions); i++) {
        const char *direction = i < COUNT(directions) ? directions[i] : "mixed";
        double iops = get_number(get_field(job, direction), "iops");
        if (get_field(job, direction) && !(iops >= 0 && iops < 1e15))
            return FAIL(error, STATUS_USAGE,
                        "jobs[%zu].%s.iops is not a number; give fio's output unedited", index,
                        direction);
        if (iops > 0) {
            json_t *sums = child_object(totals, get_text(job, "jobname"));
            json_object_set_new(sums, direction,
                                json_real(json_number_value(get_field(sums, direction)) + iops));
        }
    }
    return STATUS_OK;
}

static void add_rows(struct import *import, json_t *totals, json_t *failures)
{
    const char *job, *direction;
    json_t *sums, *value;
    json_object_foreach(failures, job, value) {
        import_skip_run(import_row(import, "fio", job), ROW_FAILED, as_text(value));
        json_object_del(totals, job);
    }
    json_object_foreach(totals, job, sums) {
        json_object_foreach(sums, direction, value) {
            struct row *row = import_row(import, "fio", keep("%s/%s", job, direction));
            import_add_run(row, RATE, json_number_value(value));
            row->unit = "IOPS";
        }
    }
}

static int add_run(struct import *import, const json_t *document, struct error *error)
{
    json_t *totals = json_object(), *failures = json_object();
    int status = STATUS_OK;
    FOR_EACH(job, jobs_of(document)) {
        if (!status && !text_is(job, "jobname", "All clients"))
            status = add_job(totals, failures, job, job_index, error);
    }
    if (!status && !json_object_size(totals) && !json_object_size(failures))
        status = FAIL(error, STATUS_USAGE,
                      "field \"jobs\": no job did any I/O; check fio's own messages");
    add_rows(import, totals, failures);
    json_decref(totals);
    json_decref(failures);
    return status;
}

int fio_import(const json_t *documents, struct results *records, struct error *error)
{
    struct import import;
    int status = STATUS_OK;
    import_open(&import, "fio");
    FOR_EACH(document, documents) {
        if (!status && !is_superseded(document, json_array_get(documents, document_index + 1)))
            status = add_run(&import, document, error);
    }
    return import_close(&import, records, status);
}

/* fio --output-format=json. Nothing marks a report as interim, so its figures must tell. */
#include "bench/import/fio/fio.h"

#define CLOCK_SLACK_MS 1000
#define MOST_BURST 10 /* times the mean rate, between two reports */

struct report {
    struct fio_report jobs;
    double time_ms, elapsed_ms;
    bool ramps; /* its counts start again when the ramp ends */
};

static const char *option(const json_t *options, const char *name, const char *other_name)
{
    return or_else(get_text(options, name), get_text(options, other_name));
}

/* Every option makes it another workload, unless it is known to change only the report. */
static void read_options(struct fio_job *job, json_t *options)
{
    static const char *const apart[] = {
        "rw",        "readwrite",       "bs",       "blocksize",   "ioengine",  "iodepth",
        "filename",  "directory",       "name",     "description", "stonewall", "wait_for_previous",
        "new_group", "group_reporting", "randseed", NULL};
    SCOPED(texts) further = {0};
    const char *name;
    json_t *value;

    if (json_object_size(options) == (get_field(options, "stonewall") ? 1 : 0))
        return;
    json_object_foreach(options, name, value) {
        const char *text = or_else(json_string_value(value), "1");
        bool is_default =
            same_text(text, "0")
                ? is_one_of(name, (const char *[]){"direct", "sync", "fsync", "fdatasync", NULL})
                : same_text(name, "numjobs") && same_text(text, "1");
        if (json_is_number(value))
            continue;
        if (strchr(text, '/') && !same_text(name, "bssplit") && !ends_with(name, "_log"))
            job->files = textf("%s %s", or_else(job->files, ""), text);
        else if (!is_one_of(name, apart) && !is_default && !ends_with(name, "_log"))
            PUSH(further, textf("%s=%s", name, text));
    }
    job->options =
        fio_options(option(options, "rw", "readwrite"), option(options, "bs", "blocksize"),
                    get_text(options, "ioengine"), get_text(options, "iodepth"));
    texts_sort(&further);
    if (further.count)
        job->options = with_option(job->options, texts_join(&further, " "));
    job->files = textf("%s %s", or_else(job->files, ""), option(options, "filename", "directory"));
    job->limits = or_else(textf("%s", option(options, "rate", "rate_iops")), NULL);
}

static int read_job(struct report *report, const json_t *from, const json_t *global)
{
    struct fio_job job = {.name = textf("%s", get_text(from, "jobname")),
                          .stage = get_number(from, "groupid"),
                          .error = get_number(from, "error")};

    if (!get_field(from, "read") && !get_field(from, "mixed"))
        return REFUSE(" has no figures");
    for (size_t i = 0; i < FIO_DIRECTIONS; i++) {
        const json_t *direction = get_field(from, fio_directions[i]);
        job.iops[i] = direction ? get_number(direction, "iops") : 0;
        job.milliseconds[i] = fmax(get_number(direction, "runtime"), 0);
        double counted = 1000 * get_number(direction, "total_ios") / job.milliseconds[i];
        if (!(job.iops[i] >= 0 && job.iops[i] < 1e15) ||
            (isfinite(counted) && fabs(job.iops[i] - counted) > counted / 2 + 1))
            return REFUSE(".%s.iops is not a number that agrees with total_ios and runtime",
                          fio_directions[i]);
    }
    json_auto_t *options = json_object();
    json_object_update(options, (json_t *)global);
    json_object_update(options, get_field(from, "job options"));
    read_options(&job, options);
    /* This option opens a group for the report's sake, and waits for nothing. */
    if (report->jobs.count && get_field(options, "new_group") && !get_field(options, "stonewall"))
        job.stage = report->jobs.items[report->jobs.count - 1].stage;
    report->ramps |= get_field(options, "ramp_time") != NULL;
    report->elapsed_ms = fmax(report->elapsed_ms, 1000 * get_number(from, "elapsed"));
    PUSH(report->jobs, job);
    return STATUS_OK;
}

static int read_report(struct report *report, const json_t *document)
{
    report->time_ms = get_field(document, "timestamp_ms")
                          ? get_number(document, "timestamp_ms")
                          : 1000 * get_number(document, "timestamp");
    FOR_EACH_AT(job_index, job,
                get_field(document, get_field(document, "jobs") ? "jobs" : "client_stats")) {
        if (!text_is(job, "jobname", "All clients") &&
            read_job(report, job, get_field(document, "global options")))
            return REFUSE("jobs[%zu]%s; give fio's output unedited", job_index, error_text());
    }
    return STATUS_OK;
}

/* Whether one count of a job can have grown into the other within the time between two reports. */
static bool grows_into(const struct fio_job *early, const struct fio_job *late, size_t i,
                       double gap_ms)
{
    double more_ms = late->milliseconds[i] - early->milliseconds[i];
    double more =
        (late->iops[i] * late->milliseconds[i] - early->iops[i] * early->milliseconds[i]) / 1000;
    double most = 1 + MOST_BURST * fmax(early->iops[i], late->iops[i]) * more_ms / 1000;

    if (more_ms == 0)
        return fabs(more) <= 1;
    return more_ms > 0 && more_ms <= gap_ms + CLOCK_SLACK_MS && fabs(more) <= most;
}

/* --status-interval prints one run again and again. */
static bool continues(const struct report *early, const struct report *late)
{
    double gap_ms = late->time_ms - early->time_ms;
    bool grown = true, is_idle = true;

    if (!(gap_ms >= 0) || early->jobs.count != late->jobs.count)
        return false;
    EACH_AT(job_at, job, early->jobs) {
        const struct fio_job *next = &late->jobs.items[job_at];
        if (!same_text(job.name, next->name) || !same_text(job.options, next->options) ||
            !same_text(job.files, next->files))
            return false;
        for (size_t i = 0; i < FIO_DIRECTIONS; i++) {
            grown &= grows_into(&job, next, i, gap_ms);
            is_idle &= job.iops[i] == 0 && !(job.error > 0);
        }
    }
    /* A run of its own would have needed the time for all that it counts. */
    bool began_earlier = fio_busy_ms(&late->jobs) - fio_busy_ms(&early->jobs) / 2 > gap_ms;
    bool same_start = fabs(late->elapsed_ms - early->elapsed_ms - gap_ms) <= CLOCK_SLACK_MS &&
                      late->elapsed_ms > early->elapsed_ms;
    return is_idle || (grown && (began_earlier || same_start)) || (early->ramps && same_start);
}

int fio_read_json(const struct input *input, struct import *import)
{
    struct report last = {0};

    FOR_EACH_AT(i, document, input->documents) {
        struct report report = {0};

        TRY(read_report(&report, document));
        if (i > 0 && !continues(&last, &report))
            TRY(fio_add_report(import, &last.jobs));
        last = report;
    }
    return fio_add_report(import, &last.jobs);
}

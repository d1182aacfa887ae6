/* fio: operations a second, for each job name and direction. */
#include "bench/import/fio/fio.h"

const char *const fio_directions[] = {"read", "write", "trim", "mixed"};

/* 4k, 4096B and 4.00KiB are one size. A range or a list stays as it is. */
static const char *in_bytes(const char *size)
{
    return strpbrk(size, "-,:") ? size : textf("%.0f", scaled_number(size, 1024));
}

const char *fio_options(const char *pattern, const char *block_size, const char *engine,
                        const char *depth)
{
    return textf("rw=%s bs=%s ioengine=%s iodepth=%s",
                 same_text(pattern, "readwrite") ? "rw" : or_else(pattern, "read"),
                 in_bytes(or_else(block_size, "4096")), or_else(engine, "psync"),
                 or_else(depth, "1"));
}

double fio_busy_ms(const struct fio_report *report)
{
    double sum = 0, longest = 0;

    EACH_AT(job_at, job, *report) {
        if (job_at && job.stage > report->items[job_at - 1].stage) {
            sum += longest;
            longest = 0;
        }
        for (size_t i = 0; i < FIO_DIRECTIONS; i++)
            longest = fmax(longest, job.milliseconds[i]);
    }
    return sum + longest;
}

static void add_run(struct import *import, const struct fio_job *job)
{
    if (job->error > 0)
        import_skip_run(import_row(import, "fio", job->name, NULL), ROW_FAILED,
                        textf("fio reported error %.0f", job->error));
    for (size_t i = 0; i < FIO_DIRECTIONS && !(job->error > 0); i++) {
        if (!(job->iops[i] > 0))
            continue;
        const char *name = textf("%s/%s", job->name, fio_directions[i]), *options = job->options;
        if (job->clones > 1)
            options = with_option(options, textf("numjobs=%.0f", job->clones));
        options = import_private_option(name, options, (struct property){"files", job->files});
        struct row *row = import_row(import, "fio", name, options);
        if (job->limits)
            row->note = "its rate was limited by a job option";
        import_add_run(row, RATE, job->iops[i]);
        row->unit = "IOPS";
    }
}

/* Jobs of one name that ran together (numjobs, or several clients) are one workload. */
int fio_add_report(struct import *import, struct fio_report *report)
{
    LIST(struct fio_job *) totals = {0};
    SCOPED(index) by_name = {0};
    bool any = false;

    for (size_t at = 0; at < report->count; at++) {
        struct fio_job *job = &report->items[at];
        struct fio_job **total = (struct fio_job **)index_slot(
            &by_name, textf("%.0f %s %s", job->stage, job->name, or_else(job->options, "")));
        for (size_t i = 0; i < FIO_DIRECTIONS; i++) {
            any |= job->iops[i] > 0 || job->error > 0;
            if (*total)
                (*total)->iops[i] += job->iops[i];
        }
        if (*total) {
            (*total)->clones += job->clones;
        } else {
            *total = job;
            PUSH(totals, job);
        }
        if (job->error > 0)
            (*total)->error = job->error;
    }
    EACH(total, totals) {
        add_run(import, total);
    }
    report->count = 0;
    TRY(check_row_limit(import->result->rows.count));
    return any ? STATUS_OK : REFUSE("no job did any I/O; check fio's own messages");
}

/* fio's default output. Within one start of fio, only the last report is final. */
#include "bench/import/fio/fio.h"

#define JOB_MARK ": (groupid="
#define PRINTED_PRECISION 0.02

/* A report counts its bytes by direction, or with --unified_rw_reporting as mixed, or both ways. */
struct byte_counts {
    double of_jobs, by_status;
};

/* What a line before the start says of the jobs of one name and group. */
struct stated {
    const char *name, *line, *options;
    double jobs; /* that it stands for */
};

struct reader {
    struct documents documents;
    struct import *import;
    LIST(struct stated) stated;
    struct fio_report report, earlier; /* the present report may continue the earlier one */
    double pid, earlier_pid;           /* of their first jobs */
    struct byte_counts plain, mixed;
    bool has_head, has_totals;
};

bool is_fio_text(const char *text)
{
    return strstr(text, JOB_MARK) || strstr(text, ": (g=0): rw=");
}

static const char *value_of(const char *line, const char *key, const char *ends)
{
    const char *at = strstr(line, key);

    return at ? textf("%.*s", (int)strcspn(at + strlen(key), ends), at + strlen(key)) : "";
}

static double number_of(const char *line, const char *key)
{
    return strtod(value_of(line, key, ",:)"), NULL);
}

static double bytes_in(const char *size)
{
    return scaled_number(size, strchr(size, 'i') ? 1024 : 1000);
}

/* The block sizes of the directions that the pattern has, as --bs takes them. */
static const char *block_sizes_in(const char *line, const char *pattern)
{
    const struct {
        const char *key;
        bool is_used;
    } directions[] = {{"(R) ", strstr(pattern, "read") || ends_with(pattern, "rw")},
                      {"(W) ", strstr(pattern, "write") || ends_with(pattern, "rw")},
                      {"(T) ", strstr(pattern, "trim") != NULL}};
    SCOPED(texts) ranges = {0};

    for (size_t i = 0; i < COUNT(directions); i++)
        if (directions[i].is_used)
            texts_add_once(&ranges, value_of(line, directions[i].key, ","));
    const char *all = texts_join(&ranges, ",");
    const char *least = textf("%.*s", (int)strcspn(all, "-"), all);
    return same_text(all, textf("%s-%s", least, least)) ? least : all;
}

static const char *options_in(const char *line)
{
    const char *pattern = value_of(line, "rw=", ","), *depth = value_of(line, "iodepth=", " ");

    if (!depth[0])
        return NULL;
    return fio_options(pattern, block_sizes_in(line, pattern), value_of(line, "ioengine=", ","),
                       depth);
}

static int read_head(void *self, char *line)
{
    struct reader *reader = self;
    const char *mark = strstr(line, ": (g=");

    if (match_prefix(line, "fio-2.") || match_prefix(line, "fio-1."))
        return REFUSE("the text of %.20s is not read; use: fio --output-format=json", line);
    if (!reader->has_head)
        reader->stated.count = 0;
    reader->has_head = true;
    if (mark)
        PUSH(reader->stated,
             ((struct stated){textf("%.0f %.*s", number_of(mark, "(g="), (int)(mark - line), line),
                              textf("%s", mark), options_in(mark), 1}));
    return check_row_limit(reader->stated.count);
}

/* The rest of a wrapped line of options, or the dots that stand for a job's clones. */
static int read_more_options(void *self, char *line)
{
    struct reader *reader = self;

    if (reader->documents.stage != HEAD || !reader->stated.count)
        return STATUS_OK;
    struct stated *last = &reader->stated.items[reader->stated.count - 1];
    if (same_text(line, "..."))
        last->jobs = INFINITY;
    else if (!last->options)
        last->line = textf("%.300s %s", last->line, line);
    last->options = options_in(last->line);
    return STATUS_OK;
}

static int read_job(void *self, char *line)
{
    struct reader *reader = self;
    struct fio_job job = {.name = textf("%.*s", (int)(strstr(line, JOB_MARK) - line), line),
                          .stage = number_of(line, "groupid="),
                          .error = number_of(line, "err="),
                          .clones = number_of(line, "jobs=")};
    const char *name = textf("%.0f %s", job.stage, job.name);
    double jobs_left = 0;
    bool is_ambiguous = false;

    if (!reader->report.count)
        reader->pid = number_of(line, " pid=");
    if (!reader->has_head && reader->pid != reader->earlier_pid)
        reader->stated.count = 0;
    EACH(stated, reader->stated) {
        if (!same_text(stated.name, name))
            continue;
        is_ambiguous |= job.options && !same_text(job.options, stated.options);
        job.options = stated.options;
        jobs_left += stated.jobs;
    }
    EACH(other, reader->report) {
        if (same_text(other.name, job.name) && other.stage == job.stage)
            jobs_left--;
    }
    if (job.options && (is_ambiguous || jobs_left < 1))
        return REFUSE(
            "jobs of one name ran together with different options or unstated ones, and the text "
            "does not say which is which; name them apart, or use: fio --output-format=json");
    PUSH(reader->report, job);
    TRY(check_row_limit(reader->report.count));
    return documents_add_figure(self, textf("%s %s", job.name, or_else(job.options, "")));
}

/* The rate is printed to three digits. The count of operations gives it exactly, as JSON has it. */
static void read_issued(struct fio_job *job, const char *totals)
{
    double counts[FIO_DIRECTIONS] = {0};

    for (size_t i = 0; i < FIO_MIXED && totals; i++) {
        counts[i] = strtod(totals, NULL);
        counts[FIO_MIXED] += counts[i];
        totals = match_prefix(totals, "#,");
    }
    for (size_t i = 0; i < FIO_DIRECTIONS; i++) {
        double exact = 1000 * counts[i] / job->milliseconds[i];
        if (job->milliseconds[i] > 0 && job->iops[i] > 0 &&
            fabs(exact - job->iops[i]) <= PRINTED_PRECISION / 2 * exact + 1)
            job->iops[i] = exact;
    }
}

static int read_figures(void *self, char *line)
{
    struct reader *reader = self;
    size_t direction = 0;

    if (!reader->report.count)
        return REFUSE(
            "these figures follow no job's first line, so the start is cut; copy it again");
    struct fio_job *job = &reader->report.items[reader->report.count - 1];
    if (starts_with(line, "issued")) {
        read_issued(job, value_of(line, "total=", " "));
        return STATUS_OK;
    }
    while (direction < FIO_DIRECTIONS &&
           !match_prefix(match_prefix(line, fio_directions[direction]), ": IOPS=#"))
        direction++;
    const char *time = or_else(strrchr(line, '/'), line);
    const char *size = memrchr(line, '(', (size_t)(time - line));
    double iops = scaled_number(value_of(line, "IOPS=", ","), 1000);
    if (direction == FIO_DIRECTIONS || job->milliseconds[direction] > 0 || !size ||
        !strstr(line, ", BW=") || !match_prefix(time, "/#msec)") || !(iops < 1e15))
        return REFUSE("it is cut, wrapped or edited; give fio's output as it was written");
    job->iops[direction] = iops;
    job->milliseconds[direction] = strtod(time + 1, NULL);
    struct byte_counts *bytes = direction == FIO_MIXED ? &reader->mixed : &reader->plain;
    bytes->of_jobs += bytes_in(size + 1);
    return STATUS_OK;
}

static int read_totals(void *self, char *line)
{
    struct reader *reader = self;
    struct byte_counts *bytes = starts_with(line, "MIXED") ? &reader->mixed : &reader->plain;

    reader->has_totals = true;
    bytes->by_status += bytes_in(value_of(line, "io=", " ,"));
    return STATUS_OK;
}

static int end_report(void *self)
{
    struct reader *reader = self;
    bool continues =
        !reader->has_head && reader->earlier.count && reader->pid == reader->earlier_pid;
    struct byte_counts bytes = reader->plain.by_status > 0 ? reader->plain : reader->mixed;
    bool adds_up = fabs(bytes.of_jobs / bytes.by_status - 1) <= PRINTED_PRECISION;

    if (!reader->report.count || (!reader->has_head && !reader->has_totals) ||
        (bytes.by_status > 0 && !adds_up))
        return REFUSE("the jobs of this report do not add up to its 'Run status', so lines are cut "
                      "or repeated; copy it again");
    if (continues && !(fio_busy_ms(&reader->report) > fio_busy_ms(&reader->earlier)))
        return REFUSE("this report has the process id of the one before and no longer a run time, "
                      "so it may be another run; give each with fio's opening lines");
    if (!continues && reader->earlier.count)
        TRY(fio_add_report(reader->import, &reader->earlier));
    reader->earlier = reader->report;
    reader->earlier_pid = reader->pid;
    reader->report = (struct fio_report){0};
    reader->plain = reader->mixed = (struct byte_counts){0};
    reader->has_head = reader->has_totals = false;
    return STATUS_OK;
}

static const struct line_rule rules[] = {
    {BODY, ".*: \\(groupid=", read_job},
    {BODY, ".*IOPS=|issued rwt.*total=", read_figures},
    {HEAD, ".*: \\(g=[0-9]+\\): ", read_head},
    {START, "fio-[0-9]|Starting [0-9]+ ", read_head},
    {SUMMARY, "Run status group", NULL},
    {SUMMARY, "(READ|WRITE|TRIM|MIXED):|(.* )?io=[0-9.]+[kKMGTP]?i?B", read_totals},
    {ANYWHERE, "Disk stats|Jobs: |note: |.*(ios|run|in_queue|util)=", NULL},
    /* Latencies, notices and the ends of wrapped lines. The totals show if a job was lost. */
    {INSIDE, "[^A-Z]|.*[=:]", read_more_options},
    {0},
};

int fio_read_text(const struct input *input, struct import *import)
{
    static const struct grammar grammar = {"fio", rules, SUMMARY, "its 'Run status'",
                                           .end = end_report};
    struct reader reader = {.import = import};
    TRY(documents_read(&reader.documents, &grammar, input->text));
    return fio_add_report(import, &reader.earlier);
}

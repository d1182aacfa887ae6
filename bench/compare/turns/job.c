/* A job as text: fields that each begin with a letter and end in a NUL, in hexadecimal. */
#include "bench/compare/turns/sides.h"

static void write_field(FILE *out, char letter, const char *text)
{
    fprintf(out, "%02x", letter);
    for (size_t i = 0; i <= strlen(text); i++)
        fprintf(out, "%02x", (unsigned char)text[i]);
}

static void write_fields(FILE *out, char letter, const struct texts *texts)
{
    EACH(text, *texts) {
        write_field(out, letter, text);
    }
}

const char *job_encode(const struct side_job *job)
{
    struct writer writer;

    writer_open(&writer);
    FILE *out = writer.out;

    write_field(out, 'n',
                textf("%lu %f %f %d %d %d %d %lu", job->runs, job->seconds, job->time_limit,
                      job->cpu, job->control, job->by_cpu_time, job->work.ignores_failure,
                      job->work.input_size));
    write_fields(out, 'c', &job->work.command);
    write_fields(out, 'p', &job->work.prepare);
    write_fields(out, 'x', &job->exits);
    write_fields(out, 'e', &job->environment);
    write_field(out, 'f', or_else(job->folder, ""));
    write_field(out, 'b', or_else(job->boot_options, ""));
    return writer_close(&writer);
}

static void read_numbers(char *text, struct side_job *job)
{
    job->runs = strtoul(text, &text, 10);
    job->seconds = strtod(text, &text);
    job->time_limit = strtod(text, &text);
    job->cpu = (int)strtol(text, &text, 10);
    job->control = (enum control)(strtoul(text, &text, 10) % CONTROLS);
    job->by_cpu_time = strtol(text, &text, 10);
    job->work.ignores_failure = strtol(text, &text, 10);
    job->work.input_size = strtoul(text, &text, 10);
}

int job_decode(const char *text, struct side_job *job)
{
    size_t size = strlen(text) / 2;
    SCOPED_POINTER(char) bytes = allocate(size + 2, 1);

    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
    for (char *field = bytes; field < bytes + size; field += strlen(field) + 1) {
        const char *value = textf("%s", field + 1);
        switch (field[0]) {
        case 'n':
            read_numbers(field + 1, job);
            break;
        case 'c':
            PUSH(job->work.command, value);
            break;
        case 'p':
            PUSH(job->work.prepare, value);
            break;
        case 'x':
            PUSH(job->exits, value);
            break;
        case 'e':
            PUSH(job->environment, value);
            break;
        case 'f':
            job->folder = or_else(value, NULL);
            break;
        case 'b':
            job->boot_options = value;
            break;
        default:
            return REFUSE("the copies of exitbench differ; use the same one");
        }
    }
    if (!job->runs)
        return REFUSE("--turn is for the program's own use; leave it out");
    return STATUS_OK;
}

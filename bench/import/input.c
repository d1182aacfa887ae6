/* From a file's bytes to JSON or text. */
#include "bench/import/readers.h"
#include "lib/base/decode.h"

struct known_format {
    const char *mark, *advice;
};

#define UNPACK "a program or a compressed file; unpack it, and give the text or JSON"
#define REPORT "a report for people and not the record; give the JSON file that --save writes"
#define PERF_KVM                                                                                   \
    "the output of perf kvm stat, which says neither how long it recorded nor which exits "        \
    "reached userspace; divide its total by the duration and give estimate --total-rate, or "      \
    "use: " PERF_STAT
#define PERF_STAT "perf stat -a -e kvm:kvm_userspace_exit sleep 10"

static const struct known_format binary[] = {
    {"\177ELF", UNPACK},
    {"\037\213", UNPACK},
    {"PK\003\004", UNPACK},
    {"\3757zXZ", UNPACK},
    {"\050\265\057\375", UNPACK},
    {"PERFILE2", "perf's binary recording; count the exits instead: " PERF_STAT},
};

static const struct known_format unread[] = {
    {"VM-EXIT", PERF_KVM},
    {"Analyze events for", PERF_KVM},
    {"Sample%", PERF_KVM},
    {"Samples%", PERF_KVM},
    {"kvm_userspace_exit: reason", "a trace of single exits; count them instead: " PERF_STAT},
    {"/debug/kvm/",
     "a listing of KVM's debugfs counters, which has no times; use the watch command"},
    {";fio-", "fio's terse output; use: fio --output-format=json"},
    {"Client connecting to", "the output of iperf 2; use: iperf3 --json"},
    {"MIGRATED TCP", "netperf's output; use: iperf3 --json"},
    {"MIGRATED UDP", "netperf's output; use: iperf3 --json"},
    {"exitbench: ", REPORT},
    {"Added to each ", REPORT},
    {" cycles (", REPORT},
    {"Each exit's round trip", REPORT},
    {"counts_mitigation_runs", REPORT},
};

int refuse_unread_format(const char *text)
{
    for (size_t i = 0; i < COUNT(unread); i++)
        if (strstr(text, unread[i].mark))
            return REFUSE("it is %s", unread[i].advice);
    return STATUS_OK;
}

/* JSON that does not parse as it stands may have been pasted from a terminal or a mail. */
static int read_pasted_json(struct input *input, const struct bytes *bytes)
{
    SCOPED(bytes) copy = {duplicate(bytes->data, bytes->size), bytes->size};

    mail_decode(&copy);
    text_unquote((char *)copy.data);
    json_array_clear(input->documents);
    return json_documents((char *)copy.data, input->documents);
}

int input_open(struct input *input, struct bytes *bytes)
{
    *input = (struct input){json_array(), NULL};
    for (size_t i = 0; i < COUNT(binary); i++)
        if (starts_with((char *)bytes->data, binary[i].mark))
            return REFUSE("byte 0: it is %s", binary[i].advice);
    text_decode(bytes);
    input->text = (char *)bytes->data;
    bool has_quoting = input->text[0] == '>' || strstr(input->text, "\n>");
    if (!has_quoting && !json_documents(input->text, input->documents) &&
        json_array_size(input->documents))
        return STATUS_OK;
    text_tidy(bytes);
    int status = strchr(input->text, '{') ? read_pasted_json(input, bytes) : STATUS_OK;
    mail_decode(bytes);
    input->text = (char *)bytes->data;
    /* Firmware prints all sorts of things, so a log may hold what looks like JSON. */
    if (!status || !is_serial_log(input->text) || strstr(input->text, "\"exitbench\""))
        return status;
    json_array_clear(input->documents);
    return STATUS_OK;
}

int input_read(const char *path, struct bytes *bytes)
{
    return file_read(same_text(path, "-") ? "/dev/stdin" : path, INPUT_LIMIT_MIB, bytes);
}

const char *rates_source(const struct input *input)
{
    static name_list perf = {"Performance counter stats",
                             "kvm:kvm_",
                             "counts unit events",
                             ",,kvm_",
                             ";;kvm_",
                             "duration_time",
                             NULL};
    static name_list kvm_stat = {"kvm_exit", "kvm_userspace_exit", "halt_exits", NULL};
    const json_t *first = json_array_get(input->documents, 0);

    if (get_field(first, "utc_timestamp_ms"))
        return "Firecracker";
    if (first)
        return get_field(first, "counter-value") ? "perf stat" : NULL;
    if (strstr(input->text, "Domain: '"))
        return "virsh domstats";
    if (contains_any(input->text, perf))
        return "perf stat";
    return contains_any(input->text, kvm_stat) ? "kvm_stat" : NULL;
}

/* The messages of the QEMU Machine Protocol that a watch meets. */
#include "bench/explain/rates/rates.h"

static struct vcpu_counts counts_of(const json_t *vcpu, const char *id)
{
    struct vcpu_counts found = {textf("%s", id), {NAN, NAN, NAN}};

    FOR_EACH(statistic, get_field(vcpu, "stats")) {
        for (enum vm_counter counter = 0; counter < VM_COUNTERS; counter++)
            if (text_is(statistic, "name", VM_COUNTER_NAMES[counter]) &&
                get_number(statistic, "value") >= 0)
                found.counts[counter] = get_number(statistic, "value");
    }
    return found;
}

struct qmp_message qmp_parse(const char *line, struct vcpu_list *vcpus)
{
    json_t *object = json_loads(line, 0, NULL);
    struct qmp_message message = {.kind = QMP_FOREIGN,
                                  .problem = textf("%.200s", get_text(object, "error.desc"))};

    if (get_field(object, "QMP"))
        message.kind = QMP_GREETING;
    else if (get_field(object, "event"))
        message.kind = QMP_EVENT;
    else if (get_field(object, "error"))
        message.kind = QMP_ERROR;
    else if (get_field(object, "return"))
        message.kind = QMP_ANSWER;
    FOR_EACH_AT(vcpu_index, vcpu, get_field(object, "return")) {
        /* Without a name, a place in the list is the same vCPU only while the list is as long. */
        const char *place =
            textf("%zu of %zu", vcpu_index, json_array_size(get_field(object, "return")));
        struct vcpu_counts counts = counts_of(vcpu, or_else(get_text(vcpu, "qom-path"), place));
        if (isfinite(counts.counts[COUNT_RETURNS]))
            PUSH(*vcpus, counts);
    }
    json_decref(object);
    return message;
}

/* The messages of the QEMU Machine Protocol that a watch meets. */
#include "bench/import/rates/rates.h"

struct qmp_message qmp_parse(const char *line)
{
    json_t *object = json_loads(line, 0, NULL);
    struct qmp_message message = {.kind = QMP_FOREIGN,
                                  .problem = intern("%.200s", get_text(object, "error.desc"))};

    if (get_field(object, "QMP"))
        message.kind = QMP_GREETING;
    else if (get_field(object, "event"))
        message.kind = QMP_EVENT;
    else if (get_field(object, "error"))
        message.kind = QMP_ERROR;
    else if (get_field(object, "return"))
        message.kind = QMP_ANSWER;
    FOR_EACH(vcpu, get_field(object, "return")) {
        FOR_EACH(statistic, get_field(vcpu, "stats")) {
            const json_t *value = get_field(statistic, "value");
            if (text_is(statistic, "name", "fpu_reload") && json_is_integer(value)) {
                message.vcpus++;
                message.returns += (uint64_t)json_integer_value(value);
            }
        }
    }
    json_decref(object);
    return message;
}

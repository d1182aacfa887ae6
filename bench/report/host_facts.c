/* The few lines of host state that head every report, and the long form behind them. */
#include <math.h>

#include "bench/report/view.h"
#include "host-vmm/base/text.h"

/* Adds label and the field's text to the line, if the field is known. */
static void mention(char line[512], const char *label, const json_t *object, const char *path)
{
    char buffer[CELL_SIZE];
    const char *text = cell_text(object, &(struct column)TEXT(path, ""), buffer);
    if (text[0] && !text_is(object, path, "unknown"))
        text_append(line, 512, ", ", "%s%s", label, text);
}

static void flush(struct document *document, const char *label, char *line)
{
    if (line[0])
        SET_TEXT(document->facts, label, "%s", line);
    line[0] = '\0';
}

static void add_details(struct document *document, const json_t *host)
{
    const char *key, *name;
    json_t *value, *item;
    json_object_foreach((json_t *)host, key, value) {
        char buffer[CELL_SIZE], list[512] = "";
        json_object_foreach(value, name, item) {
            SET_TEXT(document->details, name, "%s", as_text(item));
        }
        FOR_EACH(element, value) {
            APPEND(list, " ", "%s", as_text(element));
        }
        const char *text = list[0] ? list : cell_text(host, &(struct column)TEXT(key, ""), buffer);
        if (text[0])
            SET_TEXT(document->details, key, "%s", text);
    }
}

static void add_barrier_fact(struct document *document, const json_t *check)
{
    const char *finding = "the check for one is inconclusive";

    if (!check)
        return;
    if (text_is(check, "effect", "shown"))
        finding = "a real exit flushes the indirect predictor";
    if (text_is(check, "effect", "absent"))
        finding = "a real exit does not flush the indirect predictor";
    SET_TEXT(document->facts, "Barrier", "the kernel reports %s; %s",
             or_else(get_text(check, "reported"), "none"), finding);
}

void add_host_facts(struct document *document)
{
    const json_t *record = document->record, *host = get_field(record, "host");
    char line[512] = "";
    mention(line, "", host, "cpu");
    if (get_field(host, "family"))
        APPEND(line, " ", "(family %.0f, model %.0f)", get_number(host, "family"),
               get_number(host, "model"));
    mention(line, "microcode ", host, "microcode");
    FOR_EACH(number, get_field(record, "cpus")) {
        APPEND(line, number_index ? "," : ", CPUs ", "%.0f", json_number_value(number));
    }
    if (!get_field(record, "cpus"))
        mention(line, "CPU ", host, "cpu_number");
    mention(line, "", host, "core_type");
    if (text_is(host, "smt", "notsupported") || text_is(host, "smt", "notimplemented"))
        APPEND(line, ", ", "%s", get_flag(host, "nested") ? "SMT hidden or absent" : "no SMT");
    else
        mention(line, "SMT ", host, "smt");
    flush(document, "CPU", line);

    if (get_number(host, "tsc_hz") > 0)
        APPEND(line, "", "TSC %.0f MHz", get_number(host, "tsc_hz") / 1e6);
    mention(line, "step ", host, "tsc_step");
    if (get_number(host, "core_hz") > 0)
        APPEND(line, ", ", "core %.0f MHz", get_number(host, "core_hz") / 1e6);
    mention(line, "governor ", host, "governor");
    mention(line, "turbo ", host, "turbo");
    flush(document, "Clock", line);

    mention(line, "", host, "kernel");
    mention(line, "", host, "boot_options");
    flush(document, "Kernel", line);

    mention(line, "", host, "backend");
    if (text_is(host, "backend", "emulated") && !get_field(host, "kvm_unavailable"))
        mention(line, "", host, "kvm_module");
    if (get_flag(host, "nested"))
        APPEND(line, ", ", "%s", get_field(host, "kvm_unavailable") ? "in a VM" : "nested");
    mention(line, "guest Linux ", record, "guest.kernel");
    mention(line, "SPEC_CTRL guest ", record, "guest.spec_ctrl");
    mention(line, get_field(record, "guest.spec_ctrl") ? "host " : "SPEC_CTRL ", host, "spec_ctrl");
    if (text_is(host, "spec_ctrl_source", "inferred"))
        APPEND(line, " ", "(inferred)");
    flush(document, "Back end", line);

    mention(line, "", host, "vulnerabilities.vmscape");
    if (!line[0] && json_object_size(get_field(host, "vulnerabilities")))
        APPEND(line, "", "unknown: this kernel does not report it");
    flush(document, "VMSCAPE", line);
    add_barrier_fact(document, get_field(record, "kernel_barrier"));
    add_details(document, host);
}

/* The host in one line, and in the few that head a verbose report. */
#include "bench/report/view.h"

/* Adds label and text to the fact, which is the last one or a new one, if the text is known. */
static void mention(struct document *document, const char *fact, const char *label,
                    const char *text)
{
    struct properties *facts = &document->facts;

    if (!text || !text[0] || same_text(text, "unknown"))
        return;
    if (!property_find(facts, fact))
        ADD_FACT(document, fact, "%s%s", label, text);
    else
        facts->items[facts->count - 1].value =
            textf("%s, %s%s", property_find(facts, fact), label, text);
}

static const char *known(const char *format, double number)
{
    return isnan(number) ? NULL : textf(format, number);
}

static void add_cpu(struct document *document, const struct host_record *host,
                    const struct series *cpus)
{
    const char *name = same_text(host->cpu, "unknown") ? "" : or_else(host->cpu, "");
    SCOPED(texts) numbers = {0};

    if (isfinite(host->family))
        name = textf("%s%s(family %.0f, model %s)", name, name[0] ? " " : "", host->family,
                     or_else(known("%.0f", host->model), "?"));
    mention(document, "CPU", "", name);
    mention(document, "CPU", "microcode ", host->microcode);
    EACH(number, *cpus) {
        PUSH(numbers, textf("%.0f", number));
    }
    mention(document, "CPU", "CPUs ", texts_join(&numbers, ","));
    mention(document, "CPU", "CPU ",
            cpus->count ? NULL : known("%.0f", as_number(host->cpu_number)));
    mention(document, "CPU", "", host->core_type);
    if (same_text(host->smt, "notsupported") || same_text(host->smt, "notimplemented"))
        mention(document, "CPU", "", host->nested == FLAG_YES ? "SMT hidden or absent" : "no SMT");
    else
        mention(document, "CPU", "SMT ", host->smt);
}

static void add_back_end(struct document *document, const struct host_record *host,
                         const struct guest_record *guest)
{
    bool is_inferred = host->spec_ctrl && same_text(host->spec_ctrl_source, "inferred");

    mention(document, "Back end", "", host->backend);
    if (same_text(host->backend, "emulated") && !host->kvm_unavailable)
        mention(document, "Back end", "", host->kvm_module);
    if (host->nested == FLAG_YES)
        mention(document, "Back end", "", host->kvm_unavailable ? "in a VM" : "nested");
    mention(document, "Back end", "guest Linux ", guest->kernel);
    mention(document, "Back end", "SPEC_CTRL guest ", guest->spec_ctrl);
    mention(document, "Back end", guest->spec_ctrl ? "host " : "SPEC_CTRL ",
            is_inferred ? textf("%s (inferred)", host->spec_ctrl) : host->spec_ctrl);
}

const char *cpu_in_brief(const struct host_record *host)
{
    static name_list fillers = {"CPU", "Processor", "unknown", "", NULL};
    const char *name = or_else(host->cpu, "");
    SCOPED_POINTER(char) copy = duplicate(name, strcspn(name, "@"));
    SCOPED(texts) words = {0};

    for (char *rest = copy; rest;) {
        char *word = strsep(&rest, " ");
        word[strcspn(word, "(")] = '\0';
        if (!is_one_of(word, fillers))
            PUSH(words, word);
    }
    name = texts_join(&words, " ");
    /* A hypervisor may give a name that says nothing of the model. */
    if (!strpbrk(name, "0123456789") && isfinite(host->family))
        return textf("%s%s(family %.0f, model %s)", name, name[0] ? " " : "", host->family,
                     or_else(known("%.0f", host->model), "?"));
    return name;
}

static const char *host_line_of(const struct result *result)
{
    const struct host_record *host = &result->host;
    const char *options = or_else(host->boot_options, ""), *vmscape = strstr(options, "vmscape=");
    const struct property parts[] = {
        {"", result->label},
        {"", cpu_in_brief(host)},
        {"", host->core_type},
        {"microcode ", host->microcode},
        {"Linux ", host->kernel},
        {"", strstr(options, "mitigations=off") ? "mitigations=off" : NULL},
        {"", vmscape ? textf("%.*s", (int)strcspn(vmscape, " "), vmscape) : NULL}};
    SCOPED(texts) known_parts = {0};

    for (size_t i = 0; i < COUNT(parts); i++)
        if (!same_text(or_else(parts[i].value, "unknown"), "unknown"))
            PUSH(known_parts, textf("%s%s", parts[i].name, parts[i].value));
    return or_else(texts_join(&known_parts, ", "), NULL);
}

void add_host_facts(struct document *document)
{
    static const char *const findings[] = {
        [EFFECT_INCONCLUSIVE] = "the check for one is inconclusive",
        [EFFECT_ABSENT] = "a real exit does not flush the indirect predictor",
        [EFFECT_SHOWN] = "a real exit flushes the indirect predictor"};
    const struct result *result = document->result;
    const struct host_record *host = &result->host;
    document->host = host_line_of(result);

    mention(document, "Label", "", result->label);
    add_cpu(document, host, &result->cpus);
    mention(document, "Clock", "TSC ",
            host->tsc_hz > 0 ? known("%.0f MHz", host->tsc_hz / 1e6) : NULL);
    mention(document, "Clock", "step ", known("%.0f", host->tsc_step));
    mention(document, "Clock", "core ", known("%.0f MHz", host->core_hz / 1e6));
    mention(document, "Clock", "governor ", host->governor);
    mention(document, "Clock", "turbo ", host->turbo);
    mention(document, "Kernel", "", host->kernel);
    mention(document, "Kernel", "", host->boot_options);
    add_back_end(document, host, &result->guest);
    if (host->vulnerabilities.count)
        mention(document, "VMSCAPE", "",
                or_else(property_find(&host->vulnerabilities, "vmscape"),
                        "unknown: this kernel does not report it"));
    if (result->kernel_barrier.effect)
        ADD_FACT(document, "Barrier", "the kernel reports %s; %s",
                 or_else(result->kernel_barrier.reported, "none"),
                 findings[result->kernel_barrier.effect]);
}

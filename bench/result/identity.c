/* The table of what makes hosts alike, and the identity of a run. */
#include "bench/result/identity.h"

#include <sha2.h>

#define TSC_TOLERANCE 0.005
enum { DIGEST_DIGITS = 16 };

SCHEMA(host_key_schema, struct host_key, FIELD(TEXT, cpu), FIELD(TEXT, microcode),
       FIELD(TEXT, kernel), FIELD(TEXT, backend), FIELD(TEXT, core_type), FIELD(TEXT, vmscape),
       FIELD(TEXT, spec_ctrl), FIELD(KIND, kind), FIELD(TEXT, source), FIELD(INTEGER, family),
       FIELD(INTEGER, model), FIELD(FLAG, nested), FIELD(TEXT, smt), FIELD(TEXT, boot_options),
       FIELD(TEXT, mitigations), FIELD(TEXT, guest_kernel));

SCHEMA(host_group_schema, struct host_group, FIELDS_OF(key, host_key_schema),
       FIELD(INTEGER, tsc_hz), FIELD_AS("group", INTEGER, number, ""), FIELD(INTEGER, results),
       FIELD(PROPERTIES, vulnerabilities), FIELD(FLAG, bhi_ctrl), FIELD(TEXT, file));

/* Each field of a host key, in the order of a title. */
static const struct host_field {
    const char *name, *label;
    enum likeness level;
    bool in_every_title;
} host_fields[] = {
    {"cpu", "", SAME_CPU, true},
    {"family", "family ", SAME_CPU, false},
    {"model", "model ", SAME_CPU, false},
    {"core_type", "", SAME_CPU, true},
    {"microcode", "microcode ", SAME_SETUP, true},
    {"kernel", "kernel ", SAME_SETUP, true},
    {"boot_options", "", SAME_SETUP, true},
    {"backend", "back end ", SAME_SETUP, true},
    {"nested", "nested: ", SAME_SETUP, false},
    {"smt", "SMT ", SAME_SETUP, false},
    {"vmscape", "VMSCAPE ", SAME_SETUP, true},
    {"mitigations", "vulnerability states ", SAME_SETUP, false},
    {"spec_ctrl", "guest SPEC_CTRL ", SAME_SETUP, true},
    {"guest_kernel", "guest kernel ", SAME_SETUP, false},
    {"source", "from ", SAME_SETUP, true},
    {"kind", "", SAME_SETUP, true},
    {0},
};

const char *short_digest(const char *text)
{
    char digest[SHA256_DIGEST_STRING_LENGTH];
    return textf("%.*s", DIGEST_DIGITS, SHA256Data((const uint8_t *)text, strlen(text), digest));
}

static const char *as_one_text(const struct properties *properties)
{
    SCOPED(texts) lines = {0};
    EACH(property, *properties) {
        PUSH(lines, textf("%s=%s", property.name, property.value));
    }
    texts_sort(&lines);
    return texts_join(&lines, "\n");
}

struct host_key host_key_of(const struct result *result)
{
    const struct host_record *host = &result->host;
    const struct properties *states = &host->vulnerabilities;
    return (struct host_key){
        .kind = result->kind,
        .source = result->source,
        .cpu = host->cpu,
        .core_type = or_else(host->core_type, NULL),
        .microcode = host->microcode,
        .kernel = host->kernel,
        .backend = host->backend,
        .smt = host->smt,
        /* Cloud CPUs of different generations can share one brand string. */
        .family = host->family,
        .model = host->model,
        .nested = host->nested,
        .boot_options = or_else(host->boot_options, NULL),
        .vmscape = property_find(states, "vmscape"),
        .mitigations = states->count ? short_digest(as_one_text(states)) : NULL,
        .spec_ctrl =
            result->kind == &standalone_kind ? result->host.spec_ctrl : result->guest.spec_ctrl,
        .guest_kernel = result->guest.kernel,
    };
}

const char *host_key_text(const struct host_key *key, enum likeness level)
{
    SCOPED(texts) values = {0};

    for (const struct host_field *field = host_fields; field->name; field++)
        if (field->level <= level)
            PUSH(values, or_else(schema_get(&host_key_schema, key, field->name), ""));
    return texts_join(&values, "\n");
}

struct texts hosts_differ_in(const struct host_groups *groups)
{
    struct texts names = {0};

    for (const struct host_field *field = host_fields; field->name; field++) {
        const struct host_key *first = NULL;
        EACH(group, *groups) {
            /* Another tool's output says nothing of its host. */
            if (group->key.source)
                continue;
            first = first ? first : &group->key;
            if (!same_text(schema_get(&host_key_schema, &group->key, field->name),
                           schema_get(&host_key_schema, first, field->name)))
                texts_add_once(&names, field->name);
        }
    }
    return names;
}

const char *host_in_words(const struct host_key *key, enum likeness level, const struct texts *also)
{
    SCOPED(texts) parts = {0};

    for (const struct host_field *field = host_fields; field->name; field++) {
        const char *value = schema_get(&host_key_schema, key, field->name);
        bool is_wanted = field->in_every_title || !also || texts_have(also, field->name);
        bool is_usual_kind = same_text(field->name, "kind") && key->kind == &measure_kind;
        if (value && is_wanted && field->level <= level && !is_usual_kind)
            PUSH(parts, textf("%s%s", field->label, value));
    }
    return or_else(texts_join(&parts, ", "), "an unknown CPU");
}

bool same_cpu_model(const struct host_key *a, const struct host_key *b)
{
    if (isnan(a->family) || isnan(b->family))
        return same_text(a->cpu, b->cpu);
    return a->family == b->family && a->model == b->model;
}

bool tsc_rates_differ(double a, double b)
{
    return fabs(a - b) > TSC_TOLERANCE * fmin(a, b);
}

static void digest_text(SHA2_CTX *context, const char *text)
{
    text = or_else(text, "");
    SHA256Update(context, (const uint8_t *)text, strlen(text) + 1);
}

/* To the seven digits that a figure keeps through being saved and read again. */
static void digest_number(SHA2_CTX *context, double number)
{
    char digits[32];
    if (isnan(number))
        return;
    strfromd(digits, sizeof(digits), "%.7g", number);
    digest_text(context, digits);
}

const char *run_identity(const struct result *result)
{
    char digest[SHA256_DIGEST_STRING_LENGTH];
    struct host_key host = host_key_of(result);
    SHA2_CTX context;
    SHA256Init(&context);
    digest_text(&context, result->run_id);
    digest_text(&context, host_key_text(&host, SAME_SETUP));
    digest_number(&context, result->host.tsc_hz);
    digest_number(&context, as_number(result->method.seed));
    EACH(row, result->rows) {
        digest_text(&context, key_text(&row->key));
        digest_text(&context, variant_text(row));
        for (enum metric metric = 0; metric < METRICS; metric++) {
            digest_number(&context, row->figures[metric].value);
            EACH(run, row->runs[metric]) {
                digest_number(&context, run);
            }
        }
    }
    return textf("%s", SHA256End(&context, digest));
}

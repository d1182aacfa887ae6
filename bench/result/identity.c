/* Identities of runs and hosts. */
#include "bench/result/identity.h"

#include <math.h>
#include <sha2.h>
#include <stdlib.h>
#include <string.h>

#define TSC_TOLERANCE 0.005
enum { DIGEST_DIGITS = 16 };

#define SCHEMA_OF struct host_key
SCHEMA(host_key_schema, SCHEMA_OF, FIELD(TEXT, cpu), FIELD(TEXT, microcode), FIELD(TEXT, kernel),
       FIELD(TEXT, backend), FIELD(TEXT, core_type), FIELD(TEXT, vmscape), FIELD(TEXT, spec_ctrl),
       FIELD(TEXT, kind), FIELD(TEXT, source), FIELD(INTEGER, family), FIELD(INTEGER, model),
       FIELD(FLAG, nested), FIELD(TEXT, smt), FIELD(TEXT, boot_options), FIELD(TEXT, mitigations),
       FIELD(TEXT, guest_kernel));

const char *short_digest(const char *text)
{
    char digest[SHA256_DIGEST_STRING_LENGTH];
    return intern("%.*s", DIGEST_DIGITS, SHA256Data((const uint8_t *)text, strlen(text), digest));
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *as_one_text(const struct properties *properties)
{
    struct texts lines = {0};
    EACH(property, *properties) {
        PUSH(lines, intern("%s=%s", property.name, property.value));
    }
    if (lines.count)
        qsort(lines.items, lines.count, sizeof(*lines.items), by_text);
    const char *text = texts_join(&lines, "\n");
    free(lines.items);
    return text;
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
        .spec_ctrl = result->guest.spec_ctrl,
        .guest_kernel = result->guest.kernel,
    };
}

const char *host_key_text(const struct host_key *key)
{
    struct properties fields = {0};
    schema_flatten(&host_key_schema, key, "", &fields);
    const char *text = as_one_text(&fields);
    free(fields.items);
    return text;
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
    digest_text(&context, host_key_text(&host));
    digest_number(&context, result->host.tsc_hz);
    digest_number(&context, result->method.seed);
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
    return intern("%s", SHA256End(&context, digest));
}

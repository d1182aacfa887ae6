/* A result's fields and warnings, and the kinds that belong to no family. */
#include "bench/result/result.h"

enum { MAX_INHERITED_WARNINGS = 40 };

SCHEMA(host_schema, struct host_record, FIELD(TEXT, backend), FIELD(TEXT, kvm_module),
       FIELD(FLAG, nested), FIELD(TEXT, cpu), FIELD(TEXT, vendor), FIELD(INTEGER, family),
       FIELD(INTEGER, model), FIELD(INTEGER, stepping), FIELD(TEXT, microcode),
       FIELD(COUNT, cpu_number), FIELD(COUNT, numa_node), FIELD(FLAG, hybrid),
       FIELD(TEXT, core_type), FIELD(TEXT, kernel), FIELD(TEXT, boot_options), FIELD(TEXT, smt),
       FIELD(TEXT, governor), FIELD(TEXT, turbo), FIELD(TEXT, clocksource), FIELD(INTEGER, tsc_hz),
       FIELD(INTEGER, tsc_step), FIELD(INTEGER, core_hz), FIELD(TEXTS, features),
       FIELD(PROPERTIES, vulnerabilities), FIELD(PROPERTIES, kvm_parameters),
       FIELD(TEXT, spec_ctrl), FIELD(TEXT, spec_ctrl_source), FIELD(TEXT, lfence),
       FIELD(TEXT, kvm_unavailable), FIELD(TEXT, kernel_build), FIELD(TEXT, other_boot_options));

SCHEMA(guest_schema, struct guest_record, FIELD(INTEGER, abi), FIELD(TEXT, clock),
       FIELD(TEXT, spec_ctrl), FIELD(FLAG, spec_ctrl_written), FIELD(TEXT, kernel));

SCHEMA(method_schema, struct method, FIELD(COUNT, seed), FIELD(NUMBER, seconds),
       FIELD(COUNT, launches), FIELD(COUNT, lost_launches), FIELD(COUNT, block_exits),
       FIELD(COUNT, block_warm_up), FIELD(COUNT, batches), FIELD(COUNT, second_cpu),
       FIELD(TEXT, other_cpus), FIELD(TEXT, interval_basis), FIELD(COUNT, vcpu_threads),
       FIELD(FLAG, hold), FIELD(NUMBER, precision), FIELD(TEXT, precision_unit),
       FIELD(FLAG, precision_met), FIELD(COUNT, miscounted_runs), FIELD(INTEGER, waited_seconds));

SCHEMA(lasting_effect_schema, struct lasting_effect, FIELD(FIGURE, before), FIELD(FIGURE, after),
       FIELD_OF(CHOICE, unit, unit_names));

SCHEMA(barrier_schema, struct barrier_record, FIELD(TEXT, reported),
       FIELD_OF(CHOICE, effect, effect_names), FIELD(INTEGER, after_exit),
       FIELD(INTEGER, after_cancelled), FIELD(INTEGER, untrained));

SCHEMA(result_schema, struct result, FIELD(KIND, kind), FIELD(TEXT, tool_version),
       FIELD(TEXT, run_id), FIELD(TEXT, boot_id), FIELD(TEXT, time), FIELD(TEXT, label),
       FIELD(TEXT, source), FIELD(INTEGER, lines_left_out), FIELD(FLAG, functional_only),
       FIELD(MARK, partial), FIELD_AS("in_folder", MARK, is_in_folder, ""),
       FIELD_ALWAYS("warnings", TEXTS, warnings, ""),
       FIELD_ALWAYS("host", GROUP, host, host_schema), FIELD_OF(GROUP, guest, guest_schema),
       FIELD_OF(GROUP, method, method_schema), FIELD(TEXTS, command), FIELD(TEXT, baseline),
       FIELD_OF(GROUP, tcp_loopback, lasting_effect_schema),
       FIELD_OF(GROUP, kernel_barrier, barrier_schema), FIELD(FIGURE, plain_without_barrier),
       FIELD(PROPERTIES, root), FIELD(INTEGERS, cpus),
       FIELD_ALWAYS("results", LIST, rows, row_schema));

KIND(unstated_kind, "", .traits = KIND_IS_MEASURED | KIND_HAS_COSTS);
KIND(measure_kind, "measure", .traits = KIND_IS_MEASURED | KIND_HAS_COSTS);
KIND(standalone_kind, "standalone",
     .traits = KIND_IS_MEASURED | KIND_HAS_OWN_EXITS | KIND_IS_DERIVED);
KIND(import_kind, "import", .traits = KIND_IS_MEASURED | KIND_IS_DERIVED);
KIND(foreign_kind, .name = "unknown");

REGISTRY(struct kind, kinds, kinds_start, kinds_end);

const struct kind *kind_named(const char *name)
{
    for (const struct kind *const *kind = kinds_start; kind < kinds_end; kind++)
        if (same_text((*kind)->name, name))
            return *kind;
    return &foreign_kind;
}

struct result *result_new(const struct kind *kind)
{
    struct result *result = schema_new(&result_schema);
    result->kind = kind;
    result->row_memory = region_new();
    result->body = kind->body ? schema_new(kind->body) : NULL;
    result->tool_version = EXITBENCH_VERSION;
    result->functional_only = FLAG_NO;
    return result;
}

struct row *result_add_row(struct result *result)
{
    struct region *outer = region_enter(result->row_memory);
    struct row *row = schema_new(&row_schema);

    row->own = result->kind->own_row ? schema_new(result->kind->own_row) : NULL;
    PUSH(result->rows, row);
    region_enter(outer);
    return row;
}

void result_drop_rows(struct result *result)
{
    result_drop_document(result);
    if (result->row_memory)
        region_empty(result->row_memory);
    result->rows = (struct rows){0};
}

bool host_is_amd(const struct host_record *host)
{
    /* A fleet's groups keep no vendor, and Intel has never had these families. */
    return same_text(host->vendor, "AuthenticAMD") || starts_with(or_else(host->cpu, ""), "AMD") ||
           (host->family >= 0x15 && host->family <= 0x1a);
}

bool result_is(const struct result *result, enum kind_trait trait)
{
    return result->kind->traits & trait;
}

int require_measured(const struct result *result)
{
    if (result_is(result, KIND_IS_MEASURED))
        return STATUS_OK;
    return REFUSE(
        "%s is a result of kind '%s', with no measurements to combine; give it to report by itself",
        result->file, result->kind->name);
}

struct row *result_sibling(const struct result *result, const struct row *row,
                           const char *mitigation)
{
    EACH(other, result->rows) {
        if (same_text(other->key.mitigation, mitigation) &&
            same_text(key_subject(&other->key), key_subject(&row->key)) &&
            same_text(other->key.site, row->key.site))
            return other;
    }
    return NULL;
}

void result_warn(struct result *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    texts_add_once(&result->warnings, vtextf(format, arguments));
    va_end(arguments);
}

void result_mark_functional(struct result *result, const char *why)
{
    result->functional_only = FLAG_YES;
    result_warn(result,
                "Functional only: %s, so the figures show that the code ran and say nothing about "
                "cost on hardware.",
                why);
}

void result_inherit(struct result *result, const struct result *source)
{
    if (same_text(source->host.backend, "emulated"))
        result_mark_functional(result, "the CPU is emulated");
    if (source->functional_only == FLAG_YES)
        result->functional_only = FLAG_YES;
    EACH(warning, source->warnings) {
        if (result->warnings.count < MAX_INHERITED_WARNINGS)
            texts_add_once(&result->warnings, warning);
    }
}

const char *unit_in_words(const char *name)
{
    static const char *const words[] = {
        [UNIT_CORE] = "core cycles", [UNIT_TSC] = "TSC cycles", [UNIT_NS] = "ns"};

    return or_else(words[choice_named(unit_names, name)], or_else(name, ""));
}

double unit_hz(const struct host_record *host, enum unit unit)
{
    double hz = unit == UNIT_CORE ? host->core_hz : host->tsc_hz;

    if (unit == UNIT_NS)
        return 1e9;
    return hz > 0 ? hz : NAN;
}

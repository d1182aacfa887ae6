/* The record's header. It holds nothing that names the machine or its user. */
#include "bench/run/describe.h"

#include <math.h>
#include <string.h>

static void set_if_known(json_t *object, const char *key, const char *text)
{
    SET_TEXT(object, key, "%s", text[0] ? text : "unknown");
}

static void set_settings(json_t *object, const char *key, const struct host_settings *settings)
{
    json_t *into = child_object(object, key);
    for (size_t i = 0; i < settings->count; i++)
        SET_TEXT(into, settings->items[i].name, "%s", settings->items[i].value);
}

static void describe_host(json_t *object, const struct host *host)
{
    SET_TEXT(object, "backend", "%s", host->backend);
    SET_TEXT(object, "kvm_module", "%s", host->module);
    set_flag(object, "nested", host->nested);
    set_if_known(object, "cpu", host->model);
    set_if_known(object, "vendor", host->vendor);
    set_count(object, "family", host->cpu.family);
    set_count(object, "model", host->cpu.model);
    set_count(object, "stepping", host->cpu.stepping);
    set_if_known(object, "microcode", host->microcode);
    set_count(object, "cpu_number", (uint64_t)host->number);
    set_flag(object, "hybrid", host->hybrid);
    SET_TEXT(object, "core_type", "%s", host->cpu.core_type);
    set_if_known(object, "kernel", host->kernel);
    SET_TEXT(object, "boot_options", "%s", host->boot_options);
    set_if_known(object, "smt", host->smt);
    set_if_known(object, "governor", host->governor);
    set_if_known(object, "turbo", host->turbo);
    set_if_known(object, "clocksource", host->clocksource);
    set_count(object, "tsc_hz", (uint64_t)llround(host->tsc_hz / 1e5) * 100000);
    set_count(object, "tsc_step", host->tsc_step);
    json_t *features = child_array(object, "features");
    for (uint32_t feature = FEATURE_RDTSCP; feature < FEATURE_END; feature <<= 1)
        if (host->cpu.features & feature)
            ADD_TEXT(features, "%s", feature_name(feature));
    set_settings(object, "vulnerabilities", &host->vulnerabilities);
    set_settings(object, "kvm_parameters", &host->kvm_parameters);
}

json_t *describe_run(const char *kind, const struct plan *plan)
{
    const struct host *host = &plan->setting.host;
    json_t *record = record_new(kind), *concerns = host_concerns(host);
    describe_host(child_object(record, "host"), host);
    set_flag(record, "functional_only", false);
    if (host->emulated)
        record_mark_functional(record, "the CPU is emulated");
    else if (plan->setting.site == SITE_GUEST && strcmp(host->backend, "pvm") == 0)
        record_mark_functional(record, "this KVM emulates guest ring 0 one instruction at a time");
    FOR_EACH(concern, concerns) {
        if (get_flag(concern, "serious"))
            record_warn(record, "%s", get_text(concern, "detail"));
    }
    json_decref(concerns);
    return record;
}

void describe_guest(json_t *record, const struct setting *setting)
{
    json_t *guest = child_object(record, "guest");
    uint64_t own;
    bool read = host_spec_ctrl(&setting->host, &own);
    set_count(guest, "abi", ABI_VERSION);
    SET_TEXT(guest, "clock", "%s",
             setting->guest.features & FEATURE_RDTSCP ? "rdtscp" : "lfence-rdtsc");
    SET_TEXT(guest, "spec_ctrl", "0x%lx", setting->config.spec_ctrl);
    set_flag(guest, "spec_ctrl_written", setting->config.writes_spec_ctrl);
    SET_TEXT(get(record, "host"), "spec_ctrl", "0x%lx", own);
    SET_TEXT(get(record, "host"), "spec_ctrl_source", "%s", read ? "read" : "inferred");
}

void describe_method(json_t *record, const struct plan *plan, double seconds, uint64_t launches)
{
    json_t *method = child_object(record, "method");
    set_count(method, "seed", plan->request->seed);
    set_number(method, "seconds", seconds);
    set_count(method, "launches", launches);
    set_count(method, "block_exits", BLOCK_EXITS);
    set_count(method, "block_warm_up", BLOCK_WARM_UP);
    SET_TEXT(method, "interval_basis", "%lu launches", launches);
}

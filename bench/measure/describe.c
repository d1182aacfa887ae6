/* A result's header. It holds nothing that names the machine or its user. */
#include "bench/measure/describe.h"

#include <sys/random.h>
#include <time.h>

#include "bench/result/identity.h"
#include "bench/result/kernel.h"
#include "host-vmm/sites/driver.h"

static const char *known(const char *text)
{
    return or_else(text, "unknown");
}

static void describe_host(struct host_record *record, const struct host *host)
{
    const char *build = host_line(host, "/proc/sys/kernel/version");

    record->backend = host->backend;
    record->kvm_module = host->module;
    record->nested = flag_of(host->nested);
    record->cpu = known(host->model);
    record->vendor = known(host->vendor);
    record->family = host->cpu.family;
    record->model = host->cpu.model;
    record->stepping = host->cpu.stepping;
    record->microcode = known(host->microcode);
    record->cpu_number = host->number;
    record->numa_node = host->node < 0 ? NO_COUNT : host->node;
    record->hybrid = flag_of(host->hybrid);
    record->core_type = host->cpu.core_type;
    record->kernel = known(host->kernel);
    record->boot_options = host->boot_options;
    if (host->other_boot_options[0])
        record->other_boot_options = short_digest(host->other_boot_options);
    if (build)
        record->kernel_build = short_digest(build);
    record->smt = known(host->smt);
    record->governor = known(host->governor);
    record->turbo = known(host->turbo);
    record->clocksource = known(host->clocksource);
    record->tsc_hz = round(host->tsc_hz / 1e5) * 1e5;
    record->tsc_step = host->tsc_step;
    for (uint32_t feature = FEATURE_RDTSCP; feature < FEATURE_END; feature <<= 1)
        if (host->cpu.features & feature)
            PUSH(record->features, feature_name(feature));
    for (size_t i = 0; i < COUNT(host->entry_features); i++)
        if (host->entry_features[i])
            PUSH(record->features, host->entry_features[i]);
    PUSH_ALL(record->vulnerabilities, host->vulnerabilities);
    PUSH_ALL(record->kvm_parameters, host->kvm_parameters);
}

static void describe_identity(struct result *result, const struct host *host)
{
    const char *boot = host_line(host, "/proc/sys/kernel/random/boot_id");
    char line[64];
    uint64_t run = fenced_tsc();
    time_t now = time(NULL);
    if (getrandom(&run, sizeof(run), 0) == sizeof(run))
        result->run_id = textf("%016lx", run);
    /* A digest, because the kernel's own id also stands in that machine's logs. */
    if (boot)
        result->boot_id = short_digest(textf("exitbench %s", boot));
    if (strftime(line, sizeof(line), "%FT%TZ", gmtime(&now)))
        result->time = textf("%s", line);
}

struct result *describe_run(struct session *session, const struct kind *kind)
{
    const struct host *host = &session->env.host;
    struct result *result = result_new(kind);

    session->result = result;
    result->label = session->request->label;
    describe_identity(result, host);
    describe_host(&result->host, host);
    result->host.kvm_unavailable = session->env.no_kvm;
    SCOPED(concerns) concerns = host_concerns(&session->env, result);
    if (host->emulated)
        result_mark_functional(result, "the CPU is emulated");
    else if (session->env.site->offers & OFFERS_GUEST_CPU && same_text(host->backend, "pvm"))
        result_mark_functional(result, "this KVM emulates guest ring 0 one instruction at a time");
    EACH(concern, concerns) {
        if (concern.serious)
            result_warn(result, "%s", concern.detail);
    }
    return result;
}

void describe_lack_of_kvm(struct session *session, const char *what, const char *instead)
{
    struct texts *warnings = &session->result->warnings;
    const char *lack = textf("%s cannot run here: %s. %s.", what, session->env.no_kvm, instead);

    PUSH(*warnings, lack);
    memmove(warnings->items + 1, warnings->items, (warnings->count - 1) * sizeof(lack));
    warnings->items[0] = lack;
}

void describe_spec_ctrl(struct session *session)
{
    const struct environment *env = &session->env;
    const struct guest_config *config = &session->plan.config;
    struct result *result = session->result;
    uint64_t own;
    enum spec_ctrl_source source = host_spec_ctrl(&env->host, &own);
    if (env->uses_kvm)
        result->guest = (struct guest_record){
            .abi = ABI_VERSION,
            .clock = env->guest.features & FEATURE_RDTSCP ? "rdtscp" : "lfence-rdtsc",
            .spec_ctrl = textf("0x%lx", config->spec_ctrl),
            .spec_ctrl_written = flag_of(config->writes_spec_ctrl)};
    result->host.spec_ctrl_source = "unknown";
    if (source == SPEC_CTRL_UNKNOWN)
        return;
    result->host.spec_ctrl = textf("0x%lx", own);
    result->host.spec_ctrl_source = source == SPEC_CTRL_READ ? "read" : "inferred";
}

int describe_kernel_barrier(struct session *session)
{
    struct result *result = session->result;
    struct kernel_barrier reported = kernel_barrier_of(&result->host);
    struct gate_terms terms = {.emulated = session->env.host.emulated};
    struct effect_check check = {0};

    if (!session->env.uses_kvm)
        return STATUS_OK;
    do {
        int status = trial_kernel_barrier(&session->env, &check.effect);
        if (status)
            return status == STATUS_INTERRUPTED ? status : STATUS_OK;
    } while (!effect_is_settled(&check, terms));
    result->kernel_barrier =
        (struct barrier_record){reported.words, check.verdict, check.effect.treated,
                                check.effect.negative, check.effect.positive};
    if (check.verdict == EFFECT_ABSENT && reported.is_ibpb)
        result_warn(result,
                    "The kernel reports a barrier (%s), and a real exit leaves the indirect "
                    "predictor as it was. "
                    "Before Linux 6.15, spectre_v2=off or spectre_v2_user=off removes the barrier "
                    "and not the report.",
                    reported.words);
    return STATUS_OK;
}

/* `list` and `doctor`: what can run here, and what would distort it. */
#include <unistd.h>

#include "bench/run/jobs.h"
#include "bench/run/launch.h"

static void add_item(json_t *record, const char *key, const char *name, const char *summary,
                     const char *obstacle)
{
    json_t *row = record_add_row(record);
    SET_TEXT(row, key, "%s", name);
    SET_TEXT(row, "summary", "%s", summary);
    SET_TEXT(row, "status", "ok");
    if (obstacle)
        row_withdraw(row, "unavailable", obstacle);
}

static json_t *last_row(const json_t *record)
{
    return json_array_get(record_rows(record), json_array_size(record_rows(record)) - 1);
}

static int list_everything(struct plan *plan, json_t *record, struct error *error)
{
    const struct image *image = &plan->setting.image;
    struct catalogue_entry all[MAX_MITIGATIONS];
    size_t count = mitigation_catalogue(plan->setting.site, all);
    for (const struct abi_exit *exit = image->exits; exit < image->exits + image->exit_count;
         exit++) {
        int fd, status = kvm_open(&fd, error);
        if (!status) {
            close(fd);
            status = launch_probe(plan, exit, error);
        }
        if (status && status != STATUS_UNAVAILABLE)
            return status;
        add_item(record, "exit", exit->name, exit->summary, status ? error->text : NULL);
        SET_TEXT(last_row(record), "reaches", "%s",
                 exit_reaches_userspace(exit)     ? "userspace"
                 : exit->kind == EXIT_KIND_KERNEL ? "kernel"
                                                  : "nothing");
    }
    for (size_t i = 0; i < count; i++) {
        struct mitigation mitigation = {.available = true};
        if (!all[i].is_pattern)
            TRY(mitigation_resolve(&mitigation, all[i].name, &plan->setting, error));
        add_item(record, "mitigation", all[i].name, all[i].summary,
                 mitigation.available ? NULL : mitigation.reason);
        if (!all[i].is_pattern)
            row_describe_mitigation(last_row(record), &mitigation);
        mitigation_release(&mitigation);
    }
    return STATUS_OK;
}

int survey_list(struct plan *plan, struct error *error)
{
    /* Trying an exit takes a plan with the baseline in it. */
    TRY(plan_resolve(plan, (const char *[]){NULL}, error));
    plan->record = describe_run("list", plan);
    json_array_clear(get(plan->record, "warnings"));
    TRY(list_everything(plan, plan->record, error));
    plan->complete = true;
    return STATUS_OK;
}

int survey_doctor(struct plan *plan, struct error *error)
{
    json_t *concerns = host_concerns(&plan->setting.host);
    plan->record = describe_run("doctor", plan);
    json_object_set_new(plan->record, "results", concerns);
    describe_guest(plan->record, &plan->setting);
    int status = trial_config(NULL, &plan->setting, error);
    if (status == STATUS_INTERRUPTED)
        return status;
    if (status) {
        record_warn(plan->record, "Nothing can be measured: %s.", error->text);
        json_array_insert_new(concerns, 0,
                              json_pack("{ss sb so}", "check", "kvm", "serious", true, "detail",
                                        new_text("%s", error->text)));
    }
    plan->complete = true;
    return STATUS_OK;
}

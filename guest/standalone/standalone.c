/*
 * With no VMM, the image times each sequence in a bare loop (the native site), and then around the
 * exits of a guest of its own (the host site). Each of those is one table.
 */
#include "guest/standalone/standalone.h"
#include "guest/hypervisor/hypervisor.h"

static struct boot_table table;

static void report_fault(void)
{
    print("\nexitbench: exception %lu%s at %lx; stopping\n", last_fault.vector,
          exception_name(last_fault.vector), last_fault.address);
}

static void choose_rows(const struct abi_exit *exit)
{
    table_open(&table, exit);
    rows_choose(&table);
}

static void run_table(const struct abi_exit *exit)
{
    print("Measuring %s...\n", exit->name);
    choose_rows(exit);
    rows_check(&table);
    rows_measure(&table);
    summary_table(&table);
    log_table(&table);
}

static const struct abi_exit *first_exit(bool with_cause)
{
    const struct abi_exit *exit = exits_start;

    while (with_cause ? !exit->cause : exit->kind != EXIT_KIND_NONE)
        exit++;
    return exit;
}

static void run_host_site(void)
{
    const char *trouble = hypervisor_open((uint32_t)options.tag);
    char text[2 * REASON_SIZE];

    if (trouble) {
        format_into(text, sizeof(text), "The host site cannot run: %s.", trouble);
        summary_warn(text);
        return;
    }
    log_hypervisor();
    for (const struct abi_exit *exit = exits_start; exit < exits_end; exit++)
        if (exit->cause && (list_has(options.exits, exit->name) || list_has(options.exits, "all")))
            run_table(exit);
    hypervisor_close();
}

static void run_on_this_core(void)
{
    traps_install(report_fault);
    traps_use_own_stack();
    machine_describe();
    log_begin();
    summary_header();
    if (shares_first_core)
        summary_warn("This CPU shares its core with the first, which is busy waiting for it.");
    if (options.native)
        run_table(first_exit(false));
    if (options.host)
        run_host_site();
    int restored = msrs_restore();
    if (restored < 0)
        summary_warn("An MSR could not be put back as it was; reset the machine before other use.");
    log_end(restored);
}

void standalone_main(const struct boot_info *boot)
{
    traps_install(report_fault);
    console_open(boot);
    hypercalls_patch();
    options_read(boot);
    /* A mistyped name is refused before anything is measured. */
    choose_rows(first_exit(options.host));
    run_on_this_core();
    run_on_another_core(run_on_this_core);
    summary_show();
}

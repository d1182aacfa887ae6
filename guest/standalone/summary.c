/*
 * The result for people. The serial port gets a line for each row as it comes. The screen gets each
 * table as it ends, in two columns. At the end, pages of that text and the QR pages take turns.
 */
#include "guest/standalone/standalone.h"
#include "lib/method/core.h"
#include "lib/method/estimate.h"

enum { WIDTH = 80, HALF = 40, MAX_LINES = 400 };

static char lines[MAX_LINES][WIDTH + 1];
static uint32_t line_count;
static uint32_t used; /* of the last line, if more may join it */

/* Adds to the last line if that is open and has room, and otherwise starts one. */
static void append(const char *text, bool stays_open)
{
    size_t length = __builtin_strlen(text);

    if (!used || !stays_open || used + length > WIDTH) {
        line_count = LEAST(line_count + 1, MAX_LINES);
        used = 0;
    }
    format_into(lines[line_count - 1] + used, WIDTH + 1 - used, "%s", text);
    used = stays_open ? (uint32_t)LEAST(used + length, WIDTH) : 0;
    if (length > WIDTH)
        append(text + WIDTH, false);
}

static void add_line(const char *text)
{
    print("%s\n", text);
    append(text, false);
}

void summary_warn(const char *text)
{
    add_line(text);
    log_warning(text);
}

void summary_header(void)
{
    char text[2 * WIDTH];

    if (!line_count)
        add_line("exitbench: cost of each sequence with no VMM, in TSC cycles, with 95% intervals");
    format_into(text, sizeof(text), "%s, microcode 0x%lx %s", machine.model,
                machine.firmware.microcode, cpu.core_type);
    add_line(text);
    format_into(text, sizeof(text),
                "APIC id %lu, TSC %lu MHz, core %lu MHz, %lu launches, seed %lu",
                (uint64_t)machine.apic_id, machine.tsc_hz / 1000000, machine.core_hz / 1000000,
                options.launches, options.seed);
    add_line(machine.emulated ? "FUNCTIONAL ONLY: the CPU is emulated, so these are not real costs."
                              : text);
    if (machine.profile_warning)
        summary_warn(machine.profile_warning);
    if (machine.at_base_clock)
        summary_warn(
            "The core is at or below its base clock, so costs are higher than under Linux.");
    if (!machine.emulated && __builtin_strcmp(machine.lfence, "unknown") == 0)
        summary_warn("LFENCE could not be made to serialise, so fenced sequences may read low.");
}

static uint64_t square_root(uint64_t value)
{
    uint64_t root = 0;

    for (uint64_t bit = BIT(31); bit; bit >>= 1)
        if ((root | bit) * (root | bit) <= value)
            root |= bit;
    return root;
}

/* The centre, and the half-width of its 95% interval. */
static int64_t centre_of(const int64_t *launches, uint32_t count, int64_t *reach)
{
    static const uint16_t student[BATCHES - 1] = {1271, 430, 318, 278, 257};
    int64_t values[MAX_LAUNCHES];

    struct integer_estimate centre = integer_estimate(launches, count, values);
    *reach = (int64_t)square_root(centre.variance) * student[centre.freedom - 1] / HUNDREDTHS;
    return centre.value;
}

static const char *in_tenths(char text[16], int64_t hundredths, const char *plus)
{
    uint64_t tenths = ((uint64_t)(hundredths < 0 ? -hundredths : hundredths) + 5) / 10;

    format_into(text, 16, "%s%lu.%lu", hundredths < 0 ? "-" : plus, tenths / 10, tenths % 10);
    return text;
}

static void add_figure(const char *name, const int64_t *launches, uint32_t count, const char *mark)
{
    char value[16], range[16], text[NAME_SIZE + WIDTH];
    int64_t reach, centre = centre_of(launches, count, &reach);

    format_into(text, sizeof(text), "%-17s %9s +-%-7s%-3s", name, in_tenths(value, centre, "+"),
                in_tenths(range, reach, ""), mark);
    print_serial("%s\n", text);
    append(text, true);
}

static void add_row(const struct boot_row *row)
{
    const struct pair_figures *own = row->own;
    int64_t savings[MAX_LAUNCHES];
    char name[NAME_SIZE], marks[3];
    bool is_unverified = row->unverified;

    /* The toggle shows its effect only by making the guest's VERW cheaper. */
    if (row->weighs_toggle) {
        int64_t reach, saving = centre_of(savings, toggle_savings(row, savings), &reach);
        is_unverified |= saving <= reach;
    }
    format_into(marks, sizeof(marks), "%s%s", is_unverified ? "*" : "", row->idle ? "!" : "");
    add_figure(row->name, own->cost, own->launches, marks);
    for (uint32_t i = 0; i < row->profile.count; i++) {
        format_into(name, sizeof(name), " /%s", row->profile.steps[i]->name);
        add_figure(name, own[1 + i].cost, own[1 + i].launches, "");
    }
    if (row->weighs_toggle)
        add_figure(" /saves a VERW", savings, toggle_savings(row, savings), "");
}

static void add_caveat(const char *name, const char *label, const char *caveat)
{
    char text[NAME_SIZE + 2 * WIDTH];

    if (!caveat)
        return;
    format_into(text, sizeof(text), "(%s: %s%s)", name, label, caveat);
    print_serial("%s\n", text);
    append(text, false);
}

static void add_caveats(const struct boot_row *row)
{
    add_caveat(row->name, "", row->note);
    if (row->control && __builtin_strcmp(row->control, "none-inline") != 0)
        add_caveat(row->name, "against ", row->control);
    for (uint32_t i = 0; i < row->profile.omitted_count; i++)
        add_caveat(row->name, "not modelled: ", row->profile.omitted[i]);
}

static void add_clock(const struct boot_table *table)
{
    char text[WIDTH];
    int64_t reach, ticks = centre_of(table->clocks, (uint32_t)options.launches, &reach);

    if (ticks <= 0)
        return;
    uint64_t percent = (uint64_t)CLOCK_CYCLES * HUNDREDTHS * 100 / (uint64_t)ticks;
    format_into(text, sizeof(text), "%lu.%02lu", percent / 100, percent % 100);
    add_caveat("core cycles", "these figures times ", text);
}

static void put_line(const char *text)
{
    while (*text)
        screen_put(*text++);
    screen_put('\n');
}

/* Whatever happens next, the newest figures are on the screen. */
static void show_latest(void)
{
    uint32_t height = MOST(screen_clear(), 2) - 2;

    for (uint32_t i = line_count - LEAST(line_count, height); i < line_count; i++)
        put_line(lines[i]);
}

/* A reason that is not just a missing feature gets a line of its own. */
static void add_reasons(const struct boot_table *table)
{
    char text[NAME_SIZE + REASON_SIZE + 16];
    bool any = false;

    for (int plain = 1; plain >= 0; plain--) {
        for (const struct boot_row *row = table->rows; row < table->rows + table->row_count;
             row++) {
            bool is_inherited =
                row > table->rows && __builtin_strcmp(row->reason, table->rows->reason) == 0;
            if (!row->reason[0] || is_inherited || row->lacks_feature != plain)
                continue;
            print_serial("%-17s %s: %s\n", row->name, row_trouble(row), row->reason);
            if (plain)
                format_into(text, sizeof(text), "%s %s",
                            any ? "" : "The CPU lacks what these need:", row->name);
            else
                format_into(text, sizeof(text), "%s: %s", row->name, row->reason);
            used = any ? used : 0;
            any = true;
            append(text, plain);
        }
    }
    used = 0;
}

void summary_table(const struct boot_table *table)
{
    const struct boot_row *none = table->rows;
    char text[2 * WIDTH], value[16] = "?";
    int64_t reach;

    if (!none->reason[0])
        in_tenths(value, centre_of(none->own->cycles, none->own->launches, &reach), "");
    format_into(text, sizeof(text), "== %s, %s: none %s (* unverified, ! no protection, / step)",
                table->is_host ? "host" : "native", table->exit->name, value);
    print_serial("%s\n", text);
    append(text, false);
    for (const struct boot_row *row = none + 1; row < table->rows + table->row_count; row++)
        if (!row->reason[0])
            add_row(row);
    add_reasons(table);
    for (const struct boot_row *row = none + 1; row < table->rows + table->row_count; row++)
        if (!row->reason[0])
            add_caveats(row);
    add_clock(table);
    show_latest();
}

static void say_where_the_log_is(void)
{
    char ports[WIDTH], text[2 * WIDTH];
    const char *why;
    uint64_t pages = qr_pages(&why);

    serial_describe(ports, sizeof(ports));
    if (pages)
        format_into(text, sizeof(text), "%s The %lu QR pages that follow hold the log.", ports,
                    pages);
    else
        format_into(text, sizeof(text), "%s There are no QR pages: %s.", ports, why);
    used = 0;
    append(text, false);
}

void summary_show(void)
{
    const char *unused;
    char title[WIDTH];

    say_where_the_log_is();
    uint32_t height = MOST(screen_clear(), 2) - 1, text_pages = (line_count + height - 1) / height;
    uint32_t pages = text_pages + qr_pages(&unused);
    uint64_t pause = options.page_seconds * (machine.tsc_hz ? machine.tsc_hz : BIT(31));
    for (uint32_t shown = 0;; shown++) {
        uint32_t page = shown % pages;
        for (uint32_t i = page * height; i < LEAST((page + 1) * height, line_count); i++)
            put_line(lines[i]);
        if (page >= text_pages) {
            format_into(title, sizeof(title),
                        "QR page %lu of %lu. Give the text of all to `exitbench report`.",
                        (uint64_t)page - text_pages + 1, (uint64_t)pages - text_pages);
            put_line(title);
            qr_show(page - text_pages, boot_id());
        } else if (page + 1 < text_pages) {
            put_line("-- The next page follows shortly --");
        }
        if (!shown)
            print_serial("\nDone. `exitbench report` reads this log.\n");
        if (pages == 1)
            halt();
        for (uint64_t end = fenced_tsc() + pause; fenced_tsc() < end;)
            __asm__ volatile("pause");
        screen_clear();
    }
}

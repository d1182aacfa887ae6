/* The standalone mode: read the options, measure, report, halt. */
#include "guest/standalone/standalone.h"

static struct session session = {.launches = 10, .rounds = 64};

static void report_fault(void)
{
    print("\nexitbench: exception %lu at %lx; stopping\n", last_fault.vector, last_fault.address);
}

void refuse(const char *what)
{
    print("exitbench: %s\n", what);
    print("Options: mitigation=LIST launches=2..100 rounds=8..256 seed=N unverified\n");
    print("         serial=PORT baud=N. Press e in GRUB's menu to change them.\n");
    halt();
}

/* Copies up to the next of the two stop characters, and returns where it stopped. */
static const char *take_word(const char *text, char stop, char *word, size_t size)
{
    size_t n = 0;
    for (; *text && *text != ' ' && *text != stop; text++)
        if (n + 1 < size)
            word[n++] = *text;
    word[n] = '\0';
    return text;
}

static void check_option_names(const char *line)
{
    char word[32], message[64];
    while (*line) {
        while (*line == ' ' || *line == '-')
            line++;
        line = take_word(line, '=', word, sizeof(word));
        /* Some loaders put the image's own path first. */
        if (word[0] && word[0] != '/' &&
            !option_find(
                "mitigation launches rounds seed unverified serial baud guest.elf ./guest.elf",
                word)) {
            format_into(message, sizeof(message), "unknown option '%s'", word);
            refuse(message);
        }
        line = take_word(line, ' ', word, sizeof(word));
    }
}

static void add_row(const struct sequence *sequence)
{
    for (uint32_t i = 0; i < session.count; i++)
        if (session.rows[i].sequence == sequence)
            return;
    if (session.count == MAX_ROWS)
        refuse("too many mitigations for one boot; name fewer");
    session.rows[session.count++].sequence = sequence;
}

static void choose_rows(const char *list)
{
    char name[32], message[64];
    add_row(sequence_find("none"));
    do {
        list = take_word(list, ',', name, sizeof(name));
        uint32_t matches = 0;
        FOR_EACH_SEQUENCE(s) {
            if (__builtin_strcmp(name, "all") == 0 || __builtin_strcmp(name, s->name) == 0) {
                add_row(s);
                matches++;
            }
        }
        format_into(message, sizeof(message), "unknown mitigation '%s'", name);
        if (!matches)
            refuse(message);
    } while (*list++ == ',');
}

void standalone_main(const struct boot_info *boot)
{
    const char *line = boot->command_line, *list = option_find(line, "mitigation");
    traps_install(report_fault);
    console_open(boot);
    check_option_names(line);
    session.seed = fenced_tsc() % 999983;
    session.unverified = option_find(line, "unverified") != NULL;
    if (!option_number(line, "launches", &session.launches) || session.launches < 2 ||
        session.launches > MAX_LAUNCHES || !option_number(line, "rounds", &session.rounds) ||
        session.rounds < DIRECT_EVERY || session.rounds > MAX_ROUNDS ||
        !option_number(line, "seed", &session.seed))
        refuse("an option's number is bad or out of range");
    choose_rows(list ? list : "all");
    machine_describe(&session);
    report_header(&session);
    rows_vet(&session);
    rows_measure(&session);
    report_table(&session);
    report_records(&session);
    halt();
}

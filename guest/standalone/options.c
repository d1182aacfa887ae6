/* The boot options (docs/bare-metal.md). */
#include "guest/standalone/standalone.h"

#define KNOWN                                                                                      \
    "mitigation site exit launches rounds seed unverified also tag serial baud page spec-ctrl "    \
    "guest.elf "                                                                                   \
    "./guest.elf"

enum { EMULATED_ROUNDS = 8 };

struct options options = {
    .launches = 10, .rounds = 64, .tag = 1, .page_seconds = 6, .also = UINT64_MAX};

void refuse(const char *format, const char *what)
{
    char text[2 * NAME_SIZE];

    format_into(text, sizeof(text), format, what);
    print("exitbench: %s\n", text);
    print("Options: mitigation=LIST site=native,host exit=LIST launches=2..100\n");
    print("         rounds=8..256 seed=N unverified also=APIC-ID tag=N serial=PORT\n");
    print("         baud=N page=SECONDS spec-ctrl=linux|firmware\n");
    print("Press e in GRUB's menu to change them.\n");
    halt();
}

/* Copies up to a space or the stop character, and returns where it stopped. */
static const char *take_word(const char *text, char stop, char word[NAME_SIZE])
{
    size_t n = 0;

    for (; *text && *text != ' ' && *text != stop; text++)
        if (n + 1 < NAME_SIZE)
            word[n++] = *text;
    word[n] = '\0';
    return text;
}

bool list_next(const char **list, char name[NAME_SIZE])
{
    if (!*list)
        return false;
    *list = take_word(*list, ',', name);
    *list = **list == ',' ? *list + 1 : NULL;
    return true;
}

bool list_has(const char *list, const char *name)
{
    char item[NAME_SIZE];

    while (list_next(&list, item))
        if (names_match(item, name))
            return true;
    return false;
}

static void check_option_names(const char *line)
{
    char word[NAME_SIZE];

    while (*line) {
        while (*line == ' ' || *line == '-')
            line++;
        line = take_word(line, '=', word);
        /* Some loaders put the image's own path first. */
        if (word[0] && word[0] != '/' && !option_find(KNOWN, word))
            refuse("unknown option '%s'", word);
        line = take_word(line, ' ', word);
    }
}

static void check_exits(const char *list)
{
    char name[NAME_SIZE];

    while (list_next(&list, name)) {
        bool known = names_match(name, "all");
        for (const struct abi_exit *exit = exits_start; exit < exits_end; exit++)
            known |= exit->cause && names_match(name, exit->name);
        if (!known)
            refuse("the host site has no exit '%s'", name);
    }
}

static void read_sites(const char *list)
{
    char name[NAME_SIZE];

    while (list_next(&list, name)) {
        if (names_match(name, "host"))
            options.host = true;
        else if (names_match(name, "native"))
            options.native = true;
        else
            refuse("unknown site '%s'", name);
    }
}

static const char *list_option(const char *line, const char *key, const char *fallback)
{
    const char *list = option_find(line, key);

    return list ? list : fallback;
}

void options_read(const struct boot_info *boot)
{
    const char *line = boot->command_line;

    check_option_names(line);
    options.seed = fenced_tsc() % 999983;
    options.unverified = option_find(line, "unverified") != NULL;
    options.mitigations = list_option(line, "mitigation", "all");
    options.exits = list_option(line, "exit", "cpuid");
    options.sequences = boot->sequences;
    if (!option_number(line, "launches", &options.launches) || options.launches < 2 ||
        options.launches > MAX_LAUNCHES || !option_number(line, "rounds", &options.rounds) ||
        options.rounds < DIRECT_EVERY || options.rounds > MAX_ROUNDS ||
        !option_number(line, "seed", &options.seed) ||
        !option_number(line, "also", &options.also) || !option_number(line, "tag", &options.tag) ||
        options.tag > UINT16_MAX || !option_number(line, "page", &options.page_seconds) ||
        options.page_seconds < 1 || options.page_seconds > 3600)
        refuse("an option's number is %s", "bad or out of range");
    /* An emulator's exits are slow, and its figures mean nothing. */
    options.host_rounds =
        cpu_is_emulated(&cpu) && !option_find(line, "rounds") ? EMULATED_ROUNDS : options.rounds;
    const char *bits = list_option(line, "spec-ctrl", "linux");
    options.keeps_firmware_bits = list_has(bits, "firmware");
    if (!options.keeps_firmware_bits && !list_has(bits, "linux"))
        refuse("spec-ctrl takes %s", "linux or firmware");
    read_sites(list_option(line, "site", "native,host"));
    check_exits(options.exits);
}

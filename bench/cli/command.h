/* A command is one file in a family's folder commands, which ends in COMMAND(). */
#pragma once

#include "bench/cli/request.h"
#include "bench/result/result.h"

struct option_spec;

/* Sets the field. On failure the message says what the value must be. value may be changed. */
typedef int parser(const struct option_spec *spec, void *field, char *value);

struct option_spec {
    const char *name;
    const char *value; /* its name in the help, or NULL for a flag */
    const char *help;  /* NULL for one that is internal */
    parser *parse;
    size_t offset;              /* of its field, in the command's own options or in struct call */
    uint64_t lowest, highest;   /* of a number */
    const char *const *choices; /* of a list, ending in NULL; NULL itself for any */
};

/* One use of a command. */
struct call {
    const struct command *command;
    struct request request;
    void *own;             /* the command's own options, zeroed */
    struct texts operands; /* the words that are no options; a NULL follows the last */
    struct texts program;  /* with COMMAND_RUNS, the words after -- */
    const struct format *format;
    const char *save, *help_names;
    bool verbose, help, asks_overview, version, seed_given, names_command;
    struct texts repeat;     /* the option words that matter for repeating the run */
    struct properties given; /* the first word of each option */
    struct texts overridden; /* the options that a later word gave another value */

    struct session *session; /* where the command leaves its result */
    bool keeps_output; /* the program has standard output, so the report goes to standard error */
    int wrapped;       /* the wait status of a wrapped program, or -1 */
};

enum command_trait {
    COMMAND_DEFAULT = 1 << 0, /* it runs when none is named */
    COMMAND_SEEDED = 1 << 1,  /* it draws on a seed, so its result says how to run it again */
    COMMAND_STARTS_PROCESSES = 1 << 2, /* it must clean up after an interrupt */
    COMMAND_WRAPS = 1 << 3,            /* its operands are a program, which keeps standard output */
    COMMAND_SIDES = 1 << 4,            /* --vs stays among its operands */
    COMMAND_RUNS = 1 << 5,             /* the words after -- are a program, and no operands */
};

/* In the order of the help. */
enum command_group {
    GROUP_MAIN,
    GROUP_MEASURE,
    GROUP_COMPARE,
    GROUP_EXPLAIN,
    GROUP_VERIFY,
    GROUP_QEMU
};

struct command {
    const char *name, *usage, *summary, *example;
    enum command_group group;
    int rank; /* its place in that group */
    unsigned traits;
    const struct kind *measures; /* its result's kind, if files cannot make that again */
    size_t least_operands, most_operands;
    const char *unfit_formats;  /* those that its result can never fill, with spaces between */
    const char *site;           /* where its mitigations run; by default vmm */
    const char *shared_options; /* those of options.c that it takes, with spaces between */
    const struct option_spec *options; /* its own, ending in one without a name; or NULL */
    size_t options_size;
    int (*run)(struct call *call);
    /* If set, it has the last word on the exit status, also where the words could not be parsed. */
    int (*exit_status)(char **arguments, int status);
};

#define COMMAND(...)                                                                               \
    static const struct command command = {__VA_ARGS__};                                           \
    REGISTER(struct command, commands, command)

/* In an option_spec: its field in the command's own struct options. */
#define AT(member) .offset = offsetof(struct options, member)

#define TRACKERS "prometheus benchmark-action bencher"
/* What every command that times something takes. */
#define TIMING_OPTIONS "mitigation asm baseline label launches cpu seed ibpb-route unverified"

/* options.c */
/* An option that a command takes, and whether it is the command's own. */
struct offer {
    const struct option_spec *spec;
    bool own;
};

NAMED_LIST(offers, struct offer);

struct offers offers_of(const struct command *command);
/* arguments ends in NULL. Lists are split in place. */
int call_parse(struct call *call, char **arguments);

/* help.c. Answers help, --help and --help-names. */
int show_help(const struct call *call);
/* A word that names no file is more likely a mistyped command than a missing image. */
int check_first_word(const char *word);

/* values.c. Parsers for struct option_spec, with the type of the field that each fills. */
parser parse_flag;    /* bool */
parser parse_text;    /* const char * */
parser parse_list;    /* struct texts */
parser parse_another; /* struct texts, with one more each time that the option is given */
parser parse_whole;   /* uint64_t, from lowest to highest */
parser parse_wholes;  /* struct texts, each such a number */
parser parse_seconds; /* double */
parser parse_amount;  /* struct amount */
parser parse_command; /* struct texts, a command's words */

/* Splits a command that no shell reads. Spaces divide the words, except within quotes. */
int split_command(const char *text, bool refuses_shell_syntax, struct texts *words);

/* The text after a number without a sign, or NULL. */
const char *scan_decimal(const char *text, double *value);

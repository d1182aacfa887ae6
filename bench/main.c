/* Runs one command, shows and saves its record, and turns its status into ours. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/cli/commands.h"
#include "bench/result/save.h"

/* A message may quote a file, and a file must not be able to drive the terminal. */
static void say(const char *prefix, const char *text)
{
    fprintf(stderr, "%s: %s", program_invocation_short_name, prefix);
    for (; *text; text++)
        fputc((unsigned char)*text >= ' ' || *text == '\n' || *text == '\t' ? *text : '?', stderr);
    fputc('\n', stderr);
}

static void show_help(const struct command *chosen)
{
    const char *program = program_invocation_short_name;
    puts("Usage:");
    for (const struct command *command = commands; command->name; command++)
        if (chosen == commands || chosen == command)
            printf("  %s %s\n      %s\n", program, command->usage, command->summary);
    options_explain(chosen->flag, stdout);
    if (chosen == commands)
        printf("\nEach command has its own --help. For example:\n  %s --mitigation=bhb-long,ibpb\n",
               program);
    puts("\nExit status: 0 done, 1 a finding, 2 bad usage or input,\n3 the measurement failed, 77 "
         "cannot run on this host.");
}

/* For shell completion, which must not start a VM as `list` does. */
static int show_names(const char *kind, struct error *error)
{
    struct catalogue_entry all[MAX_MITIGATIONS];
    struct image image;
    if (strcmp(kind, "mitigation") == 0) {
        for (size_t i = 0, count = mitigation_catalogue(SITE_VMM, all);
             i < count && !all[i].is_pattern; i++)
            puts(all[i].name);
        return STATUS_OK;
    }
    if (strcmp(kind, "exit") != 0)
        return FAIL(error, STATUS_USAGE, "bad --help-names=%s: give exit or mitigation", kind);
    TRY(image_open(&image, NULL, error));
    for (size_t i = 0; i < image.exit_count; i++)
        puts(image.exits[i].name);
    image_close(&image);
    return STATUS_OK;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static int refuse_overwrite(const char *save, const char *input, struct error *error)
{
    struct stat a, b;
    if (input && stat(save, &a) == 0 && stat(input, &b) == 0 && S_ISREG(a.st_mode) &&
        same_file(&a, &b))
        return FAIL(error, STATUS_USAGE,
                    "--save would overwrite the input %s; give it another name", input);
    return STATUS_OK;
}

static int check_before_work(const struct command *command, const struct options *options,
                             struct error *error)
{
    if (options->operand_count < command->least_operands ||
        options->operand_count > command->most_operands)
        return FAIL(error, STATUS_USAGE, "too %s arguments; usage: %s %s",
                    options->operand_count < command->least_operands ? "few" : "many",
                    program_invocation_short_name, command->usage);
    if (!options->save)
        return STATUS_OK;
    for (size_t i = 0; i < options->operand_count; i++)
        TRY(refuse_overwrite(options->save, options->operands[i], error));
    for (size_t i = 0; i < options->request.mitigations.count; i++)
        TRY(refuse_overwrite(options->save, options->request.mitigations.items[i], error));
    TRY(refuse_overwrite(options->save, options->rate_file, error));
    return save_check(options->save, error);
}

/* Folders and a wrapped program's arguments stay out: they hold user names, UUIDs and secrets. */
static void record_command(json_t *record, const struct command *command,
                           const struct options *options)
{
    json_t *words = child_array(record, "command");
    const char *operand = options->operands[0];
    ADD_TEXT(words, "%s",
             strcmp(program_invocation_name, "./vmm") == 0 ? "./vmm"
                                                           : program_invocation_short_name);
    if (command->name[0])
        ADD_TEXT(words, "%s", command->name);
    json_array_extend(words, options->repeat);
    if (!options->seed_given)
        ADD_TEXT(words, "--seed=%lu", options->request.seed);
    if (command->flag == FOR_WRAP)
        ADD_TEXT(words, "--");
    if (operand)
        ADD_TEXT(words, "%s", operand[0] == '/' ? basename(operand) : operand);
    if (options->operand_count > 1)
        ADD_TEXT(words, "...");
}

/* Shows the record even if it cannot be saved, and the other way round. */
static int deliver(const json_t *record, const struct options *options, FILE *out,
                   struct error *error)
{
    struct stat shown, errors;
    signal(SIGXFSZ, SIG_IGN);
    int status = options->save ? record_save(record, options->save, error) : STATUS_OK;
    /* The report holds the warnings too, so one screen need not get them twice. */
    if (fstat(fileno(out), &shown) != 0 || fstat(STDERR_FILENO, &errors) != 0 ||
        !same_file(&shown, &errors)) {
        FOR_EACH(warning, get(record, "warnings")) {
            say("warning: ", as_text(warning));
        }
    }
    format_write(options->format, record, out);
    if ((fflush(out) != 0 || ferror(out)) && !status)
        return FAIL(error, STATUS_FAILED,
                    "cannot write the report: %s; free some space or send it elsewhere",
                    strerror(errno));
    return status;
}

static int run(const struct command *command, struct options *options, struct outcome *outcome,
               struct error *error)
{
    struct error late;
    TRY(check_before_work(command, options, error));
    if (options->request.ibpb_route == ROUTE_MSR && options->request.site == SITE_VMM)
        say("warning: ", "the msr route writes MSR 0x49 through the msr device, which taints the "
                         "kernel until it reboots");
    if (command->flag < FOR_REPORT)
        interrupts_catch();
    int status = command->run(options, outcome, error);
    if (!outcome->record)
        return status;
    if (command->repeatable)
        record_command(outcome->record, command, options);
    if (deliver(outcome->record, options, command->flag == FOR_WRAP ? stderr : stdout, &late)) {
        /* A lost report must not pass for success. */
        outcome->wrapped = outcome->wrapped ? outcome->wrapped : -1;
        return FAIL(error, STATUS_FAILED, "%s", late.text);
    }
    return status;
}

/* So that a calling shell sees the signal, and stops its loop. */
static int die_of(int number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    raise(number);
    return 128 + number;
}

int main(int argc, char **argv)
{
    const struct command *command = commands;
    struct options options;
    struct outcome outcome = {NULL, -1};
    struct error error = {""};
    setvbuf(stderr, NULL, _IOLBF, 0);
    for (const struct command *named = commands + 1; argc > 1 && named->name; named++)
        if (strcmp(argv[1], named->name) == 0)
            command = named;

    int status =
        options_parse(&options, command->flag, argv + (argc > 0) + (command != commands), &error);
    if (!status && options.help)
        show_help(command);
    else if (!status && options.help_names)
        status = show_names(options.help_names, &error);
    else if (!status && options.version)
        printf("exitbench %s (result format %d, guest ABI %d)\n", EXITBENCH_VERSION, FORMAT_VERSION,
               ABI_VERSION);
    else if (!status)
        status = run(command, &options, &outcome, &error);
    if (status)
        say("", status == STATUS_INTERRUPTED ? "interrupted; nothing was saved" : error.text);
    options_free(&options);
    json_decref(outcome.record);

    if (status == STATUS_INTERRUPTED)
        return die_of(interrupt_pending());
    if (outcome.wrapped >= 0)
        return WIFSIGNALED(outcome.wrapped) ? die_of(WTERMSIG(outcome.wrapped))
                                            : WEXITSTATUS(outcome.wrapped);
    return status;
}

/* Runs one command, shows and saves its result, and turns its status into ours. */
#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "bench/cli/command.h"
#include "bench/cli/files.h"
#include "bench/cli/progress.h"
#include "bench/measure/session.h"
#include "bench/report/formats.h"
#include "bench/result/json.h"

/* A message may quote a file, and a file must not be able to drive the terminal. */
static void say(const char *prefix, const char *text)
{
    fprintf(stderr, "%s: %s", program_invocation_short_name, prefix);
    for (; *text; text++) {
        size_t control = control_length(text);
        bool shown = !control || *text == '\n' || *text == '\t';
        fputc(shown ? *text : '?', stderr);
        text += MOST(control, 1) - 1;
    }
    fputc('\n', stderr);
}

static int flush(FILE *out)
{
    if (fflush(out) == 0 && !ferror(out))
        return STATUS_OK;
    return FAILED("cannot write the report: %s; free some space or send it elsewhere",
                  strerror(errno));
}

static int check_before_work(const struct call *call)
{
    const struct command *command = call->command;
    size_t count = call->operands.count;
    if (count < command->least_operands || count > command->most_operands)
        return REFUSE("too %s arguments; usage: %s %s",
                      count < command->least_operands ? "few" : "many", own_command(),
                      command->usage);
    if (call->request.launches == 1 && !(command->traits & COMMAND_WRAPS))
        return REFUSE("bad --launches=1: an interval needs 2 launches, and a verdict 10");
    if (!call->save)
        return STATUS_OK;
    if (output_check(call->save, command->measures))
        return REFUSE("bad --save: %s", error_text());
    file_reserve(call->save);
    return STATUS_OK;
}

/* The path of a sequence is its row's name. Any other option's file is given by its own name. */
static const char *without_folders(const char *word)
{
    const char *value = word + strcspn(word, "=");
    bool is_name = starts_with(word, "--mitigation=") || starts_with(word, "--baseline=");

    if (is_name || starts_with(word, "--label=") || !starts_with(value, "=/"))
        return word;
    return textf("%.*s=%s", (int)(value - word), word, basename(value));
}

/* Folders and a wrapped program's arguments stay out: they hold user names, UUIDs and secrets. */
static void record_command(struct texts *words, const struct call *call)
{
    const char *operand = call->operands.items[0];
    PUSH(*words, own_command());
    if (!(call->command->traits & COMMAND_DEFAULT))
        PUSH(*words, call->command->name);
    EACH(word, call->repeat) {
        PUSH(*words, command_word(without_folders(word)));
    }
    if (!call->seed_given)
        PUSH(*words, textf("--seed=%lu", call->request.seed));
    if (call->command->traits & COMMAND_WRAPS)
        PUSH(*words, "--");
    if (operand)
        PUSH(*words, command_word(operand[0] == '/' ? basename(operand) : operand));
    if (call->operands.count > 1)
        PUSH(*words, "...");
}

/* The report holds the warnings too, so one screen or file need not get them twice. */
static void repeat_warnings(const struct result *result, const struct format *format, FILE *out)
{
    struct stat shown, errors;
    if (fstat(fileno(out), &shown) != 0 || fstat(STDERR_FILENO, &errors) != 0)
        return;
    bool is_one_file = shown.st_dev == errors.st_dev && shown.st_ino == errors.st_ino;
    bool is_one_screen = isatty(fileno(out)) && isatty(STDERR_FILENO);
    /* Text is for reading, and has them where they will be read. */
    if (format_is_text(format) || is_one_file || is_one_screen)
        return;
    EACH(warning, result->warnings) {
        say("warning: ", warning);
    }
}

/* Shows the result even if it cannot be saved, and the other way round. */
static int deliver(const struct call *call)
{
    const struct result *result = call->session->result;
    FILE *out = call->keeps_output ? stderr : stdout;
    signal(SIGXFSZ, SIG_IGN);
    file_reserve("");
    int status = call->save ? output_save(result, call->save) : STATUS_OK;
    EACH(name, call->overridden) {
        say("warning: ",
            textf("--%s is given with different values, and only the last counts.", name));
    }
    repeat_warnings(result, call->format, out);
    TRY(format_write(call->format, result, call->verbose, out));
    return status ? status : flush(out);
}

/* Part of a run must not take the place of a whole one. */
static void place_partial_result(struct call *call, int status)
{
    const char *wanted = call->save;

    if (!call->session->complete || !call->save) {
        if (status == STATUS_INTERRUPTED)
            error_set("interrupted; nothing was saved");
        return;
    }
    call->session->result->partial |= status == STATUS_INTERRUPTED;
    call->save = output_path(wanted, call->session->result);
    if (status == STATUS_INTERRUPTED)
        error_set("interrupted; the partial result is in %s", call->save);
    else if (!same_text(call->save, wanted))
        progress_note(textf("this result is in %s, and %s is unchanged", call->save, wanted));
}

static int run(struct call *call)
{
    TRY(check_before_work(call));
    if (call->request.ibpb_route == ROUTE_MSR && !(call->request.site->offers & OFFERS_RING0))
        say("warning: ", "the msr route writes MSR 0x49 through the msr device, which taints the "
                         "kernel until it reboots");
    if (call->command->traits & COMMAND_STARTS_PROCESSES)
        interrupts_catch();
    if (call->command->traits & COMMAND_RUNS)
        leave_inherited_children();
    int status = call->command->run(call);
    progress_clear();
    place_partial_result(call, status);
    if (!call->session->complete)
        return status;
    if (call->command->traits & COMMAND_SEEDED)
        record_command(&call->session->result->command, call);
    const char *message = error_text();
    int undelivered = deliver(call);
    if (!undelivered)
        return FAIL(status, "%s", message);
    /* A lost report must not pass for the wrapped program's success. */
    if (call->wrapped == 0)
        call->wrapped = -1;
    return undelivered;
}

static int carry_out(struct call *call)
{
    if (call->help || call->help_names)
        TRY(show_help(call));
    else if (call->version)
        printf("exitbench %s (result format %d, guest ABI %d)\n", EXITBENCH_VERSION, FORMAT_VERSION,
               ABI_VERSION);
    else
        return run(call);
    return flush(stdout);
}

int main(int argc, char **argv)
{
    static struct session session;
    static struct call call;
    setvbuf(stderr, NULL, _IOLBF, 0);
    /*
     * Merging freed blocks late, when they have left the cache, makes large inputs
     * disproportionately slow.
     */
    mallopt(M_MXFAST, 0);
    json_must_allocate();
    int status = call_parse(&call, argv + LEAST(argc, 1));
    session.request = &call.request;
    call.session = &session;
    if (!status)
        status = carry_out(&call);
    if (status)
        say("", error_text());
    if (call.command->exit_status && status != STATUS_INTERRUPTED)
        status = call.command->exit_status(argv, status);
    if (status == STATUS_INTERRUPTED)
        return die_of(interrupt_pending());
    if (call.wrapped < 0)
        return status;
    return WIFSIGNALED(call.wrapped) ? die_of(WTERMSIG(call.wrapped)) : WEXITSTATUS(call.wrapped);
}

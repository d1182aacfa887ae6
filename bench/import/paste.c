/* Writes and reads the block for pasting. */
#include "bench/import/paste.h"

#include "bench/import/readers.h"
#include "bench/result/convert.h"
#include "bench/result/identity.h"

#define BEGIN "exitbench-result:"
#define END "exitbench-end:"
#define PLAIN "plain-without-barrier"

enum { WIDTH = 64 /* which leaves room for quoting */, LONGEST_WORD = 2048 };

/* Nothing here names the machine or its user. A kernel's release can, so only its numbers stay. */
static name_list host_fields = {"cpu",       "vendor",    "family", "model",   "stepping",
                                "microcode", "core_type", "kernel", "backend", "smt",
                                "tsc_hz",    "core_hz",   NULL};

static const char *with_replaced(const char *text, const char *bytes, char by)
{
    SCOPED_POINTER(char) copy = text_copy(text);

    for (char *c = copy; *c; c++)
        if (strchr(bytes, *c) || *c < ' ')
            *c = by;
    return textf("%s", copy);
}

/* A word that is too long for a line goes on in further ones, which start with a comma. */
static void add_word(struct texts *words, const char *name, const char *value)
{
    if (same_text(value, ""))
        return;
    const char *rest = textf("%s:%s", name, with_replaced(value, " =>", '~'));

    while (strlen(rest) > WIDTH && memrchr(rest + 1, ',', WIDTH)) {
        const char *comma = memrchr(rest + 1, ',', WIDTH);
        PUSH(*words, textf("%.*s", (int)(comma - rest), rest));
        rest = comma;
    }
    PUSH(*words, textf("%.*s", WIDTH, rest));
}

static const char *figure_text(struct interval figure)
{
    return isnan(figure.value) ? NULL
                               : textf("%.1f+-%.1f", figure.value, figure.high - figure.value);
}

static void add_figure(struct texts *words, const struct row *row)
{
    const char *marks[] = {
        row->quoted.unit == UNIT_TSC ? unit_names[UNIT_TSC] : NULL,
        row->rounds == ROUNDS_ALONE ? NULL : state_names[row_leading_state(row)],
        row->quoted.basis > BASIS_MEASURED ? basis_names[row->quoted.basis] : NULL,
        row->on_top_of ? "mitigated" : NULL,
        row->variant.unverified ? "unverified" : NULL,
        row->variant.route ? textf("by-%s", row->variant.route) : NULL,
        row->variant.stands_for ? textf("as-%s", row->variant.stands_for) : NULL};
    const char *text = figure_text(row->figures[QUOTED]);

    for (size_t i = 0; i < COUNT(marks); i++)
        if (marks[i])
            text = textf("%s,%s", text, marks[i]);
    add_word(words, textf("%s/%s", row->key.exit, row->key.mitigation), text);
}

const char *paste_write(const struct result *host, const struct rows *figures,
                        const struct properties *remarks)
{
    SCOPED(texts) words = {0}, lines = {0};

    for (const char *const *name = host_fields; *name; name++) {
        const char *value = or_else(schema_get(&host_schema, &host->host, *name), "");
        int length =
            (int)(same_text(*name, "kernel") ? strspn(value, "0123456789.") : strlen(value));
        add_word(&words, *name, textf("%.*s", length, value));
    }
    add_word(&words, "nested", host->host.nested == FLAG_YES ? "yes" : "no");
    add_word(&words, "vmscape", property_find(&host->host.vulnerabilities, "vmscape"));
    EACH(row, *figures) {
        add_figure(&words, row);
    }
    add_word(&words, PLAIN, figure_text(host->plain_without_barrier));
    EACH(remark, *remarks) {
        add_word(&words, remark.name, remark.value);
    }

    PUSH(lines, textf(BEGIN "%s", host->tool_version));
    PUSH(lines, "");
    EACH(word, words) {
        const char **line = &lines.items[lines.count - 1];
        if (strlen(*line) + 1 + strlen(word) > WIDTH && (*line)[0])
            PUSH(lines, word);
        else
            *line = textf("%s%s%s", *line, (*line)[0] ? " " : "", word);
    }
    PUSH(lines, textf(END "%s\n", short_digest(texts_join(&words, " "))));
    return texts_join(&lines, "\n");
}

bool is_paste(const char *text)
{
    return strstr(text, BEGIN) != NULL;
}

static void read_mark(struct row *row, const char *mark)
{
    if (choice_named(basis_names, mark))
        row->quoted.basis = choice_named(basis_names, mark);
    if (choice_named(unit_names, mark))
        row->quoted.unit = choice_named(unit_names, mark);
    if (same_text(mark, state_names[STATE_ALL]))
        row->rounds = ROUNDS_UNSORTED;
    if (same_text(mark, state_names[STATE_SHARED])) {
        row->rounds = ROUNDS_SELDOM_ALONE;
        row->quoted.state = state_names[STATE_SHARED];
    }
    if (same_text(mark, "mitigated"))
        row->on_top_of = "barrier";
    if (starts_with(mark, "by-"))
        row->variant.route = textf("%s", mark + strlen("by-"));
    if (starts_with(mark, "as-"))
        row->variant.stands_for = with_replaced(mark + strlen("as-"), "~", ' ');
    row->variant.unverified |= same_text(mark, "unverified");
}

/* Moves *text past it. */
static struct interval scan_figure(char **text)
{
    double value = strtod(*text, text);
    double reach = strtod(*text + strspn(*text, "+-"), text);

    return (struct interval){value, value - reach, value + reach, NAN};
}

static void read_figure(struct result *result, char *name, char *text)
{
    struct row *row = result_add_row(result);
    struct interval figure = scan_figure(&text);
    const char *exit = textf("%s", strsep(&name, "/"));
    enum reach vm_exit = same_text(exit, "outl") ? REACH_USER_EXIT : REACH_KERNEL_EXIT;

    row->key = (struct row_key){.exit = exit,
                                .mitigation = textf("%s", name),
                                .site = "vmm",
                                .depth = NAN,
                                .reach = same_text(exit, "syscall") ? REACH_SYSCALL : vm_exit};
    row->status = ROW_OK;
    row->rounds = ROUNDS_ALONE;
    row->quoted = (struct quoted_marks){UNIT_CORE, NULL, BASIS_MEASURED};
    while (text)
        read_mark(row, strsep(&text, ","));
    row->quoted.state = state_names[row_leading_state(row)];
    row->figures[QUOTED] = figure;
    double hz = unit_hz(&result->host, row->quoted.unit);
    row->figures[QUOTED_NS] = interval_scaled(figure, 1e9 / hz);
    row->figures[row_is_baseline(row) ? CYCLES : COST] =
        interval_scaled(figure, result->host.tsc_hz / hz);
}

static void read_word(struct result *result, const char *word)
{
    SCOPED_POINTER(char) name = text_copy(word);
    char *value = name;

    strsep(&value, ":");
    if (value && strchr(name, '/')) {
        read_figure(result, name, value);
        return;
    }
    const char *text = with_replaced(or_else(value, ""), "~", ' ');
    if (is_one_of(name, host_fields))
        schema_set(&host_schema, &result->host, name, text);
    else if (same_text(name, "nested"))
        result->host.nested = flag_of(same_text(text, "yes"));
    else if (same_text(name, "vmscape"))
        PUSH(result->host.vulnerabilities, ((struct property){"vmscape", text}));
    else if (same_text(name, PLAIN) && value)
        result->plain_without_barrier = scan_figure(&value);
    else if (same_text(name, "failed") && !same_text(text, "none"))
        result_warn(result, "These checks of the self-test failed: %s.", text);
}

static int read_block(const char *version, const struct texts *words, struct results *results)
{
    struct result *result = result_new(&measure_kind);

    result->tool_version = version;
    for (size_t i = 0; i < words->count;) {
        const char *word = words->items[i++];
        for (; i < words->count && words->items[i][0] == ',' && strlen(word) < LONGEST_WORD; i++)
            word = textf("%s%s", word, words->items[i]);
        read_word(result, word);
    }
    if (same_text(result->host.backend, "pvm"))
        result_warn(result, SOFTWARE_KVM_WARNING);
    if (same_text(result->host.backend, "emulated"))
        result_mark_functional(result, "the CPU is emulated");
    json_auto_t *record = result_to_json(result);
    return saved_read(record, results);
}

int paste_read(char *text, struct results *results)
{
    SCOPED(texts) words = {0};
    const char *version = NULL;

    for (char *rest = strstr(text, BEGIN); rest;) {
        const char *word = strsep(&rest, " \t\n>");
        if (starts_with(word, BEGIN) && !version) {
            version = textf("%s", word + strlen(BEGIN));
            words.count = 0;
        } else if (version && starts_with(word, END)) {
            if (!same_text(word + strlen(END), short_digest(texts_join(&words, " "))))
                return REFUSE(
                    "the pasted block was changed or has lost some words; copy it again, whole");
            TRY(read_block(version, &words, results));
            version = NULL;
        } else if (version && word[0]) {
            PUSH(words, word);
        }
    }
    return version ? REFUSE("the pasted block has no line " END "; copy it again, whole")
                   : STATUS_OK;
}

/* Plain ASCII within 72 columns, fit for a kernel mailing list. */
#include "bench/report/document.h"

enum { WIDTH = 72, WIDEST_CELL = 26, NARROWEST_NAME = 11, LABEL_WIDTH = 11 };

#define BOLD "1"
#define RED "31"
#define GREEN "32"
#define YELLOW "33"

struct page {
    FILE *out;
    bool colour, has_text;
    size_t column;
};

static void paint(const struct page *page, const char *code)
{
    if (page->colour)
        fprintf(page->out, "\033[%sm", code);
}

static void end_line(struct page *page)
{
    fputc('\n', page->out);
    page->column = 0;
}

static void begin_paragraph(struct page *page)
{
    if (page->has_text)
        end_line(page);
}

static void move_to(struct page *page, size_t column)
{
    for (; page->column < column; page->column++)
        fputc(' ', page->out);
}

/* Each byte takes one column, and none can be a terminal's control code. */
static void put(struct page *page, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        fputc(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?', page->out);
    page->column += length;
    page->has_text = true;
}

/* Continues the line with text, wrapped to lines that start at indent, and ends it. */
static void flow(struct page *page, const char *text, size_t indent)
{
    while (*(text += strspn(text, " \n"))) {
        size_t length = LEAST(strcspn(text, " \n"), WIDTH - indent);
        size_t start = page->column < indent || !page->column ? indent : page->column + 1;
        if (start + length > WIDTH) {
            end_line(page);
            start = indent;
        }
        move_to(page, start);
        put(page, text, length);
        text += length;
    }
    end_line(page);
}

static void heading(struct page *page, const char *text)
{
    paint(page, BOLD);
    flow(page, text, 0);
    paint(page, "");
}

/* The interval at the end of a cell. A column lines its figures up where those begin. */
static size_t tail_length(const char *text, const struct column *column)
{
    const char *tail = column->kind == COLUMN_NUMBER ? strstr(text, " +-") : NULL;
    return tail ? strlen(tail) : 0;
}

/* The first column, and as many of the others as one line holds. */
struct band {
    const size_t *widths, *tails;
    size_t first, end, gap;
};

/* A NULL line is the headings. */
static void write_row(struct page *page, const struct table *table, const struct band *band,
                      const struct line *line)
{
    size_t end = 0;
    for (size_t c = 0; c < band->end; c = MOST(c + 1, band->first)) {
        const struct column *column = &table->columns.items[c];
        size_t start = c ? end + band->gap : 0;
        end = start + band->widths[c];
        const char *text = line ? cell_of(line, c) : column->heading;
        size_t length = strlen(text), tail = tail_length(text, column);
        if (column->kind == COLUMN_PROSE || length > band->widths[c]) {
            flow(page, text, LEAST(start, WIDTH / 2));
            continue;
        }
        size_t margin =
            tail ? LEAST(band->tails[c] - LEAST(tail, band->tails[c]), band->widths[c] - length)
                 : 0;
        if (length)
            move_to(page, column->kind == COLUMN_NUMBER ? end - length - margin : start);
        bool is_slower = column->kind == COLUMN_VERDICT && same_text(text, "slower");
        bool is_faster = column->kind == COLUMN_VERDICT && same_text(text, "faster");
        if (is_slower || is_faster)
            paint(page, is_slower ? RED : GREEN);
        put(page, text, length);
        if (is_slower || is_faster)
            paint(page, "");
    }
    if (page->column)
        end_line(page);
}

static size_t band_end(const struct table *table, const size_t *widths, size_t first, size_t gap)
{
    size_t used = widths[0], end = first;
    for (; end < table->columns.count && used + gap + widths[end] <= WIDTH; end++)
        used += gap + widths[end];
    return end;
}

static size_t measure_column(const struct table *table, size_t c, size_t *tail)
{
    const struct column *column = &table->columns.items[c];
    size_t limit = column->kind == COLUMN_NUMBER ? WIDTH - WIDEST_CELL - 2 : WIDEST_CELL;
    size_t width = LEAST(strlen(column->heading), limit), head = 0;
    if (column->kind == COLUMN_PROSE)
        return WIDEST_CELL;
    EACH(line, table->lines) {
        const char *text = cell_of(line, c);
        size_t length = strlen(text), own_tail = tail_length(text, column);
        /* A longer text gets a line of its own. */
        if (length > limit)
            continue;
        width = MOST(width, length);
        *tail = MOST(*tail, own_tail);
        head = own_tail ? MOST(head, length - own_tail) : head;
    }
    return LEAST(MOST(width, head + *tail), limit);
}

static void write_bands(struct page *page, const struct table *table)
{
    size_t widths[MAX_COLUMNS] = {0}, tails[MAX_COLUMNS] = {0};
    for (size_t c = 0; c < table->columns.count; c++)
        widths[c] = measure_column(table, c, &tails[c]);
    /* Rather than split the table, give its longest names a line of their own. */
    size_t rest = table->columns.count - 1;
    for (size_t c = 1; c < table->columns.count; c++)
        rest += widths[c];
    if (rest + NARROWEST_NAME <= WIDTH)
        widths[0] = LEAST(widths[0], WIDTH - rest);
    for (struct band band = {widths, tails, 1, 0, 0}; band.end < table->columns.count;
         band.first = band.end) {
        band.gap = band_end(table, widths, band.first, 2) < table->columns.count &&
                           band_end(table, widths, band.first, 1) == table->columns.count
                       ? 1
                       : 2;
        band.end = band_end(table, widths, band.first, band.gap);
        if (band.first > 1)
            end_line(page);
        write_row(page, table, &band, NULL);
        EACH(line, table->lines) {
            write_row(page, table, &band, line);
            if (band.first == 1 && line->annotation)
                flow(page, textf("(%s)", line->annotation), 2);
        }
    }
}

static void write_table(struct page *page, const struct table *table)
{
    begin_paragraph(page);
    if (table->title)
        heading(page, table->title);
    if (table->lines.count)
        write_bands(page, table);
    if (table->footer)
        flow(page, table->footer, 0);
}

static void write_list(struct page *page, const struct texts *items, const char *mark)
{
    EACH(item, *items) {
        put(page, mark, strlen(mark));
        flow(page, item, mark[0] ? 2 : 0);
    }
}

static void write_listing(struct page *page, const char *text)
{
    begin_paragraph(page);
    while (*text) {
        size_t length = LEAST(strcspn(text, "\n"), (size_t)WIDTH);
        put(page, text, length);
        end_line(page);
        text += length + (text[length] == '\n');
    }
}

static void write_conclusion(struct page *page, const struct document *document)
{
    begin_paragraph(page);
    if (document->conclusion)
        heading(page, document->conclusion);
}

static void write_details(struct page *page, const struct document *document)
{
    begin_paragraph(page);
    heading(page, document->title);
    EACH(fact, document->facts) {
        put(page, fact.name, strnlen(fact.name, WIDEST_CELL));
        flow(page, fact.value, LABEL_WIDTH);
    }
    EACH(table, document->tables) {
        if (table->is_detail && is_shown(document, table))
            write_table(page, table);
    }
    if (document->notes.count)
        begin_paragraph(page);
    write_list(page, &document->notes, "-");
    if (!document->result->command.count)
        return;
    begin_paragraph(page);
    flow(page, "Repeat with:", 0);
    fputs(command_text(&document->result->command, WIDTH), page->out);
}

void render_text(const struct document *document, FILE *out)
{
    const char *terminal = or_else(getenv("TERM"), "dumb");
    struct page page = {.out = out,
                        .colour = isatty(fileno(out)) && !getenv("NO_COLOR") &&
                                  !same_text(terminal, "dumb")};

    if (document->opens_with_conclusion)
        write_conclusion(&page, document);
    EACH(table, document->tables) {
        if (!table->is_detail && is_shown(document, table))
            write_table(&page, table);
    }
    if (document->opens_with_conclusion)
        begin_paragraph(&page);
    else
        write_conclusion(&page, document);
    write_list(&page, &document->notices, "");
    if (document->host)
        flow(&page, document->host, 0);
    paint(&page, YELLOW);
    write_list(&page, &document->result->warnings, "!");
    paint(&page, "");
    if (document->verbose)
        write_details(&page, document);
    if (document->listing)
        write_listing(&page, document->listing);
}

void write_paragraph(FILE *out, const char *text)
{
    flow(&(struct page){.out = out}, text, 0);
}

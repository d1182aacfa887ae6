/* Joins the text of scanned QR pages (lib/method/qr_page.h) into a serial log. */
#include "bench/import/readers.h"
#include "lib/method/qr_page.h"

enum { FORMAT, BOOT, NUMBER, PAGES, FIELDS };

struct scan {
    uint64_t fields[FIELDS]; /* of the first page */
    const char *data[QR_MOST_PAGES + 1];
    size_t damaged;
};

bool is_qr_text(const char *text)
{
    const char *mark = strstr(text, QR_MARK);

    return mark && match_prefix(mark + strlen(QR_MARK), "#:");
}

/* Scanners and mailers may wrap a page, so white space within it means nothing. */
static void drop_spaces(char *text)
{
    for (const char *from = text; *from; from++)
        if (!strchr(" \t\n>", *from))
            *text++ = *from;
    *text = '\0';
}

static int add_page(struct scan *scan, const char *page)
{
    const char *at = page + strlen(QR_MARK);
    uint64_t fields[FIELDS];
    bool is_whole = true;

    for (size_t i = 0; i < FIELDS && is_whole; i++)
        is_whole = scan_unsigned(&at, &fields[i]) && *at++ == ':';
    size_t length = is_whole ? strspn(at, QR_DIGITS) : 0;
    if (!is_whole || fields[PAGES] > QR_MOST_PAGES || fields[NUMBER] > fields[PAGES] ||
        !starts_with(at + length, textf(":%u", log_checksum(page, (size_t)(at + length - page))))) {
        scan->damaged++;
        return STATUS_OK;
    }
    if (fields[FORMAT] > LOG_VERSION)
        return REFUSE(
            "the QR pages have format %lu, and this release reads up to %d; upgrade exitbench",
            fields[FORMAT], LOG_VERSION);
    if (scan->fields[PAGES] &&
        (fields[BOOT] != scan->fields[BOOT] || fields[PAGES] != scan->fields[PAGES]))
        return REFUSE("the QR pages are from two boots; put each boot's in a file of its own");
    memcpy(scan->fields, fields, sizeof(fields));
    scan->data[fields[NUMBER]] = textf("%.*s", (int)length, at);
    return STATUS_OK;
}

static int require_all(const struct scan *scan)
{
    SCOPED(texts) missing = {0};

    for (uint64_t page = 1; page <= scan->fields[PAGES]; page++)
        if (!scan->data[page])
            PUSH(missing, textf("%lu", page));
    if (!scan->fields[PAGES])
        return REFUSE("every QR page in it is damaged; scan them again");
    if (missing.count)
        return REFUSE("QR page %s of %lu is %s; scan that again, and add its text to the file",
                      texts_in_words(&missing), scan->fields[PAGES],
                      scan->damaged ? "damaged or missing" : "missing");
    return STATUS_OK;
}

NAMED_LIST(codes, uint32_t);

static void write_records(const struct scan *scan, FILE *out)
{
    SCOPED(codes) codes = {0};
    uint32_t bits = 0, held = 0;

    for (uint64_t page = 1; page <= scan->fields[PAGES]; page++) {
        for (const char *digit = scan->data[page]; *digit; digit++) {
            bits = bits << 5 | (uint32_t)strtol((char[]){*digit, '\0'}, NULL, 32);
            for (held += 5; held >= 4; held -= 4)
                PUSH(codes, bits >> (held - 4) & 15);
        }
    }
    for (size_t i = 0; i < codes.count; i++) {
        const uint32_t *code = codes.items + i;
        if (code[0] == QR_BYTE)
            i += 2;
        else if (code[0] == QR_WORD)
            i++;
        if (i < codes.count && code[0] == QR_BYTE)
            fputc((int)(code[1] << 4 | code[2]), out);
        else if (i < codes.count)
            fputs(qr_word(code[0] == QR_WORD ? QR_WORD + code[1] : code[0]), out);
    }
}

int qr_parse(char *text, struct results *records)
{
    struct writer plain, log;
    struct scan scan = {0};
    size_t number = 0;

    drop_spaces(text);
    for (const char *page = text; (page = strstr(page, QR_MARK)); page++)
        TRY(add_page(&scan, page));
    TRY(require_all(&scan));

    writer_open(&plain);
    write_records(&scan, plain.out);
    char *rest = text_copy(writer_close(&plain));
    for (size_t size = strlen(rest); size && rest[size - 1] == '0'; size--)
        rest[size - 1] = '\0';

    writer_open(&log);
    for (rest += *rest == '\n' ? 1 : 0; rest;) {
        const char *record = strsep(&rest, "\n");
        number = starts_with(record, "begin ") ? 0 : number + 1;
        const char *line = textf(LOG_MARK "%lu %zu %s", scan.fields[FORMAT], number, record);
        fprintf(log.out, "%s *%08x\n", line, log_checksum(line, strlen(line)));
    }
    return serial_parse(text_copy(writer_close(&log)), records);
}

/* `list --show`: the code of one mitigation. */
#include "bench/measure/records/diagnosis.h"
#include "bench/report/view.h"

#define FIELDS                                                                                     \
    "mitigation code.size code.entry code.sha256 code.bytes code.alignment code.instructions"

static void build(struct document *document, const struct result *result)
{
    EACH(row, result->rows) {
        const char *count = row->code.instructions > 0
                                ? textf("%.0f instructions in ", row->code.instructions)
                                : "";
        document->conclusion =
            textf("%s has %s%s bytes, and is entered at byte %s.", or_else(row->key.mitigation, ""),
                  count, count_text(row->code.size), count_text(row->code.entry));
        ADD_NOTE(document, "Address 0 starts a 64-byte line.");
        ADD_NOTE(document, "SHA-256: %s", or_else(row->code.sha256, ""));
        document->listing = or_else(listed_row_of(row)->listing, "");
        note_row(document, row);
    }
}

VIEW(code, &code_kind, "exitbench: the code that runs", FIELDS, build);

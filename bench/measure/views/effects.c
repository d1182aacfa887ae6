/* Puts effects, margins and the predictors' sizes into words. */
#include "bench/measure/views/effects.h"

const char *margin_text(struct effect_finding finding)
{
    if (isfinite(finding.margin + finding.margin_of))
        return textf("%.0f of %.0f", finding.margin, finding.margin_of);
    return isfinite(finding.margin) ? textf("%+.0f", finding.margin) : NULL;
}

static const char *history_in_words(const struct history *history)
{
    if (history->effect != EFFECT_SHOWN)
        return "its length is inconclusive";
    if (isnan(history->length))
        return textf("survives %s taken conditional branches, and is gone after %s",
                     count_text(history->survives), count_text(history->gone_after));
    const char *text = textf("%.0f taken branches long; it records these kinds: %s",
                             history->length, texts_join(&history->records, ", "));
    if (history->ignores.count)
        remark(&text, "it ignores these: %s", texts_join(&history->ignores, ", "));
    if (history->published)
        remark(&text, "published: %s", history->published);
    return text;
}

void add_size_facts(struct document *document, const struct sizes *sizes)
{
    const struct return_stack *returns = &sizes->returns;
    const char *text = isfinite(returns->depth) ? textf("%.0f entries deep", returns->depth) : NULL;

    ADD_FACT(document, "History", "%s", history_in_words(&sizes->history));
    if (returns->enumerated > 0)
        remark(&text, "CPUID gives %.0f", returns->enumerated);
    if (returns->published)
        remark(&text, "published: %s", returns->published);
    if (returns->depth < returns->enumerated && document->result->host.nested == FLAG_YES)
        remark(&text, "this is a VM, whose hypervisor may give it only 32");
    if (text)
        ADD_FACT(document, "Returns", "%s", text);
}

void add_effect_notes(struct document *document)
{
    ADD_NOTE(
        document,
        "A margin such as +2 counts the recorded branches beyond those that clear the history. "
        "One such as '1 of 32' counts the return stack's entries that are replaced.");
    ADD_NOTE(document, "An effect is evidence from this CPU only, timed inside one process. It is "
                       "no proof of security, and no replacement for the vendor's guidance.");
}

const char *effects_in_words(const struct group *rows)
{
    SCOPED(texts) absent = {0};
    const struct row *cheapest = NULL;
    size_t clearing = 0;

    EACH_OF(struct row, row, rows) {
        if (row->finding.effect == EFFECT_ABSENT)
            PUSH(absent, or_else(row->key.mitigation, ""));
        if (row->finding.effect != EFFECT_SHOWN || row->finding.probe != PROBE_HISTORY)
            continue;
        clearing++;
        if (!cheapest || row->figures[QUOTED].value < cheapest->figures[QUOTED].value)
            cheapest = row;
    }
    const char *best = "";

    if (cheapest) {
        const char *name = or_else(cheapest->key.mitigation, "");
        const char *spare = isfinite(cheapest->finding.margin)
                                ? textf(", with %.0f branches to spare", cheapest->finding.margin)
                                : "";
        best = textf(" %s%s. " EFFECT_LIMIT,
                     clearing + absent.count > 1
                         ? textf("The cheapest that clears the branch history is %s", name)
                         : textf("%s clears the branch history", name),
                     spare);
    }
    if (!absent.count)
        return best;
    return textf("%s The effect of %s is absent on this CPU.", best, names_in_brief(&absent));
}

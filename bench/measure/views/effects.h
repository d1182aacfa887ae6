/* What the views that show a sequence's effect share. */
#pragma once

#include "bench/report/view.h"
#include "bench/verify/records/checks.h"

/* The margin in words: "+2", or "1 of 32". Nothing if it has none. */
const char *margin_text(struct effect_finding finding);
/* The facts of the predictors' sizes. */
void add_size_facts(struct document *document, const struct sizes *sizes);
/* What a margin is, and what an effect does not prove. */
void add_effect_notes(struct document *document);
/* Sentences, each after a space, on which rows do their job and which of those is the cheapest. */
const char *effects_in_words(const struct group *rows);

/* It follows every claim that a sequence clears. */
#define EFFECT_LIMIT "That is evidence from this CPU only, and no proof of security."

/* What a comparison's changes come to, in words. */
#pragma once

#include "bench/compare/records/comparison.h"

bool times_a_command(const struct change_row *row);
const char *change_name(const struct change_row *row);
/* The name of the row's new side, or with NULL that of the old one. */
const char *shown_side(const struct comparison *comparison, const struct change_row *row);
const char *verdict_of(const struct change_row *row, const struct change *change);
/* The largest change that is real, or else what can be said without one. */
const char *changes_in_words(const struct comparison *comparison);

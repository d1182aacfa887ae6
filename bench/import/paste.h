/*
 * The block that `doctor --self-test` ends with, for pasting into an issue or a mail.
 *
 * It is a list of words such as kernel:6.17 between two marks, so quoting and wrapping cannot
 * change it. Its last word is a digest of the others.
 */
#pragma once

#include "bench/result/result.h"

/* remarks are further words, which a reader passes over. */
const char *paste_write(const struct result *host, const struct rows *figures,
                        const struct properties *remarks);
bool is_paste(const char *text);
/* Appends a measurement for each block. */
int paste_read(char *text, struct results *results);

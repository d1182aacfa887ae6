/* Undoes what editors, terminals and mailers do to a text file. Line numbers stay as they were. */
#pragma once

#include "lib/base/files.h"

/* Leaves UTF-8 with no byte order mark and no NUL. UTF-16 is known by its mark. */
void text_decode(struct bytes *text);
/* For pasted text: LF line ends, no escape sequences, and plain spaces for no-break ones. */
void text_tidy(struct bytes *text);
/* Blanks the marks of mail quoting at the start of each line. */
void text_unquote(char *text);

/* Undoes what editors and terminals do to a text file. Line numbers stay as they were. */
#pragma once

#include "host-vmm/base/files.h"

/*
 * Leaves UTF-8 with LF line ends and no NUL: UTF-16 is converted, byte order marks and terminal
 * escape sequences go, and no-break spaces become plain ones.
 */
void text_decode(struct bytes *text);

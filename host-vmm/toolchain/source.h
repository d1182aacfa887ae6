/* The steps from a pasted text to one that an assembler takes. Each keeps the line numbers. */
#pragma once

#include "host-vmm/base/text.h"
#include "host-vmm/toolchain/object.h"

/* patch.c. Leaves the new side of a patch or of its pasted lines, and any other text whole. */
int patch_apply(char *text, struct error *error);

/* words.c */
size_t name_length(const char *text);
/* Where the name stands in text as a whole word, or NULL. */
const char *find_name(const char *text, const char *name);
/* Blanks the includes of kernel headers, and the annotations, which emit no code. */
void drop_includes(char *text);
void drop_annotations(char *text);
bool has_directives(const char *text);
bool is_nasm_path(const char *path);

/* tools.c. Runs a program on text, given as its last argument after "-o OUTPUT". */
struct tool_run {
    const char *path; /* that the user knows the text by */
    struct texts words;
    struct bytes made; /* the caller's to free */
    const char *said;  /* all that it printed */
};

/* Starts the words with the program, and the source's folder for includes. */
struct tool_run tool_begin(const char *program, const char *path);
/* Frees the words. STATUS_FAILED means that the program refused the text. */
int tool_run(struct tool_run *run, const char *text, struct error *error);

/* condition.c. No conditional may be false only because nobody set its name. */
int preprocess(const struct sequence_file *file, const char *text, struct bytes *made,
               struct error *error);
/* The same rule for the assembler's own conditionals, which start with mark. Adds their options. */
int decide_conditionals(const struct sequence_file *file, const char *text, char mark,
                        struct texts *words, struct error *error);
/* Fails if any of these names is left for the user to decide. Empties the list. */
int refuse_undecided(const struct sequence_file *file, struct texts *names, struct error *error);

/* The steps from a pasted text to one that an assembler takes. Each keeps the line numbers. */
#pragma once

#include "bench/assemble/object.h"

#define OFF "0" /* the value of a setting that is off, however it was spelt */

enum syntax { ATT, INTEL, NASM };

/* One way in which a file may be meant. */
struct recipe {
    const struct sequence_file *file;
    const char *text;
    enum syntax syntax;
    bool is_preprocessed;
    /* A setting is a macro, unless its name is in one of these. */
    struct texts variables; /* data, because a macro would make n(%rip) an offset */
    struct texts symbols;   /* the assembler's own, because a macro would spoil .ifdef n */
};

/* words.c */
/* Only its author knows which lines of a patch or a mail are the code. */
int refuse_patch(const char *text);
/* Adds the first name of each comparison of texts in which no name stands for anything. */
void find_constant_comparisons(const struct recipe *recipe, struct texts *names);
size_t name_length(const char *text);
/* Blanks the includes of kernel headers, and the annotations, which emit no code. */
void drop_includes(char *text);
void drop_annotations(char *text);
bool has_directives(const char *text);
bool is_nasm_path(const char *path);
/* Fails if any of these names is left for the user to decide. */
int refuse_undecided(const struct sequence_file *file, const struct texts *names);

/* tools.c. Runs a program on text, given as its last argument after "-o OUTPUT". */
struct tool_run {
    const char *path; /* that the user knows the text by */
    struct texts words;
    const char *listing_option; /* if set, the listing's path is added to it */
    struct bytes made, listing;
    const char *said; /* all that it printed */
};

/* Starts the words with the program, and the source's folder for includes. */
struct tool_run tool_begin(const char *program, const char *path);
/* STATUS_FINDING means that the program refused the text, and STATUS_FAILED that it was stopped. */
int tool_run(struct tool_run *run, const char *text);
void tool_free(struct tool_run *run);
FREED_BY(tool_run, tool_free);

/*
 * preprocess.c and assemble.c. No conditional may be false only because nobody set its name.
 * Each plain function is one run of the tool, without that check.
 */
int preprocess(const struct recipe *recipe, const struct texts *undefined, const char *option,
               struct tool_run *run);
int preprocess_checked(const struct recipe *recipe, struct tool_run *run);
struct tool_run assembler_begin(const struct recipe *recipe, const struct texts *undefined);
int assemble_checked(const struct recipe *recipe, const char *text, struct tool_run *run);

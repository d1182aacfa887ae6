/*
 * Two or more sides that take turns, in shuffled rounds, until their comparison is clear.
 *
 * A side with a prefix is measured by a copy of this program that the prefix starts. That copy
 * gets its job in one word, since ssh and virtme-ng pass their arguments through a shell.
 */
#pragma once

#include "bench/engine/session.h"
#include "bench/result/explanation.h"

/* What each side measures in one turn. */
struct side_job {
    const char *const *command; /* ending in NULL; with no words, the exits */
    const char *const *exits;   /* the same */
    double seconds;
    bool by_cpu_time; /* of the command, and not by the clock */
};

struct turn_taker {
    const char *name;
    struct texts prefix;
    bool takes_one_word;  /* its last option takes the program and its arguments, for a shell */
    enum control control; /* of a side without a prefix */
    struct results turns;
};

NAMED_LIST(turn_takers, struct turn_taker);

/* One turn in this process. The session has read its host. The caller frees *result. */
int side_measure(struct session *session, struct side_job job, enum control control,
                 struct result **result, struct error *error);
/* What the copy does with its word: it prints one turn's result. */
int side_serve(struct session *session, const char *word, struct error *error);

/*
 * program is this one's path inside the sides. The request's seconds and launches, if given, set
 * the time or the rounds. *comparison is that of the finished rounds, even on failure; or NULL.
 */
int sides_compare(struct session *session, struct turn_takers *sides, struct side_job job,
                  const char *program, struct result **comparison, struct error *error);
void sides_free(struct turn_takers *sides);
/* turn.c. One turn of any side. */
int side_turn(struct session *session, struct turn_taker *side, struct side_job job,
              const char *program, struct error *error);

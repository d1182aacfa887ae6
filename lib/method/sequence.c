/* Looks up the built-in sequences. */
#include "lib/method/sequence.h"

const struct sequence *sequence_find(const char *name)
{
    FOR_EACH_SEQUENCE(s) {
        if (__builtin_strcmp(s->name, name) == 0)
            return s;
    }
    return NULL;
}

const char *trial_clobbered(uint32_t answer)
{
    static const char *const names[] = {"rsp", "rbx", "rbp", "r12",
                                        "r13", "r14", "r15", "the direction flag"};
    return answer >= 1 && answer <= COUNT(names) ? names[answer - 1] : "its caller's state";
}

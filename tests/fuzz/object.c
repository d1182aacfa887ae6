/* The linker of users' object files. */
#include <stdlib.h>

#include "bench/assemble/object.h"
#include "lib/method/arena.h"
#include "tests/fuzz/exercise.h"

void fuzz(const uint8_t *data, size_t size)
{
    static uint8_t arena[ARENA_SIZE];
    struct bytes file = copy_of(data, size);
    for (int named = 0; named < 2; named++) {
        struct linked linked;
        uint64_t random = 1;
        uint32_t entry;
        if (object_link(&file, named ? "wipe_history" : NULL, &linked) != STATUS_OK)
            continue;
        if (linked.code.entry >= linked.text_size ||
            !arena_fill(arena, &linked.code, 1, &random, &entry))
            abort();
    }
}

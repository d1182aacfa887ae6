/* What is done to a user's assembly before any tool sees it. */
#include "bench/assemble/source.h"

#include <stdlib.h>

#include "lib/base/decode.h"
#include "tests/fuzz/exercise.h"

void fuzz(const uint8_t *data, size_t size)
{
    struct bytes bytes = copy_of(data, size);

    text_decode(&bytes);
    text_tidy(&bytes);
    char *text = (char *)bytes.data;
    refuse_patch(text);
    drop_includes(text);
    drop_annotations(text);
    has_directives(text);
}

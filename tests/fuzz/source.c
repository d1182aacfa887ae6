/* What is done to a user's assembly before any tool sees it. */
#include "host-vmm/toolchain/source.h"

#include <stdlib.h>

#include "host-vmm/base/decode.h"
#include "tests/fuzz/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes bytes = copy_of(data, size);
    struct define define = {"FOO", "0"};
    struct sequence_file file = {"f.S", NULL, {&define, 1}};
    struct texts words = {0};
    struct error error;

    text_decode(&bytes);
    text_tidy(&bytes);
    char *text = (char *)bytes.data;
    patch_apply(text, &error);
    drop_includes(text);
    drop_annotations(text);
    decide_conditionals(&file, text, has_directives(text) ? '%' : '.', &words, &error);
    free(words.items);
    free(bytes.data);
    forget_interned_texts();
    return 0;
}

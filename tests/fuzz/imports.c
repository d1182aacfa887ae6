/* Other tools' output. */
#include <stdlib.h>

#include "bench/import/read.h"
#include "tests/fuzz/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes text = copy_of(data, size);
    struct exit_rate rate;
    struct error error;
    exercise_results(data, size);
    if (kvm_stat_parse(&text, &rate, &error) == STATUS_OK && !(rate.mean >= 0 && rate.seconds > 0))
        abort();
    free(text.data);
    return 0;
}

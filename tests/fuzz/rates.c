/* Files of exit rates, and the messages of QEMU's monitor. */
#include <stdlib.h>

#include "bench/explain/rates/read.h"
#include "bench/import/read.h"
#include "tests/fuzz/exercise.h"

void fuzz(const uint8_t *data, size_t size)
{
    struct bytes text = copy_of(data, size);
    struct exit_rates rates = {0};
    struct results records = {0};

    SCOPED(vcpu_list) vcpus = {0};
    SCOPED_POINTER(char) copy = duplicate(text.data, text.size);
    qmp_parse(copy, &vcpus);
    domstats_parse(copy, &vcpus);
    rates_parse(&text, (double)(size % 2), &rates, &records);
    EACH(rate, rates) {
        if (!(rate.mean.value >= 0 && rate.seconds > 0))
            abort();
    }
}

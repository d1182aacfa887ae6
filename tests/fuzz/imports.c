/* Other tools' results. */
#include "tests/fuzz/exercise.h"

void fuzz(const uint8_t *data, size_t size)
{
    exercise_results(data, size);
}

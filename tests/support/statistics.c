/* Answers one request a line, such as ["rank", [1, 2], [3, 4]], so that SciPy can check
 * bench/stats. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/result/record.h"
#include "bench/stats/rounds.h"

/* Launches of rounds of [control, mitigation] levels, as a run would produce them. */
static struct interval whole_method(const json_t *launches)
{
    double costs[100];
    FOR_EACH(launch, launches) {
        struct rounds rounds;
        rounds_open(&rounds, 2);
        FOR_EACH(round, launch) {
            rounds_add(&rounds, (double[]){json_number_value(json_array_get(round, 0)),
                                           json_number_value(json_array_get(round, 1))});
        }
        costs[launch_index] = rounds_level(&rounds, 1, 0, 0, 1);
        rounds_close(&rounds);
    }
    return trimmed_interval(costs, json_array_size(launches));
}

static void answer(const json_t *request)
{
    const char *kind = as_text(json_array_get(request, 0));
    size_t n, m;
    double *a = get_numbers(json_array_get(request, 1), &n),
           *b = get_numbers(json_array_get(request, 2), &m);
    if (strcmp(kind, "holm") == 0) {
        holm_adjust(a, n);
        for (size_t i = 0; i < n; i++)
            printf("%.17g ", a[i]);
    } else {
        struct interval r = strcmp(kind, "trimmed") == 0   ? trimmed_interval(a, n)
                            : strcmp(kind, "student") == 0 ? student_interval(a[0], a[1], a[2])
                            : strcmp(kind, "welch") == 0   ? welch_interval(a, n, b, m, false)
                            : strcmp(kind, "yuen") == 0    ? welch_interval(a, n, b, m, true)
                            : strcmp(kind, "rank") == 0    ? rank_interval(a, n, b, m)
                                                        : whole_method(json_array_get(request, 1));
        printf("%.17g %.17g %.17g %.17g", r.value, r.low, r.high, r.p);
    }
    puts("");
    free(a);
    free(b);
}

int main(void)
{
    for (json_t *request; (request = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));
         json_decref(request))
        answer(request);
    return 0;
}

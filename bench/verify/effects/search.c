/* Finds the edge of each line, times the edges, and confirms the cheapest on fresh data. */
#include "bench/verify/effects/probes.h"

enum {
    NEAR = 2, /* an edge can be ragged, and a cost uneven, over so many places */
    FINAL_LINES = 4,
    LAST_FEW = 5,
    CONFIRMATIONS = 2,
};

/* Places in a line. Those below low have failed, as far as they were probed. */
struct bounds {
    size_t low, edge; /* edge is the width until one passes */
};

bool finding_passes(struct effect_finding finding, double least_margin)
{
    if (finding.probe == PROBE_RETURNS && !(finding.margin >= finding.margin_of))
        return false;
    return finding.effect == EFFECT_SHOWN &&
           (isnan(least_margin) || finding.margin >= least_margin);
}

/* Doubles before it halves, since a long sequence takes long to probe. width if it is done. */
static size_t next_place(const struct search *search, struct candidate *const *line,
                         struct bounds bounds)
{
    if (bounds.edge == search->width && bounds.low < search->width)
        return LEAST(2 * bounds.low, search->width - 1);
    if (bounds.low < bounds.edge)
        return (bounds.low + bounds.edge) / 2;
    for (size_t place = bounds.edge - LEAST(bounds.edge, NEAR); place < bounds.edge; place++)
        if (!line[place]->finding.effect)
            return place;
    return search->width;
}

/* Takes in all that is known of the line, and gives the place that it needs probed next. */
static size_t advance(const struct search *search, struct candidate *const *line,
                      double least_margin, size_t *edge)
{
    struct bounds bounds = {0, 0};

    for (; bounds.edge < search->width; bounds.edge++) {
        if (finding_passes(line[bounds.edge]->finding, least_margin))
            break;
        if (line[bounds.edge]->finding.effect)
            bounds.low = bounds.edge + 1;
    }
    *edge = bounds.edge;
    return next_place(search, line, bounds);
}

/* All lines advance together, so that one set of launches serves them all. */
static int find_edges(const struct search *search, double least_margin, struct candidates *edges)
{
    for (;;) {
        SCOPED(candidates) wanted = {0};
        edges->count = 0;
        for (size_t first = 0, edge; first < search->all.count; first += search->width) {
            size_t place = advance(search, search->all.items + first, least_margin, &edge);
            if (place < search->width)
                PUSH(wanted, search->all.items[first + place]);
            else if (edge < search->width)
                PUSH(*edges, search->all.items[first + edge]);
        }
        if (!wanted.count)
            return STATUS_OK;
        TRY(search->probe(search->self, &wanted));
    }
}

static int cheapest_first(const void *a, const void *b)
{
    double x = fmin((*(struct candidate *const *)a)->cost.value, INFINITY),
           y = fmin((*(struct candidate *const *)b)->cost.value, INFINITY);

    return compare_numbers(x, y);
}

static int time_and_sort(const struct search *search, struct candidates *candidates)
{
    TRY(search->time(search->self, candidates));
    SORT(*candidates, cheapest_first);
    return STATUS_OK;
}

static void add_with_neighbours(const struct search *search, const struct candidate *edge,
                                struct candidates *finalists)
{
    size_t at = 0;

    while (search->all.items[at] != edge)
        at++;
    for (size_t i = 0; i <= NEAR && at % search->width + i < search->width; i++)
        PUSH(*finalists, search->all.items[at + i]);
}

/* The search picks whatever looked best, so its own findings flatter the winner. */
static int confirm(const struct search *search, struct candidate *candidate, double least_margin,
                   bool *holds)
{
    *holds = isfinite(candidate->cost.value);
    for (int i = 0; i < CONFIRMATIONS && *holds; i++) {
        TRY(search->probe(search->self, &(struct candidates){&candidate, 1}));
        *holds = finding_passes(candidate->finding, least_margin);
    }
    return STATUS_OK;
}

int search_cheapest(const struct search *search, double least_margin, struct candidate **winner)
{
    SCOPED(candidates) edges = {0};

    *winner = NULL;
    TRY(find_edges(search, least_margin, &edges));
    EACH(edge, edges) {
        edge->on_edge |= isnan(least_margin);
    }
    if (edges.count > FINAL_LINES)
        TRY(time_and_sort(search, &edges));
    for (size_t first = 0; first < edges.count && !*winner; first += FINAL_LINES) {
        SCOPED(candidates) finalists = {0};
        for (size_t i = first; i < LEAST(first + FINAL_LINES, edges.count); i++)
            add_with_neighbours(search, edges.items[i], &finalists);
        TRY(time_and_sort(search, &finalists));
        /* Fewer candidates get more of the time each, which close costs need. */
        TRY(time_and_sort(search,
                          &(struct candidates){finalists.items, LEAST(finalists.count, LAST_FEW)}));
        for (size_t i = 0; i < finalists.count && !*winner; i++) {
            bool holds;
            TRY(confirm(search, finalists.items[i], least_margin, &holds));
            *winner = holds ? finalists.items[i] : NULL;
        }
    }
    return STATUS_OK;
}

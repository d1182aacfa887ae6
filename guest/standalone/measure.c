/* The host's blocks and shuffled rounds, in integers. A launch here is a fresh placement. */
#include "guest/shared/random.h"
#include "guest/standalone/standalone.h"

int64_t trimmed_average(int64_t *values, uint64_t count, uint64_t cut)
{
    int64_t sum = 0;
    for (uint64_t i = 1; i < count; i++) {
        for (uint64_t j = i; j > 0 && values[j - 1] > values[j]; j--) {
            int64_t larger = values[j - 1];
            values[j - 1] = values[j];
            values[j] = larger;
        }
    }
    for (uint64_t i = count / cut; i < count - count / cut; i++)
        sum += values[i];
    return count ? sum / (int64_t)(count - count / cut * 2) : 0;
}

static void place(const struct session *session, uint64_t *random, uint32_t *entries)
{
    struct code codes[MAX_ROWS];
    for (uint32_t i = 0; i < session->count; i++)
        codes[i] = session->rows[i].sequence->code;
    arena_fill(arena, codes, session->count, random, entries);
}

/* A fault takes the row out of the run, and says so. */
static bool attempt(struct row *row, enum abi_command command, uint32_t index, uint32_t entry)
{
    mailbox.command = command;
    mailbox.index = index;
    mailbox.entry = entry;
    command_run();
    if (mailbox.status != ABI_DONE)
        format_into(row->reason, sizeof(row->reason), "it faults with exception %lu%s",
                    last_fault.vector,
                    last_fault.vector == 13  ? " (#GP)"
                    : last_fault.vector == 6 ? " (#UD)"
                                             : "");
    return mailbox.status == ABI_DONE;
}

static void vet(const struct session *session, struct row *row, uint32_t entry)
{
    uint32_t missing = row->sequence->needs & ~cpu.features;
    if (missing && !session->unverified) {
        format_into(row->reason, sizeof(row->reason), "the CPU has no %s", feature_name(missing));
        return;
    }
    row->unverified = missing != 0;
    if (!attempt(row, COMMAND_TRIAL, 0, entry) || !(row->sequence->flags & SEQUENCE_GATED) ||
        !attempt(row, COMMAND_EFFECT, row->sequence->probe, entry))
        return;
    row->checked = true;
    row->effect = mailbox.effect;
    row->verdict = session->emulated ? EFFECT_INCONCLUSIVE : effect_judge(&row->effect);
    row->unverified |= row->verdict != EFFECT_SHOWN;
    if (row->unverified && !session->unverified && !session->emulated)
        format_into(row->reason, sizeof(row->reason), "its effect is %s; boot with 'unverified'",
                    effect_name(row->verdict));
}

void rows_vet(struct session *session)
{
    uint32_t entries[MAX_ROWS] = {0};
    uint64_t random = session->seed;
    place(session, &random, entries);
    mailbox.control = entries[0];
    for (uint32_t i = 0; i < session->count; i++)
        vet(session, &session->rows[i], entries[i]);
}

static int64_t run_block(struct session *session, uint32_t slot, uint32_t entry, bool direct)
{
    struct row *row = &session->rows[slot];
    uint32_t samples[BLOCK_EXITS], loop = 0;
    while (exits_start[loop].kind != EXIT_KIND_NONE)
        loop++;
    mailbox.iterations = mailbox.runs[slot] = 0;
    if (row->reason[0] || !attempt(row, direct ? COMMAND_DIRECT : COMMAND_BLOCK, loop, entry))
        return 0;
    row->iterations += mailbox.iterations;
    row->runs += mailbox.runs[slot];
    return (int64_t)block_level(samples, block_samples(mailbox.stamps, direct, samples),
                                session->tsc_step);
}

static void run_launch(struct session *session, uint64_t launch, uint64_t *random)
{
    static int64_t cycles[MAX_ROWS][MAX_ROUNDS], costs[2][MAX_ROWS][MAX_ROUNDS];
    uint32_t entries[MAX_ROWS], order[MAX_ROWS];
    uint64_t kept[2] = {0, 0};
    place(session, random, entries);
    /* Round 0 is warm-up, and is overwritten. */
    for (uint64_t round = 0; round <= session->rounds; round++) {
        int64_t levels[MAX_ROWS] = {0};
        bool direct = round % DIRECT_EVERY == 2;
        random_order(random, order, session->count);
        for (uint32_t i = 0; i < session->count; i++)
            levels[order[i]] = run_block(session, order[i], entries[order[i]], direct);
        for (uint32_t i = 0; i < session->count; i++) {
            costs[direct][i][kept[direct]] = levels[i] - levels[0];
            if (!direct)
                cycles[i][kept[0]] = levels[i];
        }
        kept[direct] += round > 0;
    }
    for (uint32_t i = 0; i < session->count; i++) {
        session->rows[i].cycles[launch] = trimmed_average(cycles[i], kept[0], 4);
        session->rows[i].cost[launch] = trimmed_average(costs[0][i], kept[0], 4);
        session->rows[i].direct[launch] = trimmed_average(costs[1][i], kept[1], 4);
    }
}

void rows_measure(struct session *session)
{
    uint64_t random = session->seed;
    for (uint64_t launch = 0; launch < session->launches; launch++)
        run_launch(session, launch, &random);
}

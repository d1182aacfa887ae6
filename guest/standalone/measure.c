/* Runs the schedule in the bare loop. A launch here is a fresh placement. */
#include "guest/shared/random.h"
#include "guest/standalone/standalone.h"

enum { CHANNELS_HERE = CHANNEL_DIRECT + 1, LEDGER_ROOM = 2 << 20 };

static void place(const struct session *session, uint64_t *random, uint32_t *entries)
{
    struct code codes[MAX_ROWS];
    for (uint32_t i = 0; i < session->count; i++)
        codes[i] = session->rows[i].sequence->code;
    if (!arena_fill(arena, codes, session->count, random, entries))
        refuse("the sequences do not fit in memory together; name fewer");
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
                    last_fault.vector, exception_name(last_fault.vector));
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
    if (!attempt(row, COMMAND_TRIAL, 0, entry) || !(row->sequence->flags & SEQUENCE_GATED))
        return;
    if (!attempt(row, COMMAND_EFFECT, row->sequence->probe, entry))
        return;
    struct gate_terms terms = {.emulated = session->emulated,
                               .on_silicon = !(cpu.features & FEATURE_HYPERVISOR),
                               .forced = session->unverified};
    row->checked = true;
    row->effect = mailbox.effect;
    enum gate gate = effect_gate(&row->effect, terms, &row->verdict);
    row->unverified |= gate != GATE_OPEN;
    if (gate == GATE_SHUT)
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

static struct block run_block(struct session *session, struct turn turn, uint32_t entry)
{
    struct row *row = &session->rows[turn.cell];
    uint32_t samples[BLOCK_EXITS], loop = 0;
    while (exits_start[loop].kind != EXIT_KIND_NONE)
        loop++;
    mailbox.iterations = 0;
    mailbox.runs[turn.cell] = 0;
    if (row->reason[0] || !attempt(row, turn.direct ? COMMAND_DIRECT : COMMAND_BLOCK, loop, entry))
        return (struct block){.turn = turn};
    counts_add(&row->counts, (struct counts){.planned = BLOCK_EXITS,
                                             .iterations = mailbox.iterations,
                                             .runs = mailbox.runs[turn.cell]});
    struct block block = {.turn = turn};
    block_add_stamps(&block, mailbox.stamps, session->tsc_step, samples);
    return block;
}

static int64_t figure(const struct ledger *ledger, uint32_t pair, enum channel channel,
                      enum form form)
{
    int64_t value = 0;
    ledger_figure(ledger, (struct ledger_query){pair, channel, form, STATE_ALL, 0, 1}, &value);
    return value;
}

static void run_launch(struct session *session, struct ledger *ledger, uint64_t launch,
                       uint64_t *random)
{
    uint32_t entries[MAX_ROWS];
    bool in_play[MAX_ROWS];
    struct schedule schedule;
    place(session, random, entries);
    for (uint32_t i = 0; i < session->count; i++)
        in_play[i] = !session->rows[i].reason[0];
    schedule_open(&schedule, in_play, session->count, SCHEDULE_DIRECT, random_next(random));
    ledger_clear(ledger);
    while (schedule.round <= session->rounds) {
        struct turn turn = schedule_next(&schedule);
        struct block block = run_block(session, turn, entries[turn.cell]);
        ledger_add(ledger, &block);
    }
    for (uint32_t i = 0; i < session->count; i++) {
        session->rows[i].cycles[launch] = figure(ledger, i, CHANNEL_TRIP, FORM_LEVEL);
        session->rows[i].cost[launch] = figure(ledger, i, CHANNEL_TRIP, FORM_CHANGE);
        session->rows[i].direct[launch] = figure(ledger, i, CHANNEL_DIRECT, FORM_CHANGE);
    }
}

void rows_measure(struct session *session)
{
    static uint64_t room[LEDGER_ROOM / sizeof(uint64_t)];
    static struct ledger ledger;
    struct ledger_shape shape = {session->count, CHANNELS_HERE, MAX_ROUNDS};
    struct pair pairs[MAX_ROWS];
    uint64_t random = session->seed;
    for (uint32_t i = 0; i < session->count; i++)
        pairs[i] = (struct pair){i, 0};
    if (ledger_room(shape) > sizeof(room))
        refuse("too many mitigations for one boot; name fewer");
    ledger_open(&ledger, shape, pairs, room);
    for (uint64_t launch = 0; launch < session->launches; launch++)
        run_launch(session, &ledger, launch, &random);
}

/* Runs the schedule on a table. A launch here is one pass. */
#include "guest/hypervisor/hypervisor.h"
#include "guest/standalone/standalone.h"
#include "lib/method/log_record.h"
#include "lib/method/random.h"

enum { CHANNELS_HERE = CHANNEL_DIRECT + 1, ROUNDS_KEPT = 128, LEDGER_ROOM = 5 << 18 };
enum { BLOCKS_HELD = 256 }; /* a whole placement, at the default number of rounds */

static uint32_t entries[ARENA_SLOTS];

static bool set_bits(const struct treatment *treatment)
{
    context.guest_spec_ctrl = machine.spec_ctrl | treatment->guest_spec_ctrl;
    return machine_set_bits(treatment->spec_ctrl, treatment->modes);
}

static void place(const struct boot_table *table, uint64_t *random)
{
    if (!arena_fill(arena, table->codes, table->code_count, random, entries))
        refuse("%s do not fit in memory together; name fewer", "the sequences");
}

/* Fills in reason if the command faults. */
static bool attempt(enum abi_command command, uint32_t index, uint32_t slot, char *reason)
{
    mailbox.command = command;
    mailbox.index = index;
    mailbox.entry = entries[slot];
    command_run();
    if (mailbox.status != ABI_DONE)
        format_into(reason, REASON_SIZE, "it faults with exception %lu%s", last_fault.vector,
                    exception_name(last_fault.vector));
    return mailbox.status == ABI_DONE;
}

static uint32_t pairs_of(const struct boot_row *row)
{
    return row->weighs_toggle ? 2 : 1 + row->profile.count;
}

/* Calls a treatment's sequences once, in their order, with no guest. */
static bool try_treatment(const struct treatment *treatment, char *reason)
{
    for (enum place at = 0; at < PLACES; at++) {
        if (!attempt(COMMAND_TRIAL, 0, treatment->slots[at], reason))
            return false;
        if (mailbox.value) {
            format_into(reason, REASON_SIZE, "it clobbers %s, which a function must preserve",
                        trial_clobbered((uint32_t)mailbox.value));
            return false;
        }
    }
    return true;
}

static void check_effect(struct boot_row *row)
{
    struct gate_terms terms = {.emulated = machine.emulated,
                               .on_silicon = !(cpu.features & FEATURE_HYPERVISOR),
                               .forced = options.unverified};

    mailbox.control = entries[SPARE_SLOT];
    do {
        if (!attempt(COMMAND_EFFECT, row->probe, row->barrier_slot, row->reason))
            return;
        row->check.effect = mailbox.effect;
    } while (!effect_is_settled(&row->check, terms));
    row->unverified |= row->check.gate != GATE_OPEN;
    if (row->check.gate == GATE_SHUT)
        format_into(row->reason, sizeof(row->reason), "its effect is %s; boot with 'unverified'",
                    effect_names[row->check.verdict]);
}

static void check_mitigation(const struct boot_table *table, struct boot_row *row)
{
    uint32_t missing = row->needs & ~cpu.features;

    row->lacks_feature |= missing && !options.unverified;
    if (missing && !options.unverified)
        format_into(row->reason, sizeof(row->reason), "the CPU has no %s", feature_name(missing));
    row->unverified = missing != 0;
    set_bits(table->treatments);
    if (row->reason[0] ||
        !try_treatment(&table->treatments[row->own->pair.treatment], row->reason) ||
        !(row->flags & SEQUENCE_GATED))
        return;
    /* Linux's bits can stop the very predictions that the check looks for. */
    machine_set_bits(0, 0);
    check_effect(row);
    set_bits(table->treatments);
}

void rows_check(struct boot_table *table)
{
    uint64_t random = options.seed;

    place(table, &random);
    for (uint32_t i = 0; i < table->row_count; i++)
        check_mitigation(table, &table->rows[i]);
}

/* Returns the stamps; or NULL, with the treatment's reason set unless an NMI ended the block. */
static const struct stamp *run_in_hypervisor(const struct boot_table *table,
                                             struct treatment *treatment, bool direct)
{
    static struct stamp stamps[BLOCK_EXITS];
    struct hypervisor_job job = {table->exit,
                                 entries[treatment->slots[BEFORE_ENTRY]],
                                 entries[treatment->slots[AFTER_EXIT]],
                                 entries[treatment->slots[IN_GUEST]],
                                 entries[SPARE_SLOT],
                                 direct ? stamps : NULL,
                                 0,
                                 false};

    __builtin_memset(stamps, 0, sizeof(stamps));
    context.writes = 0;
    const char *trouble =
        set_bits(treatment) ? hypervisor_block(&job) : "the CPU refuses a bit that it leaves on";
    set_bits(table->treatments);
    if (trouble && job.met_nmi) {
        treatment->counts.dropped += BLOCK_EXITS;
        return NULL;
    }
    treatment->exits += job.exits;
    treatment->writes += context.writes;
    if (!trouble)
        return direct ? stamps : mailbox.stamps;
    format_into(treatment->reason, sizeof(treatment->reason), "%s", trouble);
    return NULL;
}

/* That of the place that differs most from the plan, so that any of them can fail the row. */
static uint64_t runs_of(const struct boot_table *table, const struct treatment *treatment)
{
    enum place last = table->is_host ? AFTER_EXIT : IN_GUEST;

    for (enum place at = 0; at < last; at++)
        if (mailbox.runs[treatment->slots[at]] != BLOCK_EXITS)
            return mailbox.runs[treatment->slots[at]];
    return mailbox.runs[treatment->slots[last]];
}

static struct block run_block(struct boot_table *table, struct block_plan block_plan)
{
    struct treatment *treatment = &table->treatments[block_plan.treatment];
    struct block block = {.block_plan = block_plan};
    const struct stamp *stamps = mailbox.stamps;
    uint32_t samples[BLOCK_EXITS];
    uint64_t smis = smi_count();

    if (treatment->reason[0])
        return block;
    heartbeat++;
    mailbox.iterations = 0;
    for (enum place at = 0; at < PLACES; at++)
        mailbox.runs[treatment->slots[at]] = 0;
    if (table->is_host)
        stamps = run_in_hypervisor(table, treatment, block_plan.direct);
    else
        attempt(block_plan.direct ? COMMAND_DIRECT : COMMAND_BLOCK,
                (uint32_t)(table->exit - exits_start), treatment->slots[IN_GUEST],
                treatment->reason);
    if (treatment->reason[0] || !stamps)
        return block;
    /* Firmware's time lands in some sample, and leaves the predictors cold for the next ones. */
    bool was_hit = smi_count() != smis;
    struct counts counts = {.planned = BLOCK_EXITS,
                            .iterations = mailbox.iterations,
                            .runs = runs_of(table, treatment),
                            .dropped = was_hit ? BLOCK_EXITS : 0};
    counts_add(&treatment->counts, counts);
    /* Here and not only in `report`: the screen needs it too, and the log has no step's counts. */
    treatment->miscounted = !counts_agree(&counts, (struct expectation){.planned = true});
    if (treatment->miscounted)
        format_into(treatment->reason, sizeof(treatment->reason), "%s", COUNTS_OFF_PLAN);
    else if (!was_hit)
        block_add_stamps(&block, stamps, machine.tsc_step, samples);
    return block;
}

static bool figure(const struct ledger *ledger, uint32_t pair, enum channel channel, enum form form,
                   int64_t *value)
{
    return ledger_figure(ledger, (struct ledger_query){pair, channel, form, STATE_ALL, 0, 1},
                         value);
}

/* Filing takes other branches for a control than for a mitigation, so it waits for a move. */
static void file_blocks(struct ledger *ledger, const struct block *blocks, size_t *count)
{
    for (size_t i = 0; i < *count; i++)
        ledger_add(ledger, &blocks[i]);
    *count = 0;
}

static void run_launch(struct boot_table *table, struct ledger *ledger, uint64_t *random)
{
    uint64_t timed = table->is_host ? options.host_rounds : options.rounds;
    struct schedule schedule = {.pairs = ledger->pairs,
                                .pair_count = table->pair_count,
                                .rounds = (uint32_t)timed + 1,
                                .has_direct = true,
                                .random = random_next(random)};
    static struct block blocks[BLOCKS_HELD];
    size_t waiting = 0;
    struct block_plan block_plan;

    ledger_clear(ledger);
    do {
        block_plan = schedule_next(&schedule);
        if (block_plan.moves || waiting == BLOCKS_HELD)
            file_blocks(ledger, blocks, &waiting);
        if (block_plan.moves)
            place(table, random);
        blocks[waiting++] = run_block(table, block_plan);
    } while (!block_plan.may_stop);
    file_blocks(ledger, blocks, &waiting);

    for (uint32_t i = 0; i < table->pair_count; i++) {
        struct pair_figures *figures = &table->pairs[i];
        uint32_t n = figures->launches;
        if (figure(ledger, i, CHANNEL_TRIP, FORM_LEVEL, &figures->cycles[n]) &&
            figure(ledger, i, CHANNEL_TRIP, FORM_CHANGE, &figures->cost[n]) &&
            figure(ledger, i, CHANNEL_DIRECT, FORM_CHANGE, &figures->direct[n]))
            figures->launches++;
    }
}

/* The pairs that cannot run are left out. A barrier gets one block to wash out. */
static void choose_pairs(const struct boot_table *table, struct pair *pairs)
{
    for (uint32_t i = 0; i < table->pair_count; i++)
        pairs[i] = (struct pair){i ? NO_TREATMENT : 0, 0, 0};
    for (const struct boot_row *row = table->rows; row < table->rows + table->row_count; row++) {
        for (uint32_t i = 0; i < pairs_of(row) && !row->reason[0]; i++) {
            struct pair *pair = &pairs[row->own + i - table->pairs];
            *pair = row->own[i].pair;
            pair->washout = row->flags & SEQUENCE_GATED ? 1 : 0;
        }
    }
}

/* A row stands or falls with every treatment that it rests on. */
static void finish_row(const struct boot_table *table, struct boot_row *row)
{
    for (const struct pair_figures *figures = row->own;
         figures < row->own + pairs_of(row) && !row->reason[0]; figures++) {
        const struct treatment *treatment = &table->treatments[figures->pair.treatment],
                               *control = &table->treatments[figures->pair.control];
        const struct treatment *stopped = treatment->reason[0] ? treatment : control;
        const char *reason = stopped->reason;
        row->failed = stopped->miscounted;
        if (!reason[0] && figures->launches < 2)
            reason = "system management interrupts hit nearly all of its blocks";
        format_into(row->reason, sizeof(row->reason), "%s", reason);
    }
}

void rows_measure(struct boot_table *table)
{
    static uint64_t room[LEDGER_ROOM / sizeof(uint64_t)];
    static struct ledger ledger;
    struct ledger_shape shape = {table->pair_count, CHANNELS_HERE, ROUNDS_KEPT};
    struct pair pairs[MAX_TREATMENTS];
    uint64_t random = options.seed;

    choose_pairs(table, pairs);
    if (ledger_room(shape) > sizeof(room))
        refuse("%s for one boot; name fewer", "too many mitigations");
    ledger_open(&ledger, shape, pairs, room);
    for (uint64_t launch = 0; launch < options.launches; launch++) {
        run_launch(table, &ledger, &random);
        table->clocks[launch] = machine.emulated ? 0 : clock_reading();
    }
    for (uint32_t i = 0; i < table->row_count; i++)
        finish_row(table, &table->rows[i]);
}

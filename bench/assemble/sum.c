/* A+B runs two sequences in a row. Its control runs their controls in the same way. */
#include "bench/assemble/object.h"
#include "host-vmm/mitigations/mitigation.h"

static bool names_one(const char *name)
{
    return sequence_find(name) || name_parse(name).kind != NAME_PLAIN || names_a_source(name);
}

/* A + can also be part of a file's name, of a setting's value, or of an instruction. */
static const char *sum_plus(const char *name)
{
    if (starts_with(name, ASSEMBLY_PREFIX))
        return NULL;
    for (const char *plus = name; (plus = strchr(plus, '+')); plus++) {
        const char *first = textf("%.*s", (int)(plus - name), name);
        const char *next = textf("%.*s", (int)strcspn(plus + 1, "+"), plus + 1);
        if (names_one(first) && (!strchr(first, '@') || names_one(next)))
            return plus;
    }
    return NULL;
}

static bool matches(const char *name)
{
    return sum_plus(name) != NULL;
}

static struct code join(struct code first, struct code second)
{
    /* push rdi; push rsi; push rax; call first; pop rax; pop rsi; pop rdi; jmp second */
    static const uint8_t head[] = {0x57, 0x56, 0x50, 0xe8, 0, 0, 0, 0,
                                   0x58, 0x5e, 0x5f, 0xe9, 0, 0, 0, 0};
    enum { CALL_END = 8, LINE = 64 };
    uint32_t alignment = MOST(MOST(first.alignment, second.alignment), LINE);
    uint32_t second_at = (uint32_t)align_up(alignment + first.size, alignment);
    /* One more byte, so that an inline second part does not make the whole look inline. */
    uint32_t size = second_at + second.size + 1;
    uint8_t *room = allocate(size, 1);

    memset(room, 0xcc, size);
    memcpy(room, head, sizeof(head));
    memcpy(room + alignment, first.bytes, first.size);
    memcpy(room + second_at, second.bytes, second.size);
    branch_patch(room + CALL_END, room + alignment + first.entry);
    branch_patch(room + sizeof(head), room + second_at + second.entry);
    return (struct code){room, size, 0, alignment};
}

static int add_up(struct mitigation *sum, const struct mitigation *first,
                  const struct mitigation *second)
{
    if (first->reason || second->reason)
        return UNAVAILABLE("%s", or_else(first->reason, second->reason));
    if (first->kind != MITIGATION_SEQUENCE || second->kind != MITIGATION_SEQUENCE ||
        (first->flags | second->flags) & SEQUENCE_GATED)
        return REFUSE("%s: only sequences of instructions can be joined by +, and no barrier or "
                      "guest configuration; give that a row of its own",
                      sum->name);
    sum->action.code = join(first->action.code, second->action.code);
    sum->control.code = join(first->control.code, second->control.code);
    sum->control_name = textf("%s+%s", first->control_name, second->control_name);
    sum->action.config.writes_spec_ctrl |=
        first->action.config.writes_spec_ctrl | second->action.config.writes_spec_ctrl;
    sum->needs = first->needs | second->needs;
    sum->flags = first->flags | second->flags;
    sum->note = or_else(first->note, second->note);
    if (sum->flags & SEQUENCE_UNBALANCED)
        remark(
            &sum->note,
            "a sum is called, so its cost includes returns that its RSB sequence makes mispredict");
    sum->is_users_own = true;
    sum->text_size = sum->action.code.size;
    return STATUS_OK;
}

static int resolve(struct mitigation *mitigation, const struct environment *env)
{
    const char *name = mitigation->name, *plus = sum_plus(name);
    struct mitigation first = {0}, second = {0};

    TRY(mitigation_resolve(&first, textf("%.*s", (int)(plus - name), name), env));
    TRY(mitigation_resolve(&second, plus + 1, env));
    return add_up(mitigation, &first, &second);
}

MITIGATION_TYPE(.name = "A+B", .summary = "two sequences in a row", .joins_names = true,
                .matches = matches, .resolve = resolve);

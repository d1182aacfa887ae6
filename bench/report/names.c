/* What people call a row and its marks. */
#include "bench/report/view.h"

const char *key_name(const struct row_key *key)
{
    const char *site = same_text(key->site, "guest") ? " (guest)" : "";

    if (same_text(key->mitigation, "none"))
        return textf("%s%s", key_subject(key), site);
    return textf("%s %s%s", key_subject(key), or_else(key->mitigation, ""), site);
}

const char *marked_name(const struct row *row, const char *name)
{
    const char *star = row->variant.unverified && row->status == ROW_OK ? "*" : "";

    if (row->variant.stands_for)
        return textf("%s%s (%s)", or_else(name, ""), star, row->variant.stands_for);
    return textf("%s%s", or_else(name, ""), star);
}

const char *unit_of_row(const struct row *row)
{
    return unit_in_words(unit_names[row->quoted.unit]);
}

const char *basis_in_words(enum basis basis)
{
    static const char *const words[] = {
        [BASIS_AT_LEAST] = "at least", [BASIS_ESTIMATE] = "estimate"};

    return words[basis];
}

const char *state_in_words(const struct row *row)
{
    if (row->rounds != ROUNDS_SELDOM_ALONE)
        return NULL;
    return row_leading_state(row) == STATE_SHARED ? "with the core shared"
                                                  : "with the core partly shared";
}

const char *event_name(const struct row_key *key)
{
    static struct property own[] = {{"task-switch", "pair of task switches"},
                                    {"page-fault", "page fault"},
                                    {"tcp-loopback", "TCP round trip"}};
    static const char *const by_reach[] = {
        [REACH_UNKNOWN] = "exit",        [REACH_NONE] = "pass of the loop",
        [REACH_SYSCALL] = "system call", [REACH_KVM_RUN] = "cancelled exit",
        [REACH_KERNEL_EXIT] = "VM exit", [REACH_USER_EXIT] = "VM exit"};

    return or_else(property_find(&(struct properties){own, COUNT(own)}, or_else(key->exit, "")),
                   by_reach[key->reach]);
}

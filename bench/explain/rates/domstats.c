/* Snapshots of `virsh domstats --vcpu`. They hold no time, so a line from date(1) precedes each. */
#include <time.h>

#include "bench/explain/rates/rates.h"

enum { EPOCH_DIGITS = 10 };

struct snapshot {
    double time, counts[VM_COUNTERS];
    size_t vcpus[VM_COUNTERS]; /* that have each count */
};

struct domain {
    const char *name;
    LIST(struct snapshot) snapshots;
};

struct reader {
    struct documents documents;
    LIST(struct domain *) domains;
    struct index by_name;
    struct snapshot *current;
    double time;
    const char *zone; /* by name, which gives no offset */
    bool may_be_cut;  /* the last line is a count without its end */
};

/* The text of a vCPU's count, if the line has that counter; or NULL. */
static const char *value_in(const char *line, enum vm_counter counter)
{
    const char *name = match_prefix(line, "vcpu.#.");

    return match_prefix(match_prefix(name, VM_COUNTER_NAMES[counter]), ".sum=");
}

void domstats_parse(char *text, struct vcpu_list *vcpus)
{
    struct vcpu_counts vcpu = {0};
    uint64_t count;

    for (char *rest = text; vcpu.id || rest;) {
        const char *line = rest ? text_trim(strsep(&rest, "\n")) : "";
        const char *end = match_prefix(line, "vcpu.#.");
        const char *id = end ? textf("%.*s", (int)(end - line), line) : NULL;
        if (id != vcpu.id && vcpu.id && isfinite(vcpu.counts[COUNT_RETURNS]))
            PUSH(*vcpus, vcpu);
        if (id != vcpu.id)
            vcpu = (struct vcpu_counts){id, {NAN, NAN, NAN}};
        for (enum vm_counter counter = 0; counter < VM_COUNTERS; counter++)
            if (value_in(line, counter) && parse_unsigned(value_in(line, counter), &count))
                vcpu.counts[counter] = (double)count;
    }
}

/* What date prints by default, with -Is or -Ins, or with +%s. */
static double time_in(const char *line)
{
    static const char *const formats[] = {"%Y-%m-%dT%T", "%Y-%m-%d %T",    "%a %b %d %r",
                                          "%a %b %d %T", "%a %d %b %Y %r", "%a %d %b %Y %T",
                                          "%a %d %b %T", "%b %d %T"};

    if (strspn(line, DIGITS) >= EPOCH_DIGITS)
        return strtod(line, NULL);
    for (size_t i = 0; i < COUNT(formats); i++) {
        struct tm stamp = {.tm_year = 101}, zone = {0};
        const char *rest = strptime(line, formats[i], &stamp);
        double fraction = 0;
        if (!rest)
            continue;
        if (match_prefix(rest, ".#") || match_prefix(rest, ",#")) {
            fraction = fraction_after(rest);
            rest += 1 + strspn(rest + 1, DIGITS);
        }
        strptime(rest, "%z", &zone);
        if (match_prefix(rest, " ~ #"))
            strptime(match_prefix(rest, " ~ "), "%Y", &stamp);
        return (double)(timegm(&stamp) - zone.tm_gmtoff) + fraction;
    }
    return NAN;
}

static void open_snapshot(struct reader *reader, const char *quoted)
{
    size_t length = strlen(quoted) - (ends_with(quoted, "'") ? 1 : 0);
    const char *name = textf("%.*s", (int)length, quoted);
    struct domain **domain = (struct domain **)index_slot(&reader->by_name, name);

    if (!*domain) {
        *domain = duplicate(&(struct domain){.name = name}, sizeof(**domain));
        PUSH(reader->domains, *domain);
    }
    PUSH((*domain)->snapshots, (struct snapshot){.time = reader->time});
    reader->current = &(*domain)->snapshots.items[(*domain)->snapshots.count - 1];
}

/* A zone's name is the only word of a stamp that has three capitals. */
static int check_zone(struct reader *reader, const char *line)
{
    while (*line && strspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") < 3)
        line++;
    const char *zone = textf("%.*s", (int)strcspn(line, " "), line);
    if (*line && reader->zone && reader->zone != zone)
        return REFUSE("the time zone changes to %.10s; use date +%%s", zone);
    reader->zone = *line ? zone : reader->zone;
    return STATUS_OK;
}

/* A stamp is a line of its own, or stands before each line. */
static char *strip(UNUSED void *self, char *line)
{
    return isfinite(time_in(line)) ? line : skip_stamp(line);
}

static int read_line(void *self, char *line)
{
    struct reader *reader = self;
    double time = time_in(line);
    uint64_t count;

    if (strspn(line, DIGITS) > EPOCH_DIGITS)
        return REFUSE("the time stamp '%.30s' is not in seconds; use date +%%s", line);
    if (isfinite(time))
        reader->time = time;
    if (isfinite(time) && !strpbrk(line, "'="))
        TRY(check_zone(reader, line));
    line = skip_stamp(line);
    reader->may_be_cut = !reader->documents.lines.rest && match_prefix(line, "vcpu.#.");
    if (match_prefix(line, "Domain: '"))
        open_snapshot(reader, match_prefix(line, "Domain: '"));
    for (enum vm_counter counter = 0; counter <= COUNT_EXITS && reader->current; counter++) {
        const char *value = value_in(line, counter);
        if (!value)
            continue;
        if (!parse_unsigned(value, &count))
            return REFUSE("'%.60s' holds no whole number; give the output as virsh wrote it", line);
        reader->current->counts[counter] += (double)count;
        reader->current->vcpus[counter]++;
    }
    return STATUS_OK;
}

static int add_domain(const struct domain *domain, double seconds, struct exit_rates *rates)
{
    const struct snapshot *snapshots = domain->snapshots.items;
    enum vm_counter counter = snapshots->vcpus[COUNT_RETURNS] ? COUNT_RETURNS : COUNT_EXITS;
    size_t steps = domain->snapshots.count - 1;
    struct timeline timeline = {0}, all = {0};

    for (const struct snapshot *from = snapshots;
         from < snapshots + steps && snapshots->vcpus[counter]; from++) {
        double span = from[1].time - from->time;
        if (isnan(span) || span == 0)
            span = seconds / (double)steps;
        if (!(span > 0))
            return REFUSE("virsh domstats does not say when it ran; put the output of date +%%s "
                          "before each snapshot, or give --time=SECONDS");
        if (from[1].counts[counter] < from->counts[counter] ||
            memcmp(from[1].vcpus, from->vcpus, sizeof(from->vcpus)) != 0)
            return REFUSE("the counts of domain '%.60s' fall, so it restarted, or the snapshots "
                          "are cut or out of order; take two more",
                          domain->name);
        timeline_add(&timeline, from[1].counts[counter] - from->counts[counter], span);
        timeline_add(&all, fmax(from[1].counts[COUNT_EXITS] - from->counts[COUNT_EXITS], 0), span);
    }
    if (timeline_finish(&timeline, counter == COUNT_EXITS, rates)) {
        timeline_add_all_exits(&all, rates);
        rates->items[rates->count - 1].vm = domain->name;
        rates->items[rates->count - 1].vcpus = (double)snapshots->vcpus[COUNT_EXITS];
    }
    return STATUS_OK;
}

/* A count that lost digits is a tenth of what it was, or less, beside the count of all exits. */
static bool looks_cut(const struct domain *domain, const struct snapshot *last)
{
    if (domain->snapshots.count < 2 ||
        last != &domain->snapshots.items[domain->snapshots.count - 1])
        return false;
    double before = last[-1].counts[COUNT_RETURNS] / last[-1].counts[COUNT_EXITS];
    return !(last->counts[COUNT_RETURNS] / last->counts[COUNT_EXITS] > before / 2);
}

int domstats_read(char *text, double seconds, struct exit_rates *rates)
{
    static const struct grammar grammar = {.read = read_line, .strip = strip};
    struct reader reader = {.time = NAN};
    size_t before = rates->count;
    const char *lone = NULL;
    TRY(documents_read(&reader.documents, &grammar, text));
    EACH(domain, reader.domains) {
        size_t count = rates->count;

        if (reader.may_be_cut && looks_cut(domain, reader.current))
            return REFUSE("line %zu has no end, and its count is a far smaller share of all exits "
                          "than before, so it looks cut short; end the line if it is right",
                          reader.documents.lines.number);
        TRY(add_domain(domain, seconds, rates));
        if (rates->count == count)
            lone = domain->name;
    }
    if (lone && rates->count > before)
        rates->items[before].caveat =
            textf("Domains without counts in two snapshots, such as '%.60s', are left out.", lone);
    if (rates->count == before)
        return REFUSE("no domain has two snapshots with KVM's counts (libvirt 8.9); use: for i in "
                      "1 2; do date +%%s; virsh domstats --vcpu; sleep 10; done");
    return STATUS_OK;
}

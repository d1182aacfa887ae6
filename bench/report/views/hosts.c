/* Lists hosts or VMs with the cores that they spend, and draws those. */
#include "bench/report/views/hosts.h"

#include <math.h>
#include <string.h>

enum { MOST_SHOWN = 25, BAR_WIDTH = 12 };

static const char *cores_text(double cores)
{
    return cores > 0 && cores < 0.005 ? "<0.01" : intern("%.2f", cores);
}

void add_hosts_table(struct document *document, const char *title,
                     const struct cores_used_list *all)
{
    static const struct column shown[] = {TEXT("name", "name"),
                                          TEXT("is_mitigated", "fix is on"),
                                          NUMBER("vms", "VMs"),
                                          NUMBER("spent", "cores"),
                                          NUMBER("saved", "could save"),
                                          BAR("bar"),
                                          {0}};
    static const struct chart chart = {"cores", "Cores spent", true};
    struct table *table = add_table(document, shown, title);

    for (size_t i = 0; i < LEAST(all->count, MOST_SHOWN); i++) {
        const struct cores_used *used = all->items[i];
        const struct usage *usage = &used->usage;
        const char *file = basename(or_else(used->host, ""));
        json_t *line =
            add_line(table, &cores_used_schema, used,
                     or_else(used->name, used->vm ? intern("%s: %s", file, used->vm) : file));
        double share = usage->cores.value / all->items[0]->usage.cores.value;
        if (!used->vm)
            set_flag(line, "is_mitigated", used->mitigated != NULL);
        if (isfinite(usage->cores.value))
            SET_TEXT(line, "spent", "%s%s", cores_text(usage->cores.value),
                     usage->lower_bound ? "+" : "");
        if (isfinite(usage->saving.value))
            SET_TEXT(line, "saved", "%s", cores_text(usage->saving.value));
        if (share > 0)
            SET_TEXT(line, "bar", "%.*s", (int)ceil(fmin(share, 1) * BAR_WIDTH), "============");
        if (usage->lower_bound)
            table->footer = "A figure with + is a lower bound";
        annotate(line, used->reason);
    }
    table->chart = &chart;
    if (all->count > MOST_SHOWN)
        remark(&table->footer, "there are %zu more, which the JSON form has",
               all->count - MOST_SHOWN);
}

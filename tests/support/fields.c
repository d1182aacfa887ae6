/* Prints the path of every field that a kind of result can have, from every level down. */
#include <stdio.h>

#include "bench/result/result.h"

static void print_fields(schema_fn *schema, const char *prefix)
{
    for (const struct field *field = schema().fields; !field_is_last(field); field++) {
        const char *path = field->name ? textf("%s%s.", prefix, field->name) : prefix;

        puts(path);
        for (size_t i = 0; i < METRICS && field->type == FIELD_FIGURES; i++)
            printf("%s%s.\n", prefix, metrics[i].name);
        if (field->type == FIELD_GROUP)
            print_fields(field->detail, path);
        if (field->type == FIELD_LIST || field->type == FIELD_MAP)
            print_fields(field->detail, "");
    }
}

int main(void)
{
    print_fields(&result_schema, "");
    for (enum kind kind = 0; kind < KINDS; kind++)
        if (kinds[kind].body)
            print_fields(kinds[kind].body, "");
}

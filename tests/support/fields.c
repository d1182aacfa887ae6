/* Prints the path of every field that a kind of result can have, from every level down. */
#include <stdio.h>

#include "bench/result/result.h"

REGISTRY(struct kind, kinds, kinds_start, kinds_end);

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
    for (const struct kind *const *kind = kinds_start; kind < kinds_end; kind++) {
        if ((*kind)->body)
            print_fields((*kind)->body, "");
        if ((*kind)->own_row)
            print_fields((*kind)->own_row, "");
    }
}

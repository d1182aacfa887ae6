/* Has the assembler wrap a sequence's bytes in an object file. */
#include "bench/assemble/source.h"

int object_make(const struct code *code, struct bytes *object, struct error *error)
{
    SCOPED_POINTER(char) text = NULL;
    size_t size;
    FILE *source = allocated(open_memstream(&text, &size));
    SCOPED(tool_run) run = tool_begin("as", "sequence.s");

    fprintf(source, ".balign %u\n.globl sequence\n.type sequence, @function\n", code->alignment);
    for (uint32_t i = 0; i < code->size; i++)
        fprintf(source, "%s.byte %u\n", i == code->entry ? "sequence:\n" : "", code->bytes[i]);
    fclose(source);
    int status = tool_run(&run, text, error);
    *object = run.made;
    run.made.data = NULL;
    return status == STATUS_FINDING ? STATUS_FAILED : status;
}

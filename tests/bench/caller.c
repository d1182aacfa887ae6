/* caller N makes N system calls, and runs the sequence that SEQUENCE names after each. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/method/sequence.h"

int main(int argc, char **argv)
{
    struct code code = sequence_find(getenv("SEQUENCE"))->code;
    char *page = mmap(NULL, code.size, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void (*sequence)(void) = (void (*)(void))(page + code.entry);

    memcpy(page, code.bytes, code.size);
    for (long left = strtol(argv[argc - 1], NULL, 10); left > 0; left--) {
        getppid();
        sequence();
    }
}

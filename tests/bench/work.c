/* A chain of multiplies in registers, UNITS times 30,000 long. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { STALL_PERIOD = 7, STALL_FACTOR = 15 };

/* The file STALLS grows by a byte in each run. The stalls make the mean three times as long. */
static long stall_factor(void)
{
    const char *path = getenv("STALLS");
    int file = path ? open(path, O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;

    if (file < 0 || write(file, "", 1) != 1)
        return 1;
    return lseek(file, 0, SEEK_CUR) % STALL_PERIOD ? 1 : STALL_FACTOR;
}

int main(void)
{
    const char *units = getenv("UNITS");
    unsigned long product = 3;
    long length = units ? 30000 * strtol(units, NULL, 10) * stall_factor() : 0;

    for (long left = length; left > 0; left--)
        __asm__ volatile("imul %0, %0" : "+r"(product));
}

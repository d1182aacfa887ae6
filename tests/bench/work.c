/* A chain of multiplies in registers, UNITS times 30,000 long. */
#include <stdlib.h>

int main(void)
{
    const char *units = getenv("UNITS");
    unsigned long product = 3;

    for (long left = units ? 30000 * strtol(units, NULL, 10) : 0; left > 0; left--)
        __asm__ volatile("imul %0, %0" : "+r"(product));
}

/*
 * kernel_share RATIO short|long SECONDS makes so many bursts of system calls for each chain of
 * multiplies, and prints the share of its time that they took.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

enum { LONG_READ = 1 << 16, SHORT_CALLS = 50, MULTIPLIES = 2000, PREEMPTED = 1 << 20 };

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    static char buffer[LONG_READ];
    int zeros = open("/dev/zero", O_RDONLY);
    unsigned long product = 3;
    double cycles[2] = {0}, turns[2] = {0};

    if (argc != 4)
        return 2;
    double ratio = strtod(argv[1], NULL), end = now() + strtod(argv[3], NULL);
    int is_long = strcmp(argv[2], "long") == 0;
    while (now() < end) {
        int in_kernel = turns[1] < ratio * turns[0];
        unsigned long long start = __rdtsc();
        if (in_kernel && is_long && read(zeros, buffer, sizeof(buffer)) < 0)
            return 1;
        for (int i = 0; in_kernel && !is_long && i < SHORT_CALLS; i++)
            syscall(SYS_getppid);
        for (int i = 0; !in_kernel && i < MULTIPLIES; i++)
            __asm__ volatile("imul %0, %0" : "+r"(product));
        unsigned long long spent = __rdtsc() - start;
        turns[in_kernel]++;
        cycles[in_kernel] += spent < PREEMPTED ? (double)spent : 0;
    }
    printf("%.2f\n", 100 * cycles[1] / (cycles[0] + cycles[1]));
}

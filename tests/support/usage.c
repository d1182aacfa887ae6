/* Runs a command, and prints the page faults and task switches of both processes by getrusage(). */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct rusage own, children;

    if (argc > 1 && fork() == 0)
        _exit(execvp(argv[1], argv + 1));
    wait(NULL);
    getrusage(RUSAGE_SELF, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    printf("%ld %ld\n", own.ru_minflt + own.ru_majflt + children.ru_minflt + children.ru_majflt,
           own.ru_nvcsw + own.ru_nivcsw + children.ru_nvcsw + children.ru_nivcsw);
}

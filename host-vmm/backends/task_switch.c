/* Two task switches with no VM: a byte goes to another process on the same CPU, and comes back. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "host-vmm/sites/testbed.h"

static int open_loop(struct testbed *testbed)
{
    int there[2], back[2];
    char byte;
    pid_t partner = pipe(there) || pipe(back) ? -1 : fork();

    if (partner < 0)
        return FAILED("cannot start a second process: %s", strerror(errno));
    if (partner == 0) {
        /* It sees the end of the pipe when the launch ends. */
        close(there[1]);
        while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
            continue;
        _exit(0);
    }
    testbed->state = duplicate(&partner, sizeof(partner));
    return testbed_open_process(
        testbed, (struct hot_loop){.code = &hot_relay, .block = {.out = there[1], .in = back[0]}});
}

static long switches(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

static int block(struct testbed *testbed, struct block_plan block_plan, struct stamp *stamps,
                 struct counts *counts)
{
    long before = switches();

    TRY(testbed_process_block(testbed, block_plan, stamps, counts));
    if (switches() - before < BLOCK_EXITS)
        return FAILED(
            "the counts disagree: the kernel counted fewer task switches than iterations");
    return STATUS_OK;
}

static int end_partner(struct testbed *testbed)
{
    close(testbed->loop.block.out);
    waitpid(*(pid_t *)testbed->state, NULL, 0);
    return STATUS_OK;
}

BACKEND(.exits = {EXIT_WITHOUT_VM("task-switch", "a switch to another process, and one back",
                                  REACH_SYSCALL)},
        .open = open_loop, .block = block, .close = end_partner);

/* The back end with no VM: the mitigation follows a system call, or nothing but itself. */
#include "host-vmm/sites/testbed.h"

static int open_loop(struct testbed *testbed)
{
    struct hot_loop loop = {.code = &hot_nothing, .block.shape.answer = getppid()};

    if (testbed->exit->reach == REACH_SYSCALL)
        loop.code = &hot_getppid;
    return testbed_open_process(testbed, loop);
}

BACKEND(.exits = {EXIT_WITHOUT_VM("syscall", "getppid, a system call that does nearly nothing",
                                  REACH_SYSCALL),
                  EXIT_WITHOUT_VM("back-to-back", "the sequence alone, in a loop", REACH_NONE)},
        .open = open_loop, .block = testbed_process_block);

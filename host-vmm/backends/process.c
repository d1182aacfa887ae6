/* The back end with no VM: the mitigation follows a system call, or nothing but itself. */
#include "host-vmm/sites/testbed.h"

static void list(const struct image *image, struct exit_types *exits)
{
    (void)image;
    PUSH(*exits, exit_without_vm("syscall", "getppid, a system call that does nearly nothing",
                                 REACH_SYSCALL));
    PUSH(*exits, exit_without_vm("back-to-back", "the sequence alone, in a loop", REACH_NONE));
}

static int open_loop(struct testbed *testbed, struct error *error)
{
    struct hot_loop loop = {.code = &hot_nothing, .block.shape.answer = getppid()};

    if (testbed->exit->reach == REACH_SYSCALL)
        loop.code = &hot_getppid;
    return testbed_open_process(testbed, loop, error);
}

BACKEND(.list = list, .open = open_loop, .block = testbed_process_block);

/* A page fault with no VM: the first write to a page of anonymous memory. */
#include <sys/mman.h>
#include <sys/resource.h>

#include "host-vmm/sites/testbed.h"

enum { PAGE = 4096 };

/* Far smaller than a huge page, so that each of them faults by itself. */
static _Alignas(PAGE) uint8_t pages[BLOCK_EXITS * PAGE];

static int open_loop(struct testbed *testbed)
{
    madvise(pages, sizeof(pages), MADV_NOHUGEPAGE);
    return testbed_open_process(testbed, (struct hot_loop){.code = &hot_touch});
}

static long faults(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

static int block(struct testbed *testbed, struct block_plan block_plan, struct stamp *stamps,
                 struct counts *counts)
{
    madvise(pages, sizeof(pages), MADV_DONTNEED);
    testbed->loop.block.page = pages;
    long before = faults();
    TRY(testbed_process_block(testbed, block_plan, stamps, counts));
    if (faults() - before < BLOCK_EXITS)
        return FAILED("the counts disagree: the kernel counted fewer page faults than iterations");
    return STATUS_OK;
}

BACKEND(.exits = {EXIT_WITHOUT_VM("page-fault", "the first write to a page", REACH_SYSCALL)},
        .open = open_loop, .block = block);

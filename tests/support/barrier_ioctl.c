/* With tests/bench/barrier_loop.asm: the same stand-in, for the exits outside the hot loop. */
#include <linux/kvm.h>
#include <sys/prctl.h>

int __real_ioctl(int fd, unsigned long request, void *argument);
int __wrap_ioctl(int fd, unsigned long request, void *argument);

int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
    int answer = __real_ioctl(fd, request, argument);

    if (request == KVM_RUN && answer == 0) {
        prctl(PR_SET_SPECULATION_CTRL, PR_SPEC_INDIRECT_BRANCH, PR_SPEC_DISABLE, 0UL, 0UL);
        prctl(PR_SET_SPECULATION_CTRL, PR_SPEC_INDIRECT_BRANCH, PR_SPEC_ENABLE, 0UL, 0UL);
    }
    return answer;
}

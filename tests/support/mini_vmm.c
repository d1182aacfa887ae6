/*
 * A VMM that knows nothing of exitbench, for `wrap`: mini-vmm ROUNDS [errno|kill|gettid|mmap].
 * Each round makes exactly three port exits, one MMIO exit and one HLT. The second argument
 * installs a seccomp filter against KVM_SET_MSRS, or one that kills for the call that it names.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/kvm.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void forbid(uint32_t field, uint32_t value, uint32_t action)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, field),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
}

int main(int argc, char **argv)
{
    /* out 0x10, al (three times); mov [0x8000], al; hlt; jmp to the start */
    static const uint8_t code[] = {0xe6, 0x10, 0xe6, 0x10, 0xe6, 0x10,
                                   0xa2, 0x00, 0x80, 0xf4, 0xeb, 0xf4};
    uint8_t *ram = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int vm = ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0);
    struct kvm_sregs system;
    memcpy(ram, code, sizeof(code));
    ioctl(vm, KVM_SET_TSS_ADDR, 0xfffbd000UL);
    ioctl(vm, KVM_SET_USER_MEMORY_REGION,
          &(struct kvm_userspace_memory_region){.memory_size = 4096,
                                                .userspace_addr = (uintptr_t)ram});
    int vcpu = ioctl(vm, KVM_CREATE_VCPU, 0);
    struct kvm_run *run = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, vcpu, 0);
    ioctl(vcpu, KVM_GET_SREGS, &system);
    system.cs.base = system.cs.selector = 0;
    ioctl(vcpu, KVM_SET_SREGS, &system);
    ioctl(vcpu, KVM_SET_REGS, &(struct kvm_regs){.rflags = 2});
    if (argc > 2 && strchr("gm", argv[2][0]))
        forbid(offsetof(struct seccomp_data, nr), argv[2][0] == 'g' ? SYS_gettid : SYS_mmap,
               SECCOMP_RET_KILL_PROCESS);
    else if (argc > 2)
        forbid(offsetof(struct seccomp_data, args[1]), KVM_SET_MSRS,
               strcmp(argv[2], "kill") == 0 ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM);

    for (long exits = strtol(argv[1], NULL, 10) * 5; exits > 0; exits--) {
        errno = EDOM;
        if (ioctl(vcpu, KVM_RUN, 0) != 0 || errno != EDOM)
            return 10;
        if (exits % 50000 == 0)
            dprintf(STDOUT_FILENO, "running %d\n", getpid());
    }
    run->immediate_exit = 1;
    if (ioctl(vcpu, KVM_RUN, 0) != -1 || errno != EINTR)
        return 11;
    return ioctl(-1, KVM_RUN, 0) == -1 && errno == EBADF ? 0 : 12;
}

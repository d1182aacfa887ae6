/* Opens /dev/kvm and makes its ioctls, with messages that name the remedy. */
#include <sys/ioctl.h>

#include "host-vmm/kvm/machine.h"

int kvm_do(int fd, unsigned long request, const char *name, uintptr_t argument, int *answer)
{
    int result;
    while ((result = ioctl(fd, request, argument)) < 0 && errno == EINTR) {
    }
    if (result < 0)
        return UNAVAILABLE("KVM refused %s: %s", name, strerror(errno));
    if (answer)
        *answer = result;
    return STATUS_OK;
}

int kvm_open(int *fd)
{
    *fd = open("/dev/kvm", O_RDWR | O_CLOEXEC);
    if (*fd < 0 && (errno == EACCES || errno == EPERM))
        return UNAVAILABLE("no permission to open /dev/kvm; join the group that owns it (sudo "
                           "usermod -aG kvm $USER) and log in again");
    if (*fd < 0)
        return UNAVAILABLE("cannot open /dev/kvm: %s; enable virtualisation in the firmware and "
                           "load kvm_intel or kvm_amd, or in a VM enable nested virtualisation, or "
                           "in a container pass the device in",
                           strerror(errno));
    if (ioctl(*fd, KVM_GET_API_VERSION, 0) == KVM_API_VERSION)
        return STATUS_OK;
    close(*fd);
    return UNAVAILABLE(
        "/dev/kvm does not answer as KVM; in a container, pass the host's device in");
}

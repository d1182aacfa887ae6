/* Calls into KVM. */
#pragma once

#include "lib/base/base.h"

/* Opens /dev/kvm, or says what to do about it with STATUS_UNAVAILABLE. */
int kvm_open(int *fd, struct error *error);

/* An ioctl whose failure is reported under the request's name. */
#define KVM_DO(fd, request, argument, error)                                                       \
    kvm_do(fd, request, #request, (uintptr_t)(argument), NULL, error)
#define KVM_GET(fd, request, answer, error) kvm_do(fd, request, #request, 0, answer, error)
int kvm_do(int fd, unsigned long request, const char *name, uintptr_t argument, int *answer,
           struct error *error);

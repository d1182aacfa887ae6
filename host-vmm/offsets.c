/* The host's constants for NASM. */
#include <sys/syscall.h>

#include "host-vmm/sites/hot_loop.h"
#include "lib/method/export.h"

_Static_assert(offsetof(struct hot_block, shape) == 0,
               "the hot loop addresses both from one register");

void export_constants(void)
{
    EXPORT_AS("EINTR", EINTR);
    EXPORT_AS("KVM_RUN", KVM_RUN);
    EXPORT_AS("SYS_getppid", SYS_getppid);
    EXPORT_AS("SYS_ioctl", SYS_ioctl);
    EXPORT_AS("SYS_read", SYS_read);
    EXPORT_AS("SYS_write", SYS_write);
    EXPORT_FIELD(exit_shape, answer);
    EXPORT_FIELD(exit_shape, key);
    EXPORT_FIELD(exit_shape, key_value);
    EXPORT_FIELD(exit_shape, reason);
    EXPORT_FIELD(exit_shape, reply);
    EXPORT_FIELD(hot_block, byte);
    EXPORT_FIELD(hot_block, callers_stack);
    EXPORT_FIELD(hot_block, context);
    EXPORT_FIELD(hot_block, count);
    EXPORT_FIELD(hot_block, in);
    EXPORT_FIELD(hot_block, out);
    EXPORT_FIELD(hot_block, page);
    EXPORT_FIELD(hot_block, exit_reason);
    EXPORT_FIELD(hot_block, result);
    EXPORT_FIELD(hot_block, runs);
    EXPORT_FIELD(hot_block, stack);
    EXPORT_FIELD(hot_block, stamps);
    EXPORT_FIELD(hot_block, vcpu);
    EXPORT_FIELD(route, answer);
    EXPORT_FIELD(route, arguments);
    EXPORT_FIELD(route, expected);
    EXPORT_FIELD(route, number);
    EXPORT_FIELD(route, refusals);
}

/* The same statistics through `virsh domstats`, on a connection that can only read. */
#include "bench/explain/watch/watch.h"

enum { OUTPUT_LIMIT = 4 << 20 };

/* One domain to a call, so that one that vanishes does not take the others' counts with it. */
static int sample_one(struct watched *vm)
{
    SCOPED_POINTER(char) output = allocate(OUTPUT_LIMIT, 1);
    const char *words[] = {"virsh",    "--readonly", "domstats", "--vcpu", "--state",
                           "--nowait", "--raw",      "--",       vm->name, NULL};
    SCOPED(vcpu_list) vcpus = {0};
    const char *trouble =
        "libvirt has no count of it: it is not running on KVM, or libvirt is older than 8.9";
    bool has_failed = program_run(words, output, OUTPUT_LIMIT) != STATUS_OK;
    /* libvirt leaves KVM's counts out while a domain is busy. The next sample has them. */
    bool may_be_busy = !has_failed && vm->has_count && strstr(output, "state.state=1\n");

    vm->trouble = NULL;
    if (has_failed)
        trouble = textf("virsh failed: %.300s", or_else(text_trim(output), error_text()));
    else
        domstats_parse(output, &vcpus);
    if (vcpus.count) {
        watched_vcpus(vm, &vcpus, seconds_now());
    } else if (!may_be_busy && !interrupt_pending()) {
        if (vm->has_count)
            watched_end(vm, 0, seconds_now());
        if (!vm->steps)
            vm->trouble = trouble;
    }
    return has_failed ? UNAVAILABLE("%s", trouble) : STATUS_OK;
}

static int open_source(struct watch *watch)
{
    const struct texts *domains = &watch->options->domains;

    if (!program_find("virsh"))
        return UNAVAILABLE("--domain needs virsh, which is not on PATH; install libvirt's client");
    EACH_AT(name_at, name, *domains) {
        if (texts_have(&(struct texts){domains->items, name_at}, name))
            continue;
        if (sample_one(watched_new(watch, name, libvirt_source.name)))
            return UNAVAILABLE("cannot watch domain %s: %s. Check its name, and set "
                               "LIBVIRT_DEFAULT_URI=qemu:///system for the system's VMs",
                               name, error_text());
    }
    return STATUS_OK;
}

static void sample(struct watch *watch)
{
    EACH(vm, watch->vms) {
        if (vm->source == libvirt_source.name)
            QUIETLY(sample_one(vm));
    }
}

const struct count_source libvirt_source = {"libvirt", open_source, NULL, sample, NULL};

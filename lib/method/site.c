/* The table of sites. What runs a site is in host-vmm/sites, or in the boot image. */
#include "lib/method/site.h"

#define ANY_EXIT (OFFERS_KERNEL_EXITS | OFFERS_NO_EXIT)

static const struct site sites[] = {
    {"vmm", "vmm", OFFERS_GUEST_CONFIG | OFFERS_NO_GUEST},
    {"guest", "guest", OFFERS_RING0 | OFFERS_GUEST_CONFIG | OFFERS_GUEST_CPU | ANY_EXIT},
    {"preload", "vmm", 0},
    {"native", "guest", OFFERS_RING0 | OFFERS_REAL_MSRS | OFFERS_NO_EXIT},
    {"host", "host", OFFERS_RING0 | OFFERS_REAL_MSRS | OFFERS_KERNEL_EXITS},
};

const struct site *site_find(const char *name)
{
    for (size_t i = 0; i < COUNT(sites); i++)
        if (__builtin_strcmp(sites[i].name, name) == 0)
            return &sites[i];
    return NULL;
}

const char *site_refuses(const struct site *site, uint32_t needs)
{
    uint32_t missing = needs & ~site->offers;
    if (missing & OFFERS_REAL_MSRS)
        return "KVM gives guests no such MSR; it runs on bare metal (make iso)";
    if (missing & OFFERS_RING0)
        return "it needs ring 0; add --site=guest";
    if (missing & OFFERS_GUEST_CONFIG)
        return "it configures the guest, which only exitbench's own VMM can do";
    if (missing & OFFERS_KERNEL_EXITS)
        return "the exit stays in the kernel, so a mitigation in the VMM never runs; try "
               "--site=guest";
    if (missing & OFFERS_NO_GUEST)
        return "no guest is entered, so only --site=vmm can run on it";
    if (missing & OFFERS_NO_EXIT)
        return "the loop makes no exit, so only a sequence at --site=guest can run";
    return NULL;
}

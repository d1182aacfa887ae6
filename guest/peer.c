/* The second vCPU of the exits that need one. It runs one loop until the VM ends. */
#include "guest/guest.h"

static const struct abi_exit *partner;
static volatile bool is_ready;

static void run_at(uint32_t address)
{
    if (address)
        ((void (*)(void))(uintptr_t)address)();
}

static void peer_main(uint32_t number)
{
    (void)number;
    traps_load();
    run_at(partner->prepare);
    is_ready = true;
    run_at(partner->peer);
}

void peer_start(const struct abi_exit *exit)
{
    uint32_t start_up = apic_prepare_start(peer_main);

    partner = exit;
    apic_send(ABI_PEER_ID, APIC_INIT);
    apic_send(ABI_PEER_ID, start_up);
    while (!is_ready)
        __asm__ volatile("pause");
}

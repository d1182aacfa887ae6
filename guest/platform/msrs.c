/* Remembers each MSR that we change, so that the machine is left as it was found. */
#include "guest/platform/platform.h"

static struct {
    uint32_t index;
    uint64_t value;
} kept[16];
static uint32_t count;

uint64_t msr_value(uint32_t index)
{
    uint64_t value;

    return try_rdmsr(index, &value) ? value : 0;
}

bool msr_keep(uint32_t index)
{
    for (uint32_t i = 0; i < count; i++)
        if (kept[i].index == index)
            return true;
    if (count == COUNT(kept) || !try_rdmsr(index, &kept[count].value))
        return false;
    kept[count++].index = index;
    return true;
}

bool msr_change(uint32_t index, uint64_t value)
{
    return msr_keep(index) && try_wrmsr(index, value);
}

int msrs_restore(void)
{
    int restored = (int)count;

    while (count) {
        count--;
        try_wrmsr(kept[count].index, kept[count].value);
        if (msr_value(kept[count].index) != kept[count].value)
            restored = -1;
    }
    return restored;
}

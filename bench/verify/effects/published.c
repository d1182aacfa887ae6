/* Lists the published figures for some CPUs. A mitigation's is like our direct cost. */
#include "bench/verify/effects/published.h"

#define EUROSYS "Behrens, Belay and Kaashoek, EuroSys 2022, doi 10.1145/3492321.3519559"
#define ZEN5 "LKML cover.1786345201 (EPYC 9755, kvm-unit-tests)"
#define SANDY "LKML 546346A4.3020409 (2014, kvm-unit-tests)"
#define NOS "hv bench of irqlevel/nos (i5-13500 at 2.5 GHz, not Linux)"
#define SERIES "the VMSCAPE series' cover letter"
#define JIEGEC "jiegec/cpu"
#define FIO "a reply to the VMSCAPE series, v1"

struct entry {
    int family, first_model, last_model;
    int least_stepping;
    const char *core_type; /* NULL: any */
    struct published published;
};

/* clang-format off */
#define OPERATIONS(family, first, last, stepping, ibpb, fill, lfence) \
    {family, first, last, stepping, NULL, {"ibpb", #ibpb " cycles", EUROSYS}}, \
    {family, first, last, stepping, NULL, {"rsb-fill", #fill " cycles", EUROSYS}}, \
    {family, first, last, stepping, NULL, {"lfence", #lfence " cycles", EUROSYS}}
#define HYBRID(name, core, figure) \
    {6, 0x97, 0x97, 0, core, {name, figure, NOS}}, {6, 0xbf, 0xbf, 0, core, {name, figure, NOS}}
#define SIZES(first, last, core, history, source, returns) \
    {6, first, last, 0, core, {"history", history, source}}, \
    {6, first, last, 0, core, {"returns", returns, JIEGEC}}
#define SKYLAKE(model) {6, model, model, 0, NULL, {"history", "29", "vusec/bhi-spectre-bhb"}}
#define SUNNY_COVE(first, last) SIZES(first, last, NULL, "66", "Barberis and others, 2022", "22")
#define GOLDEN_COVE(model, core) SIZES(model, model, core, "194", "Li and others, 2024", "20")

static const struct entry entries[] = {
    SKYLAKE(0x4e), SKYLAKE(0x55), SKYLAKE(0x5e), SKYLAKE(0x8e), SKYLAKE(0x9e), SKYLAKE(0xa5),
    SUNNY_COVE(0x6a, 0x6c), SUNNY_COVE(0x7d, 0x7e),
    GOLDEN_COVE(0x8f, NULL), GOLDEN_COVE(0xcf, NULL), GOLDEN_COVE(0x97, "P-core"),
    GOLDEN_COVE(0x9a, "P-core"), GOLDEN_COVE(0xb7, "P-core"), GOLDEN_COVE(0xbf, "P-core"),
    {0x17, 0x30, 0xaf, 0, NULL, {"returns", "31", JIEGEC}},
    {0x19, 0x00, 0xff, 0, NULL, {"returns", "32", JIEGEC}},
    {0x1a, 0x00, 0xff, 0, NULL, {"returns", "52", JIEGEC}},
    OPERATIONS(6, 0x4f, 0x4f, 0, 5573, 130, 28),    /* Broadwell */
    OPERATIONS(6, 0x4e, 0x4e, 0, 4537, 130, 20),    /* Skylake */
    OPERATIONS(6, 0x55, 0x55, 5, 340, 120, 15),     /* Cascade Lake */
    OPERATIONS(6, 0x7d, 0x7e, 0, 2455, 40, 8),      /* Ice Lake client */
    OPERATIONS(6, 0x6a, 0x6a, 0, 836, 69, 13),      /* Ice Lake server */
    OPERATIONS(0x17, 0x00, 0x2f, 0, 7370, 114, 48), /* Zen */
    OPERATIONS(0x17, 0x30, 0xaf, 0, 1088, 68, 4),   /* Zen 2 */
    OPERATIONS(0x19, 0x00, 0x0f, 0, 808, 94, 30),   /* Zen 3 */
    OPERATIONS(0x19, 0x20, 0x5f, 0, 808, 94, 30),
    {6, 0x4f, 0x4f, 0, NULL, {"verw", "610 cycles", EUROSYS}},
    {6, 0x4e, 0x4e, 0, NULL, {"verw", "518 cycles", EUROSYS}},
    {6, 0x55, 0x55, 5, NULL, {"verw", "458 cycles", EUROSYS}},
    {6, 0x2d, 0x2d, 0, NULL, {"cpuid", "1932 cycles", SANDY}},
    {6, 0x2d, 0x2d, 0, NULL, {"vmcall", "1817 cycles", SANDY}},
    {6, 0x2d, 0x2d, 0, NULL, {"outl-to-kernel", "2194 cycles", SANDY}},
    {6, 0x2d, 0x2d, 0, NULL, {"inl", "10302 cycles in QEMU", SANDY}},
    HYBRID("cpuid", "P-core", "1690 ns"),
    HYBRID("rsb-fill", "P-core", "18 ns"),
    HYBRID("verw", "P-core", "30 ns"),
    HYBRID("cpuid", "E-core", "2065 ns"),
    HYBRID("rsb-fill", "E-core", "30 ns"),
    HYBRID("verw", "E-core", "106 ns"),
    {6, 0xcf, 0xcf, 0, NULL, {"ibpb", "iperf3 at worst -12.5%", SERIES}},
    {6, 0xcf, 0xcf, 0, NULL, {"bhb-long-nofence", "iperf3 at worst -3.8%", SERIES}},
    {6, 0xaf, 0xaf, 0, NULL, {"ibpb", "fio 204k IOPS", FIO}},
    {6, 0xaf, 0xaf, 0, NULL, {"bhb-long", "fio 323k IOPS", FIO}},
    {0x1a, 0x00, 0xff, 0, NULL, {"ibpb", "560 cycles", ZEN5}},
    {0x1a, 0x00, 0xff, 0, NULL, {"cpuid", "2592 cycles", ZEN5}},
    {0x1a, 0x00, 0xff, 0, NULL, {"outl-to-kernel", "2778 cycles", ZEN5}},
    {0x1a, 0x00, 0xff, 0, NULL, {"ioeventfd", "3666 cycles by MMIO", ZEN5}},
    {0x1a, 0x00, 0xff, 0, NULL, {"inl", "21156 cycles in QEMU", ZEN5}},
};
/* clang-format on */

const struct published *published_for(const struct host_record *host, const char *name)
{
    for (const struct entry *entry = entries; entry < entries + COUNT(entries); entry++) {
        bool same_cpu = host->family == entry->family && host->model >= entry->first_model &&
                        host->model <= entry->last_model && host->stepping >= entry->least_stepping;
        bool same_core = !entry->core_type || same_text(entry->core_type, host->core_type);
        if (same_cpu && same_core && same_text(entry->published.name, name))
            return &entry->published;
    }
    return NULL;
}

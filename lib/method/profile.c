/* Lists the steps that Linux 6.12 picks for a CPU, as a distribution configures it. */
#include "lib/method/profile.h"

enum {
    RDCL_NO = 1 << 0,
    IBRS_ALL = 1 << 1,
    RSBA = 1 << 2,
    MDS_NO = 1 << 5,
    TSX_CTRL = 1 << 7,
    TAA_NO = 1 << 8,
    MMIO_IMMUNE = 7 << 13,
    PBRSB_NO = 1 << 24,
    RFDS_NO = 1 << 27,
    RFDS_CLEAR = 1 << 28,
};
#define ITS_NO BIT(62)

static const struct step rsb_fill = {"rsb-fill", NULL, "rsb-fill", 0, 0};
static const struct step rsb_one = {"rsb-one", NULL, "rsb-one", 0, 0};
static const struct step divide = {"divide", "divide", NULL, 0, 0};
static const struct step spec_ctrl = {"spec-ctrl", "spec-ctrl-to-guest", "spec-ctrl-to-host", 0, 0};
static const struct step spec_ctrl_write = {"spec-ctrl-write", "spec-ctrl-to-guest",
                                            "spec-ctrl-rewrite", 0, 0};
static const struct step lfence = {"lfence", NULL, "lfence", 0, 0};
static const struct step bhb_short = {"bhb-short", NULL, "bhb-short", 0, 0};
static const struct step ibpb = {"ibpb", NULL, "ibpb", 0, 0};
static const struct step verw = {"verw", "verw", NULL, 0, 0};
static const struct step ibrs = {"ibrs", NULL, NULL, SPEC_CTRL_IBRS, 0};
static const struct step stibp = {"stibp", NULL, NULL, SPEC_CTRL_STIBP, 0};
static const struct step bhi_dis_s = {"bhi-dis-s", NULL, NULL, SPEC_CTRL_BHI_DIS_S, 0};
static const struct step auto_ibrs = {"auto-ibrs", NULL, NULL, 0, MODE_AUTO_IBRS};
static const struct step spec_reduce = {"bp-spec-reduce", NULL, NULL, 0, MODE_SPEC_REDUCE};

static void add_if(struct profile *profile, bool applies, const struct step *step)
{
    if (applies)
        profile->steps[profile->count++] = step;
}

static void omit_if(struct profile *profile, bool applies, const char *what)
{
    if (applies)
        profile->omitted[profile->omitted_count++] = what;
}

/* models is a string of Intel's family 6 model numbers. */
static bool is_among(const struct cpu *cpu, const char *models)
{
    for (; *models && cpu->family == 6; models++)
        if ((uint8_t)*models == cpu->model)
            return true;
    return false;
}

#define SKYLAKE_TO_ROCKET_LAKE "\x4e\x5e\x55\x8e\x9e\x66\x7e\xa5\xa6\x8a\xa7"
#define ICE_LAKE_SERVER_AND_TIGER_LAKE "\x6a\x6c\x8c\x8d"
#define GOLDMONT "\x5c\x5f\x7a"
#define GOLDMONT_PLUS_AND_TREMONT "\x7a\x86\x96\x9c"
#define WITH_RFDS GOLDMONT GOLDMONT_PLUS_AND_TREMONT "\x97\x9a\xb7\xba\xbe\xbf"
#define OLD_MICROCODE(flaw)                                                                        \
    "This microcode predates the mitigation of " flaw                                              \
    ", so the profile lacks the VERW that Linux runs with a newer one."

static bool clears_buffers(const struct cpu *cpu, uint64_t capabilities)
{
    bool mds = !(capabilities & MDS_NO) && !is_among(cpu, GOLDMONT);
    /* Where TSX can be turned off it is, and that settles TAA. */
    bool taa = !(capabilities & (TAA_NO | TSX_CTRL)) && cpu->features & FEATURE_RTM;

    return mds || taa || (capabilities & (RFDS_NO | RFDS_CLEAR)) == RFDS_CLEAR;
}

static void choose_for_intel(struct profile *profile, const struct cpu *cpu, uint64_t capabilities)
{
    bool has_msr = cpu->features & FEATURE_SPEC_CTRL, enhanced = capabilities & IBRS_ALL;
    bool legacy =
        !enhanced && has_msr && (capabilities & RSBA || is_among(cpu, SKYLAKE_TO_ROCKET_LAKE));
    bool retpolines = !enhanced && !legacy;
    bool covered =
        retpolines && (!(capabilities & CAPABILITY_RRSBA) || cpu->features & FEATURE_RRSBA_CTRL);
    bool bhi = (enhanced || cpu->features & FEATURE_HYPERVISOR) && !covered;
    bool has_control = cpu->features & FEATURE_BHI_CTRL, clears = clears_buffers(cpu, capabilities);
    bool of_that_age = is_among(cpu, SKYLAKE_TO_ROCKET_LAKE ICE_LAKE_SERVER_AND_TIGER_LAKE);

    profile->verw_is_idle = capabilities & MDS_NO &&
                            !(capabilities & (CAPABILITY_FB_CLEAR | RFDS_CLEAR)) &&
                            (capabilities & (TSX_CTRL | TAA_NO)) != TSX_CTRL && !clears;
    add_if(profile, !enhanced, &rsb_fill);
    add_if(profile,
           enhanced && !(capabilities & PBRSB_NO) && !is_among(cpu, GOLDMONT_PLUS_AND_TREMONT),
           &rsb_one);
    add_if(profile, has_msr, legacy ? &spec_ctrl_write : &spec_ctrl);
    add_if(profile, has_msr, &lfence);
    add_if(profile, bhi && !has_control, &bhb_short);
    add_if(profile, clears, &verw);
    add_if(profile, !retpolines, &ibrs);
    add_if(profile, bhi && has_control, &bhi_dis_s);
    if (!clears && !(capabilities & RFDS_NO) && is_among(cpu, WITH_RFDS))
        profile->warning = OLD_MICROCODE("RFDS");
    omit_if(profile, retpolines, "retpolines in the handler");
    omit_if(profile, enhanced && of_that_age && !(capabilities & ITS_NO),
            "the handler's thunks against ITS");
    omit_if(profile, !(capabilities & RDCL_NO) && !is_among(cpu, GOLDMONT),
            "the L1D flush, which follows only some exits");
    omit_if(profile, !clears && of_that_age && (capabilities & MMIO_IMMUNE) != MMIO_IMMUNE,
            "VERW for a guest with an assigned device");
    omit_if(profile, !clears && capabilities & CAPABILITY_FB_CLEAR_CTRL,
            "the FB_CLEAR_DIS toggle for a guest that is not shown FB_CLEAR");
}

/* The first revision for each Zen 3 and 4 part whose VERW clears. Its upper bytes name the part. */
static bool predates_tsa(uint64_t microcode)
{
    static const uint32_t first[] = {0x0a0011d7, 0x0a00123b, 0x0a00820d, 0x0a10114c,
                                     0x0a10124c, 0x0a108109, 0x0a20102e, 0x0a201211,
                                     0x0a404108, 0x0a500012, 0x0a60120a, 0x0a704108,
                                     0x0a705208, 0x0a708008, 0x0a70c008, 0x0aa00216};

    for (size_t i = 0; i < COUNT(first); i++)
        if (microcode >> 8 == first[i] >> 8)
            return microcode < first[i];
    return false;
}

static void choose_for_amd(struct profile *profile, const struct cpu *cpu,
                           struct firmware_state firmware)
{
    const uint32_t immune_to_tsa = FEATURE_TSA_SQ_NO | FEATURE_TSA_L1_NO | FEATURE_TSA_FILL_NO;
    /* With SNP, AutoIBRS would slow userspace, so Linux takes retpolines. */
    uint32_t has = cpu->features & ~(firmware.has_rmp ? (uint32_t)FEATURE_AUTO_IBRS : 0);
    bool is_zen1 =
        cpu->family == 0x18 || (cpu->family == 0x17 && (cpu->model < 0x30 || cpu->model >> 4 == 5));
    bool retbleed = cpu->family >= 0x15 && cpu->family <= 0x18 && !(has & FEATURE_BTC_NO);
    bool srso = cpu->family >= 0x17 && cpu->family <= 0x1a &&
                !(has & (FEATURE_SRSO_NO | FEATURE_BTB_CTX_ISOLATION));
    bool only_from_guests = srso && has & FEATURE_SRSO_USER_KERNEL_NO;
    bool barrier = only_from_guests && !(has & FEATURE_BP_SPEC_REDUCE);
    /* Zen 3 and 4 do not enumerate that their VERW clears. */
    bool tsa = cpu->family == 0x19
                   ? (~has & (FEATURE_TSA_SQ_NO | FEATURE_TSA_L1_NO)) != 0
                   : cpu->family == 0x1a && ~has & immune_to_tsa && has & FEATURE_VERW_CLEARS;

    if (tsa && predates_tsa(firmware.microcode))
        profile->warning = OLD_MICROCODE("TSA");
    profile->verw_clears = tsa && !profile->warning;
    add_if(profile, !(has & FEATURE_AUTO_IBRS) && !barrier, &rsb_fill);
    add_if(profile, is_zen1, &divide);
    add_if(profile, has & FEATURE_SPEC_CTRL && !(has & FEATURE_V_SPEC_CTRL), &spec_ctrl);
    add_if(profile, barrier, &ibpb);
    add_if(profile, barrier && !(has & FEATURE_IBPB_RET), &rsb_fill);
    add_if(profile, profile->verw_clears, &verw);
    add_if(profile, has & FEATURE_AUTO_IBRS, &auto_ibrs);
    add_if(profile,
           cpu->spec_ctrl_bits & SPEC_CTRL_STIBP && (has & FEATURE_STIBP_ALWAYS_ON || retbleed),
           &stibp);
    add_if(profile, only_from_guests && !barrier, &spec_reduce);
    omit_if(profile, !(has & FEATURE_AUTO_IBRS), "retpolines in the handler");
    omit_if(profile, retbleed || (srso && !only_from_guests),
            "the return thunk and its untraining, which depend on exact addresses");
}

struct profile profile_for(const struct cpu *cpu, struct firmware_state firmware)
{
    struct profile profile = {0};

    if (cpu->features & FEATURE_INTEL)
        choose_for_intel(&profile, cpu, firmware.capabilities);
    else if (cpu->features & FEATURE_AMD)
        choose_for_amd(&profile, cpu, firmware);
    omit_if(&profile, true, "the barrier and VERW of a return to userspace");
    return profile;
}

struct switched_bits switched_bits_for(const struct cpu *cpu)
{
    /* There the guest runs with the OR of both values, so it needs a bit that the host lacks. */
    if (cpu->features & FEATURE_V_SPEC_CTRL)
        return (struct switched_bits){0, SPEC_CTRL_SSBD};
    /* The usual case: a host with IBRS on, and a guest without. */
    return (struct switched_bits){cpu->spec_ctrl_bits & -cpu->spec_ctrl_bits, 0};
}

/* The constants that asm/ shares between C and NASM. */
#include "lib/method/core.h"
#include "lib/method/export.h"

void export_constants(void)
{
    EXPORT(BLOCK_EXITS);
    EXPORT(FEATURE_FB_CLEAR_CTRL);
    EXPORT(FEATURE_FLUSH_L1D);
    EXPORT(FEATURE_IBPB);
    EXPORT(FEATURE_INTEL);
    EXPORT(FEATURE_RTM);
    EXPORT(FEATURE_SPEC_CTRL);
    EXPORT(FEATURE_VERW_CLEARS);
    EXPORT(MSR_FLUSH_CMD);
    EXPORT(MSR_MCU_OPT_CTRL);
    EXPORT(MSR_PRED_CMD);
    EXPORT(MSR_SPEC_CTRL);
    EXPORT(OPT_CTRL_FB_CLEAR_DIS);
    EXPORT(MULTIPLIES_A_PASS);
    EXPORT(PROBE_BUFFERS);
    EXPORT(PROBE_CACHE);
    EXPORT(PROBE_HISTORY);
    EXPORT(PROBE_INDIRECT);
    EXPORT(PROBE_RETURNS);
    EXPORT(SEQUENCE_BARE_METAL);
    EXPORT(SEQUENCE_GATED);
    EXPORT(SEQUENCE_RING0);
    EXPORT(SEQUENCE_ENTRY);
    EXPORT(SEQUENCE_STEP);
    EXPORT(SEQUENCE_UNBALANCED);
    EXPORT_FIELD(code, alignment);
    EXPORT_FIELD(code, size);
    EXPORT_FIELD(sequence, code);
    EXPORT_FIELD(sequence, flags);
    EXPORT_FIELD(sequence, idle_note);
    EXPORT_FIELD(sequence, idle_unless);
    EXPORT_FIELD(sequence, inner_at);
    EXPORT_FIELD(sequence, name);
    EXPORT_FIELD(sequence, needs);
    EXPORT_FIELD(sequence, outer_at);
    EXPORT_FIELD(sequence, probe);
    EXPORT_FIELD(sequence, summary);
    EXPORT_SIZE(sequence);
    EXPORT_FIELD(sequence_context, guest_spec_ctrl);
    EXPORT_FIELD(sequence_context, opt_ctrl);
    EXPORT_FIELD(sequence_context, selector);
    EXPORT_FIELD(sequence_context, writes);
    EXPORT_FIELD(sequence_context, spec_ctrl);
    EXPORT_FIELD(stamp, at);
    EXPORT_FIELD(stamp, cpu);
    EXPORT_FIELD(stamp, done);
    EXPORT_FIELD(stamp, interrupted);
    EXPORT_SIZE(stamp);
}

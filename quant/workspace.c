#include "quant/workspace.h"

void pass_add_slab(Workspace *workspace, const Pass *pass, const Slab *subject,
                   const Slab *reference, const Output *output, Tally *tally) {
    switch (pass->kind) {
    case PASS_RANGE: range_slab(workspace, subject, &tally->range); break;
    case PASS_STATS: stats_slab(workspace, subject, &tally->stats); break;
    case PASS_COMPARE:
    case PASS_TRIAL: error_slab(workspace, pass, subject, reference, output, tally); break;
    }
}

void pass_end_band(Workspace *workspace, Tally *tally) {
    counter_flush(&workspace->counter, workspace->kernels, &tally->stats);
}

bool pass_is_tall(const Pass *pass, const Scheme *subject, const Scheme *reference) {
    for (int32_t i = 0; i < pass->encoder_count; i++)
        if (pass->encoders[i].block_rows > 1)
            return true;
    return scheme_is_tall(subject) || (reference && scheme_is_tall(reference));
}

bool pass_needs_preview(const Pass *pass) {
    for (int32_t i = 0; i < pass->encoder_count; i++)
        if (pass->encoders[i].block_cols == WHOLE_AXIS)
            return true;
    return false;
}

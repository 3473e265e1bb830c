#include "quant/pass.h"

void tally_clear(Tally *tally, const Pass *pass) {
    tally->range = (RangeTally){};
    tally->error = (ErrorTally){};
    for (int32_t i = 0; i < pass->encoder_count; i++)
        tally->trials[i] = tally->after[i] = (ErrorTally){};
    if (pass->kind == PASS_STATS)
        stats_clear(&tally->stats);
}

void tally_merge(Tally *into, const Tally *from, const Pass *pass) {
    range_merge(&into->range, &from->range);
    error_tally_merge(&into->error, &from->error);
    for (int32_t i = 0; i < pass->encoder_count; i++) {
        error_tally_merge(&into->trials[i], &from->trials[i]);
        error_tally_merge(&into->after[i], &from->after[i]);
    }
    if (pass->kind == PASS_STATS)
        stats_merge(&into->stats, &from->stats);
}

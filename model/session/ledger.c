#include "model/session/ledger.h"

#include <float.h>

Gauge gauge_of_trial(int32_t target_index, Ties ties) {
    return GAUGE_TRIALS + 2 * target_index + (ties == TIES_ZERO);
}

int32_t gauge_target_index(Gauge gauge) {
    return (int32_t)(gauge - GAUGE_TRIALS) / 2;
}

const Target *gauge_target(Gauge gauge) {
    return gauge >= GAUGE_TRIALS ? target_at(gauge_target_index(gauge)) : nullptr;
}

Ties gauge_ties(Gauge gauge) {
    return gauge >= GAUGE_TRIALS && (gauge - GAUGE_TRIALS) % 2 ? TIES_ZERO : TIES_EVEN;
}

const char *gauge_name(Gauge gauge) {
    if (gauge >= GAUGE_TRIALS)
        return gauge_target(gauge)->name;
    return gauge == GAUGE_REFERENCE ? "reference" : "nothing";
}

void ledger_free(Ledger *ledger) {
    for (int32_t gauge = 0; gauge < GAUGE_LIMIT; gauge++)
        free(ledger->scores[gauge]);
    arena_free(&ledger->arena);
}

const Score *ledger_score(const Ledger *ledger, Gauge gauge, const Weight *weight) {
    static const Score unmeasured = {.state = SCORE_UNMEASURED};
    const int64_t number = weight_number(ledger->checkpoint, weight);
    return number >= 0 && ledger->scores[gauge] ? &ledger->scores[gauge][number] : &unmeasured;
}

// An error against zeros is as large as can be, but is no damage.
static float matrix_error(double rel_rms, bool non_finite) {
    return non_finite ? INFINITY : (float)fmin(rel_rms, FLT_MAX);
}

float ledger_matrix_error(const Ledger *ledger, Gauge gauge, const Weight *weight, int64_t matrix) {
    const Score *score = ledger_score(ledger, gauge, weight);
    if (score->matrices && !isnan(score->matrices[matrix]))
        return score->matrices[matrix];
    if (score->state == SCORE_MEASURED && matrix == score->worst_matrix)
        return matrix_error(score->worst_rel_rms, score->non_finite);
    return score->state == SCORE_UNREADABLE ? INFINITY : NAN;
}

static Score *open_score(Ledger *ledger, Gauge gauge, const Weight *weight) {
    const int64_t number = weight_number(ledger->checkpoint, weight);
    if (number < 0)
        return nullptr;
    if (!ledger->scores[gauge])
        ledger->scores[gauge] = NEW(Score, ledger->checkpoint->weight_count);
    ledger->version++;
    return &ledger->scores[gauge][number];
}

void ledger_put_weight(Ledger *ledger, Gauge gauge, const Weight *weight,
                       const WeightError *error) {
    Score *score = open_score(ledger, gauge, weight);
    if (!score)
        return;
    *score = (Score){.matrices = score->matrices, .state = SCORE_UNREADABLE};
    if (!error)
        return;
    const ErrorFigures figures = error_figures(&error->tally);
    score->state = SCORE_MEASURED;
    score->dd = error->tally.sums.dd;
    score->rr = error->tally.sums.rr;
    score->non_finite = error->tally.sums.non_finite > 0;
    score->cosine = (float)figures.cosine;
    score->norm_ratio = (float)figures.norm_ratio;
    score->worst_rel_rms = (float)error->worst_rel_rms;
    score->worst_matrix = (int32_t)min_i64(error->worst_matrix, INT32_MAX);
}

void ledger_put_matrix(Ledger *ledger, Gauge gauge, const Weight *weight, int64_t matrix,
                       const ErrorTally *tally) {
    if (weight->matrices < 2 || weight->matrices > LEDGER_MATRIX_LIMIT)
        return;
    Score *score = open_score(ledger, gauge, weight);
    if (!score)
        return;
    if (!score->matrices) {
        score->matrices = ARENA_NEW(&ledger->arena, float, weight->matrices);
        for (int64_t i = 0; i < weight->matrices; i++)
            score->matrices[i] = NAN;
    }
    score->matrices[matrix] =
        matrix_error(relative_rms(tally->sums.dd, tally->sums.rr), tally->sums.non_finite > 0);
}

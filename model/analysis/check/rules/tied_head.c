// A head that is stored although the config ties it to the embedding must be a copy of that.
#include "model/analysis/check/fit/fit.h"
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"
#include "model/container/names.h"

static Record *stored_head(const Checker *checker) {
    EACH_SELECTED (record, checker)
        if (record->name_kind == NAME_HEAD && record->layer < 0 &&
            record->weight->shape.rank == 2 && !range_is_empty(checker_matrices(checker, record)) &&
            contains_any(record->weight->name, WORDS("lm_head.", "embed_out.", "head.weight")))
            return record;
    return nullptr;
}

// Under --quick only a corner is compared. False if it could not be read.
static bool compare_head(Checker *checker, Record *head, const Weight *embedding, ErrorSums *sums) {
    const Measurement measurement = {.subject = view_of(head->weight, 0),
                                     .reference = view_of(embedding, 0),
                                     .pass = {.kind = PASS_COMPARE, .has_reference = true}};
    Measurement corner = measurement;
    corner.subject.rows = corner.reference.rows = min_i64(embedding->rows, 16);
    const Tally *tally =
        checker_measure(checker, head, checker->request->quick ? &corner : &measurement);
    if (tally)
        *sums = tally->error.sums;
    return tally != nullptr;
}

void rule_tied_head(Checker *checker) {
    Record *head = checkpoint_setting(checker->checkpoint, "tie_word_embeddings", 0) == 1
                       ? stored_head(checker)
                       : nullptr;
    const Record *embedding = checker->embedding;
    ErrorSums sums;
    if (!head || !embedding || !shape_equal(&head->weight->shape, &embedding->weight->shape) ||
        head->states || embedding->states || !compare_head(checker, head, embedding->weight, &sums))
        return;
    const bool same_format =
        weight_is_plain(head->weight) && same_text(head->weight->format, embedding->weight->format);
    const double allowed =
        same_format
            ? 0
            : error_limit(hypot(typical_error(head->weight), typical_error(embedding->weight)));
    const double error = fit_of(&sums).error;
    if (error > allowed)
        report(checker, head, KIND_CONFIG_MISMATCH, SEVERITY_WARNING,
               at_plane(head->weight, PLANE_CODES, 0),
               "The config ties the head to %.200s, but this stored head differs from it (relative "
               "RMS %.2g). Loaders that tie them ignore it. If it was trained on its own, set "
               "tie_word_embeddings to false.",
               embedding->weight->name, error);
}

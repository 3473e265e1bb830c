// A matrix whose shape is the reference's turned is compared as its transpose, since some releases
// are stored so. It then fits without a reading, but a loader may still refuse it.
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"

static bool is_input_major(const Checkpoint *checkpoint, const Weight *weight) {
    return weight_is_input_major(checkpoint, weight, checkpoint_architecture(checkpoint));
}

static bool is_turned(const Pairing *pairing, const Weight *weight) {
    const Weight *other = checkpoint_weight(pairing->reference, weight->name);
    return other && !other->problem && weight->shape.rank == 2 && other->shape.rank == 2 &&
           weight->rows != weight->cols && weight->rows == other->cols &&
           weight->cols == other->rows &&
           is_input_major(pairing->subject, weight) == is_input_major(pairing->reference, other);
}

// A role that is turned in every layer may be a convention; among upright siblings it is a fault.
void rule_turned_shape(Checker *checker) {
    const Pairing *pairing = checker->request->pairing;
    if (!pairing)
        return;
    bool *upright = NEW(bool, checker->family_count);
    EACH_RECORD (at, checker)
        upright[at->family] = upright[at->family] || !is_turned(pairing, at->weight);
    EACH_SELECTED (record, checker) {
        const Weight *weight = record->weight;
        if (!record->readable || !is_turned(pairing, weight))
            continue;
        Finding finding = at_tensor(weight->tensors[0]);
        finding.reading = "transposed";
        const bool odd = upright[record->family];
        if (odd)
            record_mark(record, one_matrix(0), MATRIX_BROKEN);
        report(checker, record, KIND_MISREAD, odd ? SEVERITY_ERROR : SEVERITY_NOTE, finding,
               "Its shape is the transpose of the reference's, %s",
               odd ? "unlike the same role elsewhere. A loader fails on it. The writer mixed up "
                     "its inputs and outputs: convert it again."
                   : "and it was compared as such. A loader must expect that.");
    }
    free(upright);
}

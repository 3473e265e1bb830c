// Weights that only the checkpoint or only its reference has.
#include "model/analysis/check/names.h"
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"
#include "model/container/names.h"

constexpr int32_t LAYER_LIMIT = 4096;

// Buffers that a loader computes, and that a conversion may therefore leave out.
static bool is_derived(const char *name) {
    return name_is_mask(name) || contains_any(name, WORDS("inv_freq", "rope_freqs", "position_ids",
                                                          "num_batches_tracked"));
}

// Whether its absence has been reported as that of its file, its layer or its expert. A weight
// that cannot be decoded has no sure shape, so it may stand for several in its layer.
static bool is_known_absent(const Checker *checker, const Weight *weight, const bool *undecoded) {
    const int64_t layer = role_of(weight->name).layer;
    return checker->checkpoint->incomplete ||
           (layer >= 0 && (checker->layers_missing || undecoded[layer % LAYER_LIMIT]));
}

static void report_uncompared(Checker *checker, const Unmatched *unmatched) {
    const Checkpoint *reference = checker->request->pairing->reference;
    Record *record = checker_record(checker, unmatched->weight);
    const bool differs = checkpoint_weight(reference, unmatched->weight->name) != nullptr;
    checker->uncompared += record->readable;
    if (!record->readable || reference->incomplete || record_has(record, KIND_SHAPE_MISMATCH))
        return;
    report(checker, record, KIND_MISSING_LAYER, differs ? SEVERITY_WARNING : SEVERITY_NOTE,
           (Finding){}, "It was not compared: %s.%s", unmatched->reason,
           differs ? " A loader fails on its shape, unless the reference is another model." : "");
}

void rule_missing_partner(Checker *checker) {
    const Pairing *pairing = checker->request->pairing;
    if (!pairing)
        return;
    bool undecoded[LAYER_LIMIT] = {false};
    EACH_RECORD (at, checker)
        if (!at->readable && at->layer >= 0)
            undecoded[at->layer % LAYER_LIMIT] = true;
    for (int64_t i = 0; i < pairing->unmatched_count; i++) {
        const Unmatched *unmatched = &pairing->unmatched[i];
        const Weight *weight = unmatched->weight;
        if (!unmatched->in_reference)
            report_uncompared(checker, unmatched);
        else if (!is_derived(weight->name) && !is_known_absent(checker, weight, undecoded))
            report(checker, nullptr, KIND_MISSING_LAYER, SEVERITY_WARNING,
                   (Finding){.weight = weight->name},
                   "This weight of the reference has no partner here (%s). If the model needs it, "
                   "a loader fails or leaves it random. The conversion dropped or renamed it.",
                   unmatched->reason);
    }
}

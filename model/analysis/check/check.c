#include "model/analysis/check/check.h"

#include "model/analysis/check/coverage.h"
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"
#include "model/analysis/check/scan/scan.h"

typedef enum {
    ALWAYS,
    FULL,          // not under --quick
    COMPARING,     // and with a reference
    NOT_COMPARING, // otherwise these wait, since a misreading would be their cause
} When;

static void read_claims(Checker *checker) {
    Claims *claims = &checker->claims;
    claims_read(claims, checker->checkpoint);
    for (int64_t i = 0; claims->method && i < checker->record_count; i++) {
        Record *record = &checker->records[i];
        if (record->readable && (record->linear || record->name_kind == NAME_HEAD ||
                                 weight_is_quantised(record->weight)))
            record->declared = claims_about(claims, record->weight);
    }
    for (int64_t i = 0; !claims_are_sure(claims) && i < checker->record_count; i++)
        checker->records[i].declared = (Declared){.excused = true};
}

static void scan_scales(Checker *checker) {
    scan(checker, SCAN_SCALES);
}

static void scan_codes(Checker *checker) {
    scan(checker, SCAN_CODES);
    checker->codes_scanned = true;
}

// What was read of a file that has since changed may be of neither version.
static void check_unchanged(Checker *checker) {
    for (int64_t i = 0; i < checker->checkpoint->shard_count; i++) {
        const Shard *shard = &checker->checkpoint->shards[i];
        if (!shard->problem && shard_changed(shard))
            report_unreadable(checker, nullptr, shard, "The file has changed since it was opened");
    }
}

// Cheap rules go first, and a rule that names a cause before those that would see its effects.
static const struct {
    void (*run)(Checker *checker);
    When when;
} steps[] = {
    {report_opening, ALWAYS},
    {read_claims, ALWAYS},
    {rule_missing_layer, ALWAYS},
    {rule_missing_companion, ALWAYS},
    {rule_missing_codes, ALWAYS},
    {rule_shape_mismatch, ALWAYS},
    {rule_config_mismatch, ALWAYS},
    {rule_missing_partner, ALWAYS},
    {scan_scales, ALWAYS},
    {rule_zero_point_convention, ALWAYS},
    {rule_trellis_marker, ALWAYS},
    {rule_zero_scale, NOT_COMPARING},
    {rule_implausible_magnitude, NOT_COMPARING},
    {rule_fused_scale_mismatch, NOT_COMPARING},
    {scan_codes, FULL},
    {rule_misread, COMPARING},
    {rule_zero_scale, FULL},
    {rule_implausible_magnitude, FULL},
    {rule_fused_scale_mismatch, COMPARING},
    {rule_turned_shape, ALWAYS},
    {rule_empty_expert, FULL},
    {rule_outlier, FULL},
    {rule_high_error, COMPARING},
    {rule_tied_head, ALWAYS},
    {rule_checksum_mismatch, FULL},
    {check_unchanged, ALWAYS},
};

static bool applies(const Checker *checker, When when) {
    const bool comparing = checker_compares(checker);
    switch (when) {
    case FULL: return !checker->request->quick;
    case COMPARING: return comparing;
    case NOT_COMPARING: return !comparing;
    default: return true;
    }
}

bool check_run(const Runner *runner, const CheckRequest *request, FindingSink sink, void *context,
               CheckSummary *summary) {
    Checker checker;
    checker_start(&checker, runner, request);
    checker.sink = sink;
    checker.context = context;
    checker.summary = summary;
    *summary = (CheckSummary){.weights = request->selection->count};
    runner->progress->total += scan_size(&checker, SCAN_SCALES);
    if (!request->quick)
        runner->progress->total += scan_size(&checker, SCAN_CODES);
    for (int32_t i = 0; i < COUNT_OF(steps) && !checker_cancelled(&checker); i++)
        if (applies(&checker, steps[i].when))
            steps[i].run(&checker);
    const bool finished = !checker_cancelled(&checker);
    describe_coverage(&checker, finished);
    checker_free(&checker);
    return finished;
}

#include "tests/support/examination.h"

#include "model/container/names.h"
#include "model/reading.h"
#include "tests/support/testing.h"

static void keep_finding(void *context, const Finding *finding) {
    findings_add(context, *finding, "%s", finding->message);
}

const Examination *examine_path(const Specimen *specimen, const char *path) {
    static Examination last;
    if (last.checkpoint)
        checkpoint_close(last.checkpoint);
    findings_free(&last.findings);
    last = (Examination){open_checkpoint(path), .label = specimen->layout->label};
    const int32_t globs = specimen->glob != nullptr;
    Selection selection =
        checkpoint_select(last.checkpoint, &specimen->glob, globs, specimen->expert);
    Error error;
    for (int64_t i = 0; specimen->reading && i < selection.count; i++)
        assert_true(
            checkpoint_read_as(last.checkpoint, selection.weights[i], specimen->reading, &error));
    Checkpoint *reference = specimen->reference ? open_checkpoint(specimen->reference) : nullptr;
    Pairing *pairing =
        reference ? pairing_create(&(PairingRequest){last.checkpoint, reference, &selection,
                                                     &specimen->glob, .glob_count = globs})
                  : nullptr;
    const Runner runner = {.threads = 2, .progress = &(Progress){}};
    assert_true(check_run(&runner,
                          &(CheckRequest){last.checkpoint, &selection, pairing, specimen->quick},
                          keep_finding, &last.findings, &last.summary));
    if (reference) {
        pairing_destroy(pairing);
        checkpoint_close(reference);
    }
    free(selection.weights);
    return &last;
}

const Examination *examine(const Specimen *specimen) {
    return examine_path(specimen, specimen_write(specimen));
}

static void fail_listing(const Examination *examination, const char *expected) {
    for (int64_t i = 0; i < examination->findings.count; i++) {
        const Finding *finding = &examination->findings.items[i];
        print_error("%s %s %s: %s\n", severity_name(finding->severity), finding->kind,
                    finding->weight ? finding->weight : "", finding->message);
    }
    fail_msg("%s: expected %s", examination->label, expected);
}

void assert_silent(const Examination *examination) {
    if (examination->summary.errors + examination->summary.warnings > 0)
        fail_listing(examination, "no error or warning");
}

const Finding *sole_finding(const Examination *examination, const char *kind, Severity severity) {
    const Findings *findings = &examination->findings;
    const int64_t serious = examination->summary.errors + examination->summary.warnings;
    for (int64_t i = 0; i < findings->count && serious == (severity != SEVERITY_NOTE); i++)
        if (findings->items[i].severity == severity && same_text(findings->items[i].kind, kind))
            return &findings->items[i];
    fail_listing(examination, kind);
    abort();
}

void assert_at_byte(const Examination *examination, const Finding *finding, const Piece *piece,
                    int64_t byte) {
    const Tensor *tensor = checkpoint_tensor(examination->checkpoint, piece->name);
    assert_string_equal(finding->tensor, piece->name);
    assert_string_equal(finding->file, tensor->shard->name);
    assert_true(finding->has_offset);
    assert_int_equal(finding->offset, tensor->offset + byte);
}

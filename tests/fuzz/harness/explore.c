#include "tests/fuzz/harness/explore.h"

#include <stdio.h>

#include "model/analysis/check/check.h"
#include "model/analysis/stats.h"
#include "model/analysis/transcode.h"
#include "model/reading.h"
#include "model/role.h"

// Any weight is probed, however large it claims to be; only a small model is read whole.
constexpr int32_t PROBE_ROWS = 2;
constexpr int32_t PROBE_COLS = 3;
constexpr int32_t WEIGHTS_PROBED = 40;
constexpr int32_t VALUES_READ = 1 << 15;

void require(bool holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "It does not hold that %s\n", what);
    abort();
}

static void follow_trace(const Weight *weight, const ValueTrace *trace) {
    char text[512];
    scheme_formula(weight->scheme, text, sizeof text);
    trace_arithmetic(weight->scheme, trace, text, sizeof text);
    for (int32_t role = 0; role < PLANE_COUNT; role++) {
        const FieldTrace *field = &trace->fields[role];
        if (field->element == ELEMENT_NONE)
            continue;
        const Tensor *home = weight->parts[field->home];
        require(field->byte >= home->offset && field->byte < home->offset + home->bytes,
                "a traced field lies in its tensor");
        require(weight_index_of_byte(weight, home, field->byte) < weight_values(weight),
                "a byte leads to a value of its weight");
    }
}

// The far corner is where a plane that is too short shows.
static bool probe(Reader *reader, const Weight *weight) {
    if (weight_values(weight) == 0)
        return false;
    const int64_t rows = min_i64(weight->rows, PROBE_ROWS);
    const int64_t cols = min_i64(weight->cols, PROBE_COLS);
    const Rect corner = {weight->rows - rows, weight->cols - cols, rows, cols};
    const View view = view_of(weight, weight->matrices - 1);
    float values[PROBE_ROWS * PROBE_COLS];
    ValueTrace traces[PROBE_ROWS * PROBE_COLS];
    Error error;
    if (!view_decode(reader, &view, corner, values, &error))
        return false;
    require(weight_trace(reader, weight, weight->matrices - 1, corner, traces, &error),
            "what decodes can be traced");
    for (int64_t i = 0; i < rows * cols; i++)
        require((float)traces[i].value == values[i] || (isnan(values[i]) && isnan(traces[i].value)),
                "a traced value is the decoded one");
    follow_trace(weight, &traces[rows * cols - 1]);
    return true;
}

static void probe_misread(Reader *reader, const Checkpoint *checkpoint, const Weight *weight) {
    static const char *const readings[] = {
        "nibbles=high-first", "scales=swizzled",  "scales=linear",       "global=divide,transposed",
        "gate-up=swapped",    "rope=interleaved", "gate-up=interleaved", "codebook=mul1",
        "zeros=v2",           "transposed"};
    Reread reread;
    Error error;
    for (int32_t i = 0; i < COUNT_OF(readings); i++)
        if (weight_reread(checkpoint, weight, readings[i], &reread, &error))
            probe(reader, &reread.weight);
}

static void take_stats(void *context, const Weight *weight, const StatsTally *stats,
                       const char *problem) {
    (void)context, (void)problem;
    require(!stats || stats->moments.finite + stats->moments.non_finite == weight_values(weight),
            "statistics count every value once");
}

static void take_finding(void *, const Finding *finding) {
    require(*finding->kind && *finding->message, "a finding has a kind and a message");
}

// The model is its own reference, and the length of a name picks the target.
static void read_whole(const Checkpoint *checkpoint) {
    Progress progress = {};
    const Runner runner = {.threads = 1, .progress = &progress};
    const Selection all = checkpoint_select(checkpoint, nullptr, 0, -1);
    Pairing *pairing = pairing_create(
        &(PairingRequest){.subject = checkpoint, .reference = checkpoint, .selection = &all});
    const Trial trial = {
        .ranges = ranges_create(checkpoint),
        .selection = &all,
        .targets = {target_at((int32_t)(strlen((*all.weights)->name) % (size_t)target_count()))},
        .target_count = 1,
        .pairing = pairing};
    stats_run(&runner, &all, FACET_VALUES, take_stats, nullptr);
    trial_run(&runner, &trial, &(TrialSink){}, &(TrialSummary){});
    check_run(&runner, &(CheckRequest){checkpoint, &all, pairing, false}, take_finding, nullptr,
              &(CheckSummary){});
    ranges_destroy(trial.ranges);
    pairing_destroy(pairing);
    free((void *)all.weights);
}

static bool is_small(const Checkpoint *checkpoint) {
    double cost = 0;
    for (int64_t i = 0; i < checkpoint->weight_count; i++) {
        const Weight *weight = &checkpoint->weights[i];
        cost += (double)weight_values(weight) + 256.0 * (double)weight->matrices;
    }
    for (int64_t i = 0; i < checkpoint->tensor_count; i++)
        cost += (double)checkpoint->tensors[i].bytes / 8;
    return cost <= VALUES_READ;
}

int64_t explore(Checkpoint *checkpoint, bool passes) {
    static Reader *reader; // kept, since making one costs more than most inputs do
    reader = reader ? reader : reader_create();
    int64_t decoded = 0;
    for (int64_t i = 0; i < min_i64(checkpoint->weight_count, WEIGHTS_PROBED); i++) {
        const Weight *weight = &checkpoint->weights[i];
        role_of(weight->name);
        decoded += probe(reader, weight);
        probe_misread(reader, checkpoint, weight);
    }
    for (int64_t i = 0; i < min_i64(checkpoint->tensor_count, WEIGHTS_PROBED); i++)
        probe(reader, checkpoint_stored_weight(checkpoint, &checkpoint->tensors[i]));
    if (passes && checkpoint->weight_count > 0 && is_small(checkpoint))
        read_whole(checkpoint);
    return decoded;
}

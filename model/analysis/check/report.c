#include "model/analysis/check/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "model/analysis/check/group_map.h"

static const char *const kind_names[KIND_COUNT] = {
    [KIND_CHECKSUM_MISMATCH] = "checksum-mismatch",
    [KIND_MISSING_LAYER] = "missing-layer",
    [KIND_MISSING_COMPANION] = "missing-companion",
    [KIND_SHAPE_MISMATCH] = "shape-mismatch",
    [KIND_CONFIG_MISMATCH] = "config-mismatch",
    [KIND_BAD_SCALE] = "bad-scale",
    [KIND_FUSED_SCALE_MISMATCH] = "fused-scale-mismatch",
    [KIND_ZERO_POINT_CONVENTION] = "zero-point-convention",
    [KIND_IMPLAUSIBLE_MAGNITUDE] = "implausible-magnitude",
    [KIND_NON_FINITE] = "non-finite",
    [KIND_ZERO_RUN] = "zero-run",
    [KIND_OUTLIER] = "outlier",
    [KIND_MISREAD] = "misread",
    [KIND_HIGH_ERROR] = "high-error",
    [KIND_UNREADABLE] = "unreadable",
};

static void send(Checker *checker, const Finding *finding) {
    checker->summary->errors += finding->severity == SEVERITY_ERROR;
    checker->summary->warnings += finding->severity == SEVERITY_WARNING;
    checker->summary->notes += finding->severity == SEVERITY_NOTE;
    checker->sink(checker->context, finding);
}

bool record_has(const Record *record, FindingKind kind) {
    return record->reported >> kind & 1;
}

void report(Checker *checker, Record *record, FindingKind kind, Severity severity, Finding finding,
            const char *format, ...) {
    if (record && record_has(record, kind))
        return;
    if (record) {
        record->reported |= 1U << kind;
        finding.weight = record->weight->name;
    }
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    finding.kind = kind_names[kind];
    finding.severity = severity;
    finding.message = message;
    send(checker, &finding);
}

static Record *record_named_by(const Checker *checker, const Finding *finding) {
    const Weight *weight =
        finding->weight ? checkpoint_weight(checker->checkpoint, finding->weight) : nullptr;
    return weight ? checker_record(checker, weight) : nullptr;
}

void report_opening(Checker *checker) {
    const Findings *findings = &checker->checkpoint->findings;
    for (int64_t i = 0; i < findings->count; i++) {
        const Finding *finding = &findings->items[i];
        Record *record = record_named_by(checker, finding);
        // Damage to a file keeps a loader from every weight in it, selected or not.
        const bool about_file = !record || (record->weight->tensors[0]->shard->problem &&
                                            finding->severity == SEVERITY_ERROR);
        if (about_file || record->selected)
            send(checker, finding);
        for (int32_t kind = 0; record && kind < KIND_COUNT; kind++)
            record->reported |= (uint32_t)(strcmp(finding->kind, kind_names[kind]) == 0) << kind;
    }
}

void report_unreadable(Checker *checker, Record *record, const Shard *shard, const char *problem) {
    shard = shard ? shard : record->weight->tensors[0]->shard;
    bool *failed = &checker->failed_shards[shard - checker->checkpoint->shards];
    if (record)
        record->failed = true;
    if (!*failed)
        report(checker, record, KIND_UNREADABLE, SEVERITY_ERROR, (Finding){.file = shard->name},
               "%s. What could not be read was not checked.", problem);
    *failed = true;
}

Finding at_tensor(const Tensor *tensor) {
    return (Finding){.tensor = tensor->name,
                     .file = tensor->shard->name,
                     .has_offset = true,
                     .offset = tensor->offset};
}

Finding at_plane(const Weight *weight, PlaneRole role, int64_t matrix) {
    Finding finding = at_tensor(weight->parts[role]);
    finding.offset += matrix * weight->scheme->planes[role].matrix_bytes;
    finding.has_expert = weight_is_stack(weight);
    finding.expert = matrix;
    return finding;
}

Finding at_value(const Weight *weight, int64_t flat) {
    Finding finding = at_plane(weight, PLANE_CODES, flat / (weight->rows * weight->cols));
    finding.has_index = true;
    finding.index = shape_index(&weight->shape, flat);
    return finding;
}

// The first value that a spot affects, or -1.
static int64_t first_affected(const Weight *weight, const Spot *spot) {
    int64_t flat = weight_index_of_byte(weight, spot->tensor, spot->offset);
    GroupMap map = {};
    Error ignored; // the scan of the map reports it
    if (flat >= 0 && spot->tensor == weight->parts[PLANE_SCALES] &&
        group_map_read(&map, weight, flat / (weight->rows * weight->cols), &ignored) && map.bytes) {
        const int64_t col = group_map_first(&map, group_of_scale(weight, spot->offset));
        flat = col < weight->cols ? round_down(flat, weight->cols) + col : flat;
    }
    free(map.bytes);
    return flat;
}

Finding at_spot(const Weight *weight, const Spot *spot) {
    const int64_t flat = first_affected(weight, spot);
    Finding finding = flat < 0 ? at_tensor(spot->tensor) : at_value(weight, flat);
    finding.tensor = spot->tensor->name;
    finding.file = spot->tensor->shard->name;
    finding.offset = spot->offset;
    finding.count = spot->count;
    return finding;
}

Finding at_row(const Checker *checker, const Weight *weight, int64_t row) {
    Finding finding = at_value(weight, row * weight->cols);
    ValueTrace trace;
    Error ignored;
    if (weight_trace(checker_scratch(checker, 0)->reader, weight, row / weight->rows,
                     (Rect){row % weight->rows, 0, 1, 1}, &trace, &ignored))
        finding.offset = trace.fields[PLANE_CODES].byte;
    return finding;
}

Clause clause_of(const char *format, ...) {
    Clause clause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(clause.text, sizeof clause.text, format, arguments);
    va_end(arguments);
    return clause;
}

Clause clause_value(double value) {
    if (isfinite(value) && value != 0)
        return clause_of("%.3g", value);
    return clause_of("%s", isnan(value) ? "NaN" : value == 0 ? "zero" : "infinite");
}

Clause clause_first_of(int64_t count) {
    return count > 1 ? clause_of(", the first of %" PRId64, count) : (Clause){""};
}

Clause clause_experts(int64_t count) {
    return count > 1 ? clause_of(" %" PRId64 " experts are affected.", count) : (Clause){""};
}

bool finding_has_reading(const Finding *finding) {
    return finding->reading && strcmp(finding->reading, "gain") != 0 &&
           strcmp(finding->reading, "offset") != 0;
}

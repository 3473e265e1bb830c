#include "tests/support/opened.h"

#include <stdio.h>

#include "model/view.h"
#include "tests/support/testing.h"

static Arena texts;

const char *json_quoted(const char *text) {
    char *quoted = arena_printf(&texts, "%s", text);
    for (char *at = quoted; (at = strchr(at, '\''));)
        *at = '"';
    return quoted;
}

Checkpoint *open_built(Builder *builder, const char *folder, const char *config) {
    builder_write(builder, arena_printf(&texts, "%s/model.safetensors", folder));
    const char *name = arena_printf(&texts, "%s/config.json", folder);
    remove(scratch_path(name));
    if (config)
        write_text(name, json_quoted(config));
    return open_checkpoint(scratch_path(folder));
}

const Weight *weight_named(const Checkpoint *checkpoint, const char *name) {
    const Weight *weight = checkpoint_weight(checkpoint, name);
    if (!weight)
        fail_msg("%s is not among: %s", name, weight_list(checkpoint));
    return weight;
}

const Finding *finding_of_kind(const Checkpoint *checkpoint, const char *kind) {
    for (int64_t i = 0; i < checkpoint->findings.count; i++)
        if (strcmp(checkpoint->findings.items[i].kind, kind) == 0)
            return &checkpoint->findings.items[i];
    fail_msg("%s is not among: %s", kind, finding_kinds(checkpoint));
    return nullptr;
}

static void trace_row(Reader *reader, const Weight *weight, int64_t matrix, int64_t row,
                      const float *values) {
    ValueTrace *traces = NEW(ValueTrace, weight->cols);
    Error error;
    assert_true(
        weight_trace(reader, weight, matrix, (Rect){row, 0, 1, weight->cols}, traces, &error));
    for (int64_t col = 0; col < weight->cols; col++)
        assert_true(same_value((float)traces[col].value, values[row * weight->cols + col]));
    free(traces);
}

float *decode_weight(const Weight *weight) {
    if (weight->problem)
        fail_msg("%s: %s", weight->name, weight->problem);
    float *values = NEW(float, weight_values(weight));
    Reader *reader = reader_create();
    for (int64_t matrix = 0; matrix < weight->matrices && weight->rows > 0; matrix++) {
        const View view = view_of(weight, matrix);
        float *own = values + matrix * weight->rows * weight->cols;
        Error error;
        if (!view_decode(reader, &view, (Rect){0, 0, view.rows, view.cols}, own, &error))
            fail_msg("%s", error.message);
        trace_row(reader, weight, matrix, weight->rows - 1, own);
    }
    reader_destroy(reader);
    return values;
}

const char *finding_kinds(const Checkpoint *checkpoint) {
    const char *list = "";
    for (int64_t i = 0; i < checkpoint->findings.count; i++)
        list =
            arena_printf(&texts, "%s%s%s", list, i ? ", " : "", checkpoint->findings.items[i].kind);
    return list;
}

const char *weight_list(const Checkpoint *checkpoint) {
    const char *list = "";
    for (int64_t i = 0; i < checkpoint->weight_count; i++) {
        const Weight *weight = &checkpoint->weights[i];
        list = arena_printf(&texts, "%s%s%s %s%s", list, i ? ", " : "", weight->name,
                            weight->format, weight->problem ? "!" : "");
    }
    return list;
}

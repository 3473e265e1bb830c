#include "model/analysis/matmul.h"
#include "tui/commands/command.h"
#include "tui/commands/inputs.h"
#include "tui/commands/output/figures.h"

static const char *const scale_sources[] = {[INPUT_SCALE_STORED] = "stored",
                                            [INPUT_SCALE_DYNAMIC] = "dynamic",
                                            [INPUT_SCALE_GIVEN] = "given"};

static bool option_target(const Arguments *arguments, OptionId id, const Target **target,
                          Error *error) {
    return !option_given(arguments, id) || parse_target(option_text(arguments, id), target, error);
}

static bool option_input_scale(const Arguments *arguments, MatmulRequest *request, Error *error) {
    const char *text = option_text(arguments, OPTION_INPUT_SCALE);
    if (!text)
        return true;
    for (request->input_scale = INPUT_SCALE_STORED; request->input_scale < INPUT_SCALE_GIVEN;
         request->input_scale++)
        if (strcmp(text, scale_sources[request->input_scale]) == 0)
            return true;
    char *end = nullptr;
    request->given_scale = strtof(text, &end);
    return (!*end && isnormal(request->given_scale) && request->given_scale > 0) ||
           error_set(error, "--input-scale takes stored, dynamic or a positive number, not '%s'",
                     text);
}

static void emit_head(Emitter *json, const char *key, const float *values, int32_t count) {
    emit_array(json, key);
    for (int32_t i = 0; i < count; i++)
        emit_number(json, nullptr, values[i]);
    emit_close(json);
}

static void emit_versus(Emitter *json, const char *key, const ErrorTally *tally,
                        const Shape *shape) {
    if (tally->count == 0) {
        emit_null(json, key);
        return;
    }
    emit_object(json, key);
    emit_error(json, tally, shape);
    emit_close(json);
}

static void emit_product(Emitter *json, const MatmulRequest *request, const MatmulResult *result) {
    const Shape *shape = &result->output.shape;
    emit_text(json, "name", request->weight->name);
    emit_shape(json, "shape", shape);
    emit_bool(json, "packed", result->packed);
    emit_head(json, "head", result->head, result->head_count);
    emit_head(json, "unquantised_head", result->unquantised_head, result->head_count);
    emit_number(json, "input_scale", result->input_scale);
    emit_text(json, "input_scale_source", scale_sources[result->scale_source]);
    emit_versus(json, "vs_dequantised", &result->vs_dequantised, shape);
    emit_versus(json, "vs_unquantised", &result->vs_unquantised, shape);
    emit_versus(json, "against", &result->against, shape);
}

static void print_operands(const MatmulRequest *request, const MatmulResult *result) {
    const Weight *weight = request->weight;
    print_part(STYLE_PLAIN, "W  %s  %s  ", weight->name,
               text_shape(&(Shape){2, {weight->rows, weight->cols}}).text);
    print_line(STYLE_ACCENT, "%s%s%s", weight->format, request->weights ? " → " : "",
               request->weights ? request->weights->name : "");
    print_part(STYLE_PLAIN, "x  %s  ", text_shape(&request->input->shape).text);
    print_text(STYLE_ACCENT, request->activations ? request->activations->name : "as given");
    if (scale_sources[result->scale_source])
        print_part(STYLE_PLAIN, "  input scale %s (%s)", text_number(result->input_scale, 9).text,
                   scale_sources[result->scale_source]);
    print_newline();
    print_line(STYLE_PLAIN, "y  %s  %s", text_shape(&result->output.shape).text,
               result->packed ? "block by block, from FP4 codes and scales"
                              : "the plain product of the decoded operands");
}

static void print_head(const MatmulRequest *request, const MatmulResult *result) {
    static const Column columns[] = {
        {"OUTPUT", true, 0}, {"PRODUCT", true, 0}, {"UNQUANTISED", true, 0}, {"AGAINST", true, 0}};
    const bool quantised = request->weights || request->activations;
    Table *table = table_create(columns, COUNT_OF(columns));
    for (int32_t i = 0; i < result->head_count; i++) {
        const Index index = shape_index(&result->output.shape, i);
        table_cell(table, STYLE_FAINT, text_index(&index).text);
        table_cell(table, STYLE_ACCENT, label_value(result->head[i]).text);
        table_cell(table, STYLE_PLAIN,
                   quantised ? label_value(result->unquantised_head[i]).text : "");
        table_cell(table, STYLE_PLAIN,
                   request->against ? label_value(request->against->values[i]).text : "");
        table_end_row(table);
    }
    print_newline();
    table_finish(table);
}

// A comparison of the product with itself would say nothing, so it has no row.
static void print_errors(const MatmulRequest *request, const MatmulResult *result) {
    static const Column columns[] = {{"ERROR OF", false, 0}};
    const struct {
        const char *label;
        const ErrorTally *tally;
        bool telling;
    } rows[] = {
        {"product vs dequantised", &result->vs_dequantised, result->packed},
        {"product vs unquantised", &result->vs_unquantised,
         request->weights || request->activations},
        {"against vs product", &result->against, request->against != nullptr},
    };
    Table *table = table_create(columns, COUNT_OF(columns));
    error_columns(table, true);
    for (int32_t i = 0, shown = 0; i < COUNT_OF(rows); i++) {
        if (!rows[i].telling)
            continue;
        if (shown++ == 0)
            print_newline();
        table_cell(table, STYLE_PLAIN, rows[i].label);
        error_cells(table, STYLE_PLAIN, rows[i].tally);
        table_end_row(table);
    }
    table_finish(table);
}

static void show(Emitter *json, const MatmulRequest *request, const MatmulResult *result,
                 const char *path) {
    if (json) {
        emit_product(json, request, result);
        emit_text_if_any(json, "output", path);
        return;
    }
    print_operands(request, result);
    print_head(request, result);
    print_errors(request, result);
    if (path)
        print_line(STYLE_GOOD, "Wrote %s", path);
}

// The output is claimed first, so that a name that is taken is refused before the work.
static Status multiply(Invocation *invocation, const MatmulRequest *request) {
    Error *error = &invocation->error;
    const char *path = option_text(invocation->arguments, OPTION_OUTPUT_FILE);
    Shape shape;
    NpyWriter *writer = nullptr;
    if (!matmul_shape(request, &shape, error) ||
        (path && !(writer = npy_create(path, &shape, error))))
        return STATUS_FAILED;
    if (inputs_leave_input_major(invocation, request->weight))
        print_notice("note: %s is stored [in, out]; --read-as transposed gives the layer's product",
                     request->weight->name);
    MatmulResult result;
    const MatmulOutcome outcome = matmul_run(&invocation->runner, request, &result, error);
    bool done = outcome == MATMUL_DONE &&
                (!writer || npy_put(writer, 0, result.output.values, shape_count(&shape), error));
    if (writer && done)
        done = npy_publish(writer, error);
    else if (writer)
        npy_discard(writer);
    if (done)
        show(invocation->json, request, &result, path);
    free(result.output.values);
    return done ? STATUS_DONE : outcome == MATMUL_UNREADABLE ? STATUS_FOUND : STATUS_FAILED;
}

Status command_matmul(Invocation *invocation) {
    const Arguments *arguments = invocation->arguments;
    Error *error = &invocation->error;
    const char *against_path = option_text(arguments, OPTION_AGAINST);
    Array input = {};
    Array against = {};
    MatmulRequest request = {.weight = inputs_weight(invocation),
                             .expert = invocation->selection.expert,
                             .input = &input,
                             .against = against_path ? &against : nullptr,
                             .keep_output = option_given(arguments, OPTION_OUTPUT_FILE)};
    if (!request.weight)
        return STATUS_FOUND;
    request.ranges = ranges_create(invocation->checkpoint);
    const bool ready =
        option_target(arguments, OPTION_WEIGHTS, &request.weights, error) &&
        option_target(arguments, OPTION_ACTIVATIONS, &request.activations, error) &&
        option_ties(arguments, &request.ties, error) &&
        option_input_scale(arguments, &request, error) &&
        matmul_input(option_text(arguments, OPTION_INPUT), request.weight->cols, &input, error) &&
        (!against_path || npy_read(against_path, &against, error));
    const Status status = ready ? multiply(invocation, &request) : STATUS_FAILED;
    ranges_destroy(request.ranges);
    free(input.values);
    free(against.values);
    return status;
}

#include <inttypes.h>

#include "model/view.h"
#include "tui/commands/command.h"
#include "tui/commands/inputs.h"
#include "tui/commands/output/figures.h"

constexpr int32_t BLOCK_LIMIT = 1 << 16; // values listed; one scale may cover a whole matrix
constexpr int32_t TRACE_RUN = 256;       // values traced at once
constexpr int32_t TABLE_LIMIT = 32;      // values in the table

// Nothing is printed until all of this has been read.
typedef struct {
    const Weight *weight;
    Index index;
    int64_t matrix;
    Position position;
    ValueTrace trace;
    Rect block;  // cropped to the matrix
    Rect listed; // the part of it that the two arrays hold
    uint64_t *codes;
    double *values;
} Block;

static const char *const field_names[PLANE_COUNT] = {
    [PLANE_CODES] = "code",
    [PLANE_SCALES] = "scale",
    [PLANE_OUTER_SCALES] = "outer scale",
    [PLANE_GLOBAL] = "global scale",
    [PLANE_ZEROS] = "zero",
    [PLANE_GROUPS] = "group",
    [PLANE_CODE_TABLE] = "code table",
    [PLANE_SCALE_TABLE] = "scale table",
    [PLANE_ROW_FACTORS] = "input factor",
    [PLANE_ROW_GAINS] = "input gain",
    [PLANE_COL_FACTORS] = "output factor",
    [PLANE_COL_GAINS] = "output gain",
};

// With --expert the index may leave out the axes of the stack.
static bool locate(Block *block, int64_t expert, Error *error) {
    const Weight *weight = block->weight;
    const Index *at = &block->index;
    const int64_t matrix_values = weight->rows * weight->cols;
    const bool narrowed = expert >= 0 && weight_is_stack(weight);
    int64_t flat = shape_flatten(&weight->shape, at);
    if (narrowed && at->rank == 2) {
        flat = shape_flatten(&(Shape){2, {weight->rows, weight->cols}}, at);
        flat += flat < 0 ? 0 : expert * matrix_values;
    } else if (weight->shape.rank == 0 && at->rank == 1 && at->dims[0] == 0) {
        flat = 0;
    }
    if (flat < 0)
        return error_set(error, "%s is no index of %s, whose shape is %s", text_index(at).text,
                         weight->name, text_shape(&weight->shape).text);
    block->matrix = flat / matrix_values;
    if (narrowed && block->matrix != expert)
        return error_set(error, "%s is not in expert %" PRId64, text_index(at).text, expert);
    block->position = (Position){flat % matrix_values / weight->cols, flat % weight->cols};
    block->index = shape_index(&weight->shape, flat);
    return true;
}

// At most `limit` values of a rectangle: all of it, or else a run of the position's row.
static Rect around(Rect rect, Position position, int64_t limit) {
    if (rect.rows * rect.cols <= limit)
        return rect;
    const int64_t skipped = round_down(position.col - rect.col, limit);
    return (Rect){position.row, rect.col + skipped, 1, min_i64(limit, rect.cols - skipped)};
}

static bool read_block(Block *block, Error *error) {
    const Weight *weight = block->weight;
    Rect *whole = &block->block;
    *whole = scheme_block_at(weight->scheme, block->position);
    whole->rows = min_i64(whole->rows, weight->rows - whole->row);
    whole->cols = min_i64(whole->cols, weight->cols - whole->col);
    const Rect listed = block->listed = around(*whole, block->position, BLOCK_LIMIT);
    block->codes = NEW(uint64_t, listed.rows *listed.cols);
    block->values = NEW(double, listed.rows *listed.cols);
    Reader *reader = reader_create();
    ValueTrace *traces = NEW(ValueTrace, TRACE_RUN);
    const Rect one = {block->position.row, block->position.col, 1, 1};
    bool read = weight_trace(reader, weight, block->matrix, one, &block->trace, error);
    for (int64_t done = 0; read && done < listed.rows * listed.cols;) {
        const int64_t col = done % listed.cols;
        const Rect run = {listed.row + done / listed.cols, listed.col + col, 1,
                          min_i64(TRACE_RUN, listed.cols - col)};
        read = weight_trace(reader, weight, block->matrix, run, traces, error);
        for (int64_t i = 0; i < run.cols; i++, done++) {
            block->codes[done] = traces[i].fields[PLANE_CODES].code;
            block->values[done] = traces[i].value;
        }
    }
    free(traces);
    reader_destroy(reader);
    return read;
}

static Index index_at(const Block *block, int64_t row, int64_t col) {
    const Weight *weight = block->weight;
    return shape_index(&weight->shape, (block->matrix * weight->rows + row) * weight->cols + col);
}

static void emit_field(Emitter *json, const Weight *weight, const FieldTrace *field) {
    const Tensor *tensor = weight->parts[field->home];
    emit_unsigned(json, "code", field->code);
    emit_text(json, "tensor", tensor->name);
    emit_text(json, "file", tensor->shard->name);
    emit_integer(json, "offset", field->byte);
    emit_integer(json, "bit", field->shift);
    emit_integer(json, "bits", field->bits);
}

static void emit_block(Emitter *json, const Block *block, const char *formula,
                       const char *working) {
    const ValueTrace *trace = &block->trace;
    emit_text(json, "name", block->weight->name);
    emit_text(json, "format", block->weight->format);
    emit_shape(json, "index", &block->index);
    emit_number(json, "value", trace->value);
    emit_number(json, "scale", trace->scale);
    emit_field(json, block->weight, &trace->fields[PLANE_CODES]);
    emit_text(json, "formula", formula);
    emit_text(json, "arithmetic", working);
    emit_array(json, "fields");
    for (int32_t role = 0; role < PLANE_COUNT; role++) {
        if (trace->fields[role].element == ELEMENT_NONE)
            continue;
        emit_object(json, nullptr);
        emit_text(json, "field", field_names[role]);
        emit_number(json, "value", trace->fields[role].value);
        emit_field(json, block->weight, &trace->fields[role]);
        emit_close(json);
    }
    emit_close(json);
    const Rect listed = block->listed;
    const Index start = index_at(block, listed.row, listed.col);
    emit_shape(json, "block_shape", &(Shape){2, {block->block.rows, block->block.cols}});
    emit_shape(json, "listed_from", &start);
    emit_array(json, "codes");
    for (int64_t i = 0; i < listed.rows * listed.cols; i++)
        emit_unsigned(json, nullptr, block->codes[i]);
    emit_close(json);
    emit_array(json, "values");
    for (int64_t i = 0; i < listed.rows * listed.cols; i++)
        emit_number(json, nullptr, block->values[i]);
    emit_close(json);
}

static void value_cell(Table *table, Style style, double value) {
    table_cell(table, isfinite(value) ? style : STYLE_BAD, label_value(value).text);
}

static const Shard *file_of(const Block *block, int32_t role) {
    return block->weight->parts[block->trace.fields[role].home]->shard;
}

static void print_fields(const Block *block) {
    static const Column columns[] = {{"FIELD", false, 0}, {"TYPE", false, 0},  {"CODE", true, 0},
                                     {"VALUE", true, 0},  {"FILE", false, 1},  {"OFFSET", true, 0},
                                     {"BIT", true, 0},    {"TENSOR", false, 2}};
    Table *table = table_create(columns, COUNT_OF(columns));
    for (int32_t role = 0; role < PLANE_COUNT; role++) {
        const FieldTrace *field = &block->trace.fields[role];
        if (field->element == ELEMENT_NONE)
            continue;
        table_cell(table, STYLE_PLAIN, field_names[role]);
        table_cell(table, STYLE_PLAIN, element_name(field->element));
        table_cell(table, STYLE_ACCENT, label_hex(field->code, (field->bits + 3) / 4).text);
        value_cell(table, STYLE_PLAIN, field->value);
        table_cell(table, STYLE_PLAIN, file_of(block, role)->name);
        table_cell(table, STYLE_PLAIN, label_hex((uint64_t)field->byte, 1).text);
        table_cell(table, STYLE_PLAIN, text_integer(field->shift).text);
        table_cell(table, STYLE_FAINT, block->weight->parts[field->home]->name);
        table_end_row(table);
    }
    if (table_finish(table) < 2)
        return;
    const Shard *codes = file_of(block, PLANE_CODES);
    print_line(STYLE_FAINT, "The code is in %s", codes->name);
    for (int32_t role = 0; role < PLANE_COUNT; role++)
        if (block->trace.fields[role].element != ELEMENT_NONE && file_of(block, role) != codes)
            print_line(STYLE_FAINT, "The %s is in %s", field_names[role],
                       file_of(block, role)->name);
}

static void print_values(const Block *block) {
    static const Column columns[] = {
        {"", false, 0}, {"INDEX", true, 0}, {"CODE", true, 0}, {"VALUE", true, 0}};
    const Rect listed = block->listed;
    const Rect shown = around(listed, block->position, TABLE_LIMIT);
    const int32_t digits = (block->trace.fields[PLANE_CODES].bits + 3) / 4;
    Table *table = table_create(columns, COUNT_OF(columns));
    for (int64_t i = 0; i < shown.rows * shown.cols; i++) {
        const Position at = {shown.row + i / shown.cols, shown.col + i % shown.cols};
        const int64_t slot = (at.row - listed.row) * listed.cols + at.col - listed.col;
        const bool chosen = at.row == block->position.row && at.col == block->position.col;
        const Style style = chosen ? STYLE_STRONG : STYLE_PLAIN;
        const Index index = index_at(block, at.row, at.col);
        table_cell(table, style, chosen ? "▸" : "");
        table_cell(table, style, text_index(&index).text);
        table_cell(table, STYLE_ACCENT, label_hex(block->codes[slot], digits).text);
        value_cell(table, style, block->values[slot]);
        table_end_row(table);
    }
    table_finish(table);
    if (shown.rows * shown.cols < block->block.rows * block->block.cols)
        print_line(STYLE_FAINT, "%s of a block of %" PRId64 "×%" PRId64 "; --json lists more",
                   label_tally(shown.rows * shown.cols, "value").text, block->block.rows,
                   block->block.cols);
}

static void show_block(Emitter *json, const Block *block) {
    const Weight *weight = block->weight;
    char formula[512];
    char working[512];
    scheme_formula(weight->scheme, formula, sizeof formula);
    trace_arithmetic(weight->scheme, &block->trace, working, sizeof working);
    if (json) {
        emit_block(json, block, formula, working);
        return;
    }
    print_weight_title(weight);
    print_wrapped(STYLE_FAINT, 4, "%s", formula);
    print_wrapped(STYLE_PLAIN, 4, "%s = %s", text_index(&block->index).text, working);
    print_newline();
    print_fields(block);
    print_newline();
    print_values(block);
}

Status command_block(Invocation *invocation) {
    Error *error = &invocation->error;
    Block block = {};
    if (!option_index(invocation->arguments, OPTION_AT, &block.index, error))
        return STATUS_FAILED;
    block.weight = inputs_weight(invocation);
    if (!block.weight)
        return STATUS_FOUND;
    if (!locate(&block, invocation->selection.expert, error))
        return STATUS_FAILED;
    const bool read = read_block(&block, error);
    if (read)
        show_block(invocation->json, &block);
    free(block.codes);
    free(block.values);
    return read ? STATUS_DONE : STATUS_FOUND;
}

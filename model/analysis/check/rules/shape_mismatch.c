// Shapes that contradict the config. Those that contradict the format are met while opening.
#include <inttypes.h>

#include "model/analysis/check/group_map.h"
#include "model/analysis/check/names.h"
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"

// The scales that lie down and across a matrix. A reading may have turned it.
static Position scale_grid(const Weight *weight, bool turned) {
    const Rect block = scheme_block_at(weight->scheme, (Position){0, 0});
    if (weight->scheme->planes[PLANE_SCALES].grouped)
        return (Position){turned ? weight->cols : weight->rows, group_count(weight)};
    const Position grid = {ceil_div(weight->rows, block.rows), ceil_div(weight->cols, block.cols)};
    return turned ? (Position){grid.col, grid.row} : grid;
}

static Position declared_grid(const Weight *weight, const Recipe *recipe, bool turned) {
    return (Position){ceil_div(turned ? weight->cols : weight->rows, recipe->block_rows),
                      ceil_div(turned ? weight->rows : weight->cols, recipe->block_cols)};
}

static bool grid_fits(const Weight *weight, const Recipe *recipe, bool turned) {
    const Position stored = scale_grid(weight, turned);
    const Position declared = declared_grid(weight, recipe, turned);
    return stored.row == declared.row && stored.col == declared.col;
}

static void check_blocks(Checker *checker, Record *record) {
    const Weight *weight = record->weight;
    const Recipe *recipe = record->declared.recipe;
    if (!recipe || recipe->block_rows <= 0 || recipe->block_cols <= 0 || !record->readable ||
        weight->scheme->kind != SCHEME_SCALED || !scheme_has(weight->scheme, PLANE_SCALES) ||
        recipe->bits != scheme_code_bits(weight->scheme) ||
        (checker->claims.mixed_widths && !strcmp(weight->format, "mxfp8")))
        return;
    if (grid_fits(weight, recipe, false) || grid_fits(weight, recipe, true))
        return;
    const Position stored = scale_grid(weight, false);
    const Position declared = declared_grid(weight, recipe, false);
    record_mark(record, weight_matrices(weight, -1), MATRIX_BROKEN);
    report(checker, record, KIND_SHAPE_MISMATCH, SEVERITY_ERROR,
           at_tensor(weight->parts[PLANE_SCALES]),
           "It has %" PRId64 " x %" PRId64 " scales, where the config's blocks of %" PRId64
           " x %" PRId64 " need %" PRId64 " x %" PRId64 ". A loader fails, or applies each scale "
           "to the wrong values. It was quantised with other settings than the config's.",
           stored.row, stored.col, min_i64(recipe->block_rows, weight->rows),
           min_i64(recipe->block_cols, weight->cols), declared.row, declared.col);
}

static int64_t nvfp4_group(const Record *record) {
    const Weight *weight = record->weight;
    const bool is_nvfp4 = record->readable && strcmp(weight->format, "nvfp4") == 0 &&
                          weight->scheme->kind == SCHEME_SCALED;
    const Rect block = is_nvfp4 ? scheme_block_at(weight->scheme, (Position){0, 0}) : (Rect){};
    return block.rows * block.cols;
}

// Without a config, groups of 32 are read as a variant of NVFP4, unless others have the usual 16.
static void check_undeclared_groups(Checker *checker) {
    bool has_usual = false;
    EACH_RECORD (record, checker)
        has_usual |= nvfp4_group(record) == 16;
    if (!has_usual)
        return;
    EACH_SELECTED (record, checker) {
        if (nvfp4_group(record) != 32)
            continue;
        record_mark(record, weight_matrices(record->weight, -1), MATRIX_BROKEN);
        report(checker, record, KIND_SHAPE_MISMATCH, SEVERITY_ERROR,
               at_tensor(record->weight->parts[PLANE_SCALES]),
               "It has a scale for each 32 values, where NVFP4 and the other weights have one for "
               "each 16. A loader fails on its shape. Half of its scales were lost, perhaps when "
               "it was split between devices.");
    }
}

static void check_empty(Checker *checker, Record *record) {
    const Weight *weight = record->weight;
    if (name_is_module_weight(weight->name) &&
        (record->layer >= 0 || record->name_kind != NAME_TABLE))
        report(checker, record, KIND_SHAPE_MISMATCH, SEVERITY_ERROR, at_tensor(weight->tensors[0]),
               "It holds no values, so a loader fails on its shape. The model was probably saved "
               "while its parameters were sharded or offloaded (ZeRO-3, FSDP).");
}

static void check_vocabulary(Checker *checker) {
    const int64_t tokens = checkpoint_setting(checker->checkpoint, "vocab_size", 0);
    Record *largest =
        checker->embedding ? checker_record(checker, checker->embedding->weight) : nullptr;
    if (largest && largest->selected && largest->weight->rows < tokens)
        report(checker, largest, KIND_SHAPE_MISMATCH, SEVERITY_ERROR,
               at_tensor(largest->weight->tensors[0]),
               "It has %" PRId64 " rows, but vocab_size is %" PRId64 ". A loader fails, or the "
               "last tokens index past its end. Tokens were added without resizing it, or the "
               "config is another model's.",
               largest->weight->rows, tokens);
}

void rule_shape_mismatch(Checker *checker) {
    EACH_SELECTED (record, checker) {
        if (record->readable && weight_values(record->weight) == 0)
            check_empty(checker, record);
        else
            check_blocks(checker, record);
    }
    if (!checker->checkpoint->quantisation)
        check_undeclared_groups(checker);
    check_vocabulary(checker);
}

// A view is first arranged with a row for each output, and then turned if the subject is not so.
#include "model/analysis/pairing/arrange.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/support/span.h"

typedef struct {
    const char *fused;
    const char *pieces[VIEW_PART_LIMIT + 1];
    int32_t count;
} Fusion;

static const Fusion fusions[] = {
    {"qkv_proj", {"q_proj", "k_proj", "v_proj"}, 3},
    {"gate_up_proj", {"gate_proj", "up_proj"}, 2},
};

// One matrix of the reference.
typedef struct {
    Stored stored;
    int64_t matrix;
} Partner;

static int64_t outputs(const Stored *stored) {
    return stored->input_major ? stored->weight->cols : stored->weight->rows;
}

static int64_t inputs(const Stored *stored) {
    return stored->input_major ? stored->weight->rows : stored->weight->cols;
}

static void note(Arranger *arranger, Applied applied, bool condition) {
    arranger->applied |= (uint32_t)condition << applied;
}

static bool shapes_differ(Arranger *arranger, const Weight *partner) {
    char text[RANK_LIMIT * 24] = "";
    for (int32_t axis = 0, length = 0; axis < partner->shape.rank; axis++)
        length += snprintf(text + length, sizeof text - (size_t)length, "%s%" PRId64,
                           axis ? ", " : "", partner->shape.dims[axis]);
    return error_set(&arranger->reason, "its shape does not fit %s [%s]", partner->name, text);
}

// Picks the matrix of `weight` that answers to one of the subject's.
static bool take(Arranger *arranger, const Weight *weight, int64_t matrix, Partner *partner) {
    const Stored *subject = arranger->stored;
    side_describe(arranger->reference, weight, &partner->stored);
    const bool subject_single = subject->name.expert >= 0;
    const bool partner_single = partner->stored.name.expert >= 0;
    partner->matrix = partner_single ? 0 : subject_single ? subject->name.expert : matrix;
    if (subject_single == partner_single)
        partner->matrix = matrix;
    note(arranger, APPLIED_EXPERTS, subject_single != partner_single);
    const bool translated = subject->name.translated || partner->stored.name.translated;
    note(arranger, APPLIED_TRANSLATION, translated);
    if (weight->problem || subject->weight->problem)
        return true;
    if (subject_single == partner_single ? weight->matrices != subject->weight->matrices
        : subject_single ? !weight_is_stack(weight) || partner->matrix >= weight->matrices
                         : weight->matrices != 1)
        return shapes_differ(arranger, weight);
    if (subject->rewritten != partner->stored.rewritten)
        return error_set(&arranger->reason,
                         "GGUF's converter regroups or recomputes the values of linear attention, "
                         "so they cannot be lined up with %s",
                         weight->name);
    return true;
}

// The subject's common name with another module in the place of its own.
static const char *path_with(const Stored *stored, const char *module,
                             char path[COMMON_NAME_TEXT]) {
    const Span stem = span_less(span_of(stored->name.path), ".bias");
    snprintf(path, COMMON_NAME_TEXT, "%.*s%s%s", (int)(span_last(stem, '.').text - stem.text),
             stem.text, module, span_end(stem));
    return path;
}

static const Weight *find(const Arranger *arranger, const char *path, int64_t matrix) {
    const Stored *subject = arranger->stored;
    const Weight *found = side_find(arranger->reference, path, subject->name.expert);
    if (found || (subject->name.expert < 0 && !weight_is_stack(subject->weight)))
        return found;
    return side_find(arranger->reference, path, subject->name.expert < 0 ? matrix : -1);
}

// Adds some of a partner's outputs to the view, in the subject's order.
static bool add_part(Arranger *arranger, const Partner *partner, int64_t first, int64_t step,
                     int64_t rows, View *view) {
    const Stored *subject = arranger->stored;
    ViewPart *part = &view->parts[view->part_count++];
    *part = (ViewPart){.weight = partner->stored.weight,
                       .matrix = partner->matrix,
                       .transposed = partner->stored.input_major,
                       .first_row = first,
                       .row_step = step,
                       .rows = rows};
    if (subject->rope_interleaved == partner->stored.rope_interleaved)
        return true;
    const Stored *permuted = subject->rope_interleaved ? subject : &partner->stored;
    int64_t heads = side_setting(arranger->subject, "num_attention_heads", 0);
    if (strstr(permuted->name.path, "k_proj"))
        heads = side_setting(arranger->subject, "num_key_value_heads", heads);
    if (heads <= 0 || heads > rows || rows % (2 * heads) != 0)
        return error_set(&arranger->reason,
                         "its rows are in another order than those of %s, and no configuration "
                         "gives a number of heads that fits",
                         part->weight->name);
    part->order =
        (RowOrder){subject->rope_interleaved ? ROWS_INTERLEAVED : ROWS_SEPARATED, rows / heads};
    note(arranger, APPLIED_ROPE, true);
    return true;
}

// Sizes the view, and turns it to lie as the subject does.
static void finish(Arranger *arranger, bool input_major, int64_t rows, int64_t cols, View *view) {
    view->rows = input_major ? cols : rows;
    view->cols = input_major ? rows : cols;
    ViewPart *part = view->parts;
    note(arranger, APPLIED_TRANSPOSE, input_major != part->transposed && rows > 1 && cols > 1);
    const bool whole = view->part_count == 1 && part->first_row == 0 && part->row_step == 1 &&
                       part->order.shuffle == ROWS_AS_STORED;
    view->transposed = input_major && !whole;
    if (input_major && whole) {
        part->transposed = !part->transposed;
        part->rows = view->rows;
    }
}

// Past two axes, equal sizes are not enough; axes of one are the only freedom.
static bool same_axes(const Weight *a, const Weight *b) {
    Shape squeezed[2] = {{0}, {0}};
    const Weight *weights[] = {a, b};
    for (int32_t i = 0; i < 2; i++)
        for (int32_t axis = 0; axis < weights[i]->shape.rank; axis++)
            if (weights[i]->shape.dims[axis] != 1)
                squeezed[i].dims[squeezed[i].rank++] = weights[i]->shape.dims[axis];
    return shape_equal(&squeezed[0], &squeezed[1]) && a->rows == b->rows && a->cols == b->cols;
}

static bool is_matrix(const Weight *weight) {
    return weight->shape.rank <= 2 || weight_is_stack(weight);
}

// The multiple up to which a producer pads both axes without recording their true size.
static int64_t padding_unit(const Weight *weight) {
    if (weight->scheme->kind == SCHEME_TRELLIS)
        return 128;
    const Plane *scales = &weight->scheme->planes[PLANE_SCALES];
    return plane_exists(scales) && scales->order == ORDER_SWIZZLED ? scales->block_cols : 1;
}

static bool is_padded(const Arranger *arranger, const Stored *large, const Stored *small) {
    constexpr int32_t VOCABULARY_UNIT = 64;
    constexpr int32_t MOST_SPARE_TOKENS = 1024;
    const int64_t unit = padding_unit(large->weight);
    if (outputs(large) == round_up(outputs(small), unit) &&
        inputs(large) == round_up(inputs(small), unit))
        return true;
    const int64_t tokens = min_i64(side_setting(arranger->subject, "vocab_size", INT64_MAX),
                                   side_setting(arranger->reference, "vocab_size", INT64_MAX));
    return span_among(span_of(large->name.path), WORDS("embed_tokens", "lm_head")) &&
           inputs(large) == inputs(small) && tokens <= outputs(small) &&
           outputs(small) < outputs(large) && outputs(large) % VOCABULARY_UNIT == 0 &&
           outputs(large) - outputs(small) < MOST_SPARE_TOKENS;
}

// The pair stands, so that the pass reports why it cannot be read.
static bool unreadable(const Arranger *arranger, const Partner *partner, View *view) {
    const Weight *weight = arranger->stored->weight;
    if (!weight->problem && !partner->stored.weight->problem)
        return false;
    *view = (View){.rows = weight->rows, .cols = weight->cols, .part_count = 1};
    view->parts[0] =
        (ViewPart){.weight = partner->stored.weight, .row_step = 1, .rows = view->rows};
    return true;
}

bool arrange_against(Arranger *arranger, const Weight *weight, int64_t matrix, View *view) {
    const Stored *subject = arranger->stored;
    Partner partner;
    Stored *other = &partner.stored;
    if (!take(arranger, weight, matrix, &partner))
        return false;
    if (unreadable(arranger, &partner, view))
        return true;
    if (!is_matrix(weight) || !is_matrix(subject->weight)) {
        if (!same_axes(weight, subject->weight))
            return shapes_differ(arranger, weight);
        other->input_major = subject->input_major;
    }
    if (outputs(other) != outputs(subject) || inputs(other) != inputs(subject)) {
        const bool turned = outputs(other) == inputs(subject) && inputs(other) == outputs(subject);
        if (!turned && !is_padded(arranger, subject, other) && !is_padded(arranger, other, subject))
            return shapes_differ(arranger, weight);
        other->input_major ^= turned;
        note(arranger, APPLIED_PADDING, !turned);
    }
    const int64_t rows = min_i64(outputs(subject), outputs(other));
    *view = (View){.offset = (float)(subject->plus_one - other->plus_one)};
    note(arranger, APPLIED_PLUS_ONE, subject->plus_one != other->plus_one);
    if (!add_part(arranger, &partner, 0, 1, rows, view))
        return false;
    finish(arranger, subject->input_major, rows, min_i64(inputs(subject), inputs(other)), view);
    return true;
}

// Where a piece starts among the outputs of its fusion, or -1 if the pieces do not add up to it.
// A single shard may lack the others, so only their usual sizes are assumed.
static int64_t piece_start(Arranger *arranger, const Fusion *fusion, int32_t piece, int64_t total) {
    const Stored *subject = arranger->stored;
    const int64_t own = outputs(subject);
    if (fusion->count == 2)
        return total == 2 * own ? piece * own : -1;
    int64_t keys = piece ? own : (total - own) / 2;
    int64_t values = keys;
    for (int32_t i = 1; i < fusion->count; i++) {
        char path[COMMON_NAME_TEXT];
        const Weight *sibling = side_find(
            arranger->subject, path_with(subject, fusion->pieces[i], path), subject->name.expert);
        if (sibling)
            *(i == 1 ? &keys : &values) = subject->input_major ? sibling->cols : sibling->rows;
    }
    const int64_t queries = total - keys - values;
    if (keys <= 0 || values <= 0 || queries <= 0 || (piece == 0 && queries != own))
        return -1;
    return piece == 0 ? 0 : piece == 1 ? queries : queries + keys;
}

static bool arrange_in_fusion(Arranger *arranger, const Weight *weight, const Fusion *fusion,
                              int32_t piece, int64_t matrix, View *view) {
    const Stored *subject = arranger->stored;
    Partner partner;
    Stored *fused = &partner.stored;
    if (!take(arranger, weight, matrix, &partner))
        return false;
    if (unreadable(arranger, &partner, view))
        return true;
    fused->input_major ^= inputs(fused) != inputs(subject);
    const int64_t start = piece_start(arranger, fusion, piece, outputs(fused));
    if (inputs(fused) != inputs(subject) || start < 0)
        return shapes_differ(arranger, weight);
    const bool alternate = fused->gate_up_alternate;
    note(arranger, alternate ? APPLIED_ALTERNATING : APPLIED_FUSED, true);
    *view = (View){};
    if (!add_part(arranger, &partner, alternate ? piece : start, alternate ? 2 : 1,
                  outputs(subject), view))
        return false;
    finish(arranger, subject->input_major, outputs(subject), inputs(subject), view);
    return true;
}

static bool arrange_from_pieces(Arranger *arranger, const Fusion *fusion, int64_t matrix,
                                View *view) {
    Stored subject = *arranger->stored;
    *view = (View){.interleaved = subject.gate_up_alternate};
    int64_t rows = 0;
    for (int32_t i = 0; i < fusion->count; i++) {
        char path[COMMON_NAME_TEXT];
        const Weight *weight = find(arranger, path_with(&subject, fusion->pieces[i], path), matrix);
        Partner piece;
        if (!weight)
            return error_set(&arranger->reason, "the reference has its %s but not its %s",
                             fusion->pieces[0], fusion->pieces[i]);
        if (!take(arranger, weight, matrix, &piece))
            return false;
        if (unreadable(arranger, &piece, view))
            return true;
        subject.input_major ^= i == 0 && inputs(&piece.stored) != inputs(&subject);
        const int64_t own = outputs(&piece.stored);
        rows += own;
        if (inputs(&piece.stored) != inputs(&subject) ||
            (fusion->count == 2 && 2 * own != outputs(&subject)) ||
            (i == fusion->count - 1 && rows != outputs(&subject)))
            return shapes_differ(arranger, weight);
        if (!add_part(arranger, &piece, 0, 1, own, view))
            return false;
    }
    note(arranger, view->interleaved ? APPLIED_ALTERNATING : APPLIED_FUSED, true);
    finish(arranger, subject.input_major, rows, inputs(&subject), view);
    return true;
}

bool arrange_by_convention(Arranger *arranger, int64_t matrix, View *view) {
    const Stored *subject = arranger->stored;
    const Weight *found =
        *subject->name.path ? find(arranger, subject->name.path, matrix) : nullptr;
    if (found)
        return arrange_against(arranger, found, matrix, view);
    const Span module = span_last(span_less(span_of(subject->name.path), ".bias"), '.');
    char path[COMMON_NAME_TEXT];
    for (const Fusion *fusion = fusions; fusion < fusions + COUNT_OF(fusions); fusion++) {
        if (span_is(module, fusion->fused) &&
            find(arranger, path_with(subject, fusion->pieces[0], path), matrix))
            return arrange_from_pieces(arranger, fusion, matrix, view);
        for (int32_t piece = 0; piece < fusion->count; piece++) {
            if (!span_is(module, fusion->pieces[piece]))
                continue;
            found = find(arranger, path_with(subject, fusion->fused, path), matrix);
            if (found)
                return arrange_in_fusion(arranger, found, fusion, piece, matrix, view);
        }
    }
    if (side_is_ambiguous(arranger->reference, subject->name.path, subject->name.expert))
        return error_set(&arranger->reason, "several weights of the reference could be its "
                                            "partner; choose one with --rename");
    arranger->absent = true;
    if (matrix > 0)
        return error_set(&arranger->reason, "the reference lacks its expert %" PRId64, matrix);
    return error_set(&arranger->reason, "not in the reference");
}

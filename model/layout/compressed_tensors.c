// compressed-tensors: .weight_packed, as FP4 pairs (NVFP4's global scale divides), as FP6, or as
// offset-binary integers in 32-bit words. Its unpacked formats are in scaled_bytes.c.
#include "model/layout/layouts.h"

constexpr int32_t GROUP_LIMIT = 16;

// The `weights` of each config group. Matching a module's targets would need Python's regular
// expressions, so a weight is held to whichever group fits it.
static int32_t declared_groups(Draft *draft, const cJSON *groups[GROUP_LIMIT]) {
    const cJSON *all = settings_get(draft->settings, "config_groups");
    int32_t count = 0;
    if (!same_text(draft->settings->method, "compressed-tensors") || !cJSON_IsObject(all))
        return 0;
    for (const cJSON *group = all->child; group; group = group->next) {
        if (count == GROUP_LIMIT)
            return 0; // too many to tell anything by
        groups[count++] = json_member(group, "weights");
    }
    return count;
}

static bool is_integer_group(const cJSON *group) {
    return same_text(json_text(json_member(group, "type"), "int"), "int");
}

static bool block_of_group(const cJSON *group, Block *block) {
    const char *strategy = json_text(json_member(group, "strategy"), "");
    const int64_t size = json_integer(json_member(group, "group_size"), 0);
    Shape structure;
    if (same_text(strategy, "tensor"))
        *block = WHOLE_MATRIX;
    else if (same_text(strategy, "channel") || size == -1)
        *block = WHOLE_ROW;
    else if (json_shape(json_member(group, "block_structure"), &structure) && structure.rank == 2)
        *block = (Block){structure.dims[0], structure.dims[1]};
    else
        *block = (Block){1, size};
    return block->rows > 0 && block->cols > 0;
}

Block compressed_block(Draft *draft, const Tensor *scale) {
    const cJSON *groups[GROUP_LIMIT];
    Block blocks[GROUP_LIMIT];
    int32_t count = 0;
    for (int32_t i = 0, all = declared_groups(draft, groups); i < all; i++)
        count += block_of_group(groups[i], &blocks[count]);
    return draft_choose_block(draft, scale, blocks, draft->weight.shape.rank > 3 ? 0 : count);
}

int32_t compressed_bits(Draft *draft, int32_t absent) {
    const cJSON *groups[GROUP_LIMIT];
    int64_t agreed = 0;
    for (int32_t i = 0, all = declared_groups(draft, groups); i < all; i++) {
        const int64_t bits = json_integer(json_member(groups[i], "num_bits"), agreed);
        if (groups[i] && is_integer_group(groups[i]))
            agreed = agreed == 0 || agreed == bits ? bits : -1;
    }
    return agreed >= 1 && agreed <= 8 ? (int32_t)agreed : absent;
}

static bool is_declared_asymmetric(Draft *draft) {
    const cJSON *groups[GROUP_LIMIT];
    const int32_t all = declared_groups(draft, groups);
    int32_t asymmetric = 0;
    for (int32_t i = 0; i < all; i++)
        asymmetric += cJSON_IsFalse(json_member(groups[i], "symmetric")) != 0;
    return all > 0 && asymmetric == all;
}

// A map that was never filled in holds -1, and is then ignored.
static bool add_group_map(Draft *draft) {
    const Tensor *map = draft_take(draft, "weight_g_idx");
    if (!map || draft->weight.problem)
        return false;
    const int64_t count = min_i64(draft->weight.cols, GROUP_MAP_LIMIT);
    int64_t *groups = NEW(int64_t, count);
    bool filled = draft_read(draft, map, count, groups);
    for (int64_t i = 0; i < count && filled; i++)
        filled = groups[i] != -1;
    free(groups);
    if (filled)
        draft_plane(draft, PLANE_GROUPS, map, plane_of(map, WHOLE_COLUMN));
    return filled;
}

void compressed_scales(Draft *draft, const Tensor *scale) {
    const Block block = compressed_block(draft, scale);
    Plane scales = plane_of_bytes(scale, block, ELEMENT_E8M0);
    scales.grouped = add_group_map(draft);
    draft_plane(draft, PLANE_SCALES, scale, scales);
    const char *part = "weight_zero_point";
    const Tensor *zero =
        is_declared_asymmetric(draft) ? draft_need(draft, part) : draft_take(draft, part);
    if (!zero)
        return;
    const int32_t bits = draft->scheme.planes[PLANE_CODES].bits;
    Plane zeros = plane_of(zero, block);
    zeros.grouped = scales.grouped;
    if (is_words(zero) && is_words(draft->codes)) { // packed down the rows, with the codes' offset
        zeros.element = ELEMENT_UINT;
        zeros.bits = bits;
        zeros.down_word = 4;
        zeros.order = draft->scheme.planes[PLANE_CODES].order;
        if (!draft_fits(draft, zero, zeros) && 32 % max_i64(bits, 1) != 0)
            zeros.order = zeros.order == ORDER_LOW_FIRST ? ORDER_WORD_PADDED : ORDER_LOW_FIRST;
        draft->scheme.code_bias = 0;
    }
    draft_plane(draft, PLANE_ZEROS, zero, zeros);
}

// Older files keep whole fields in each word, which only the count of words shows.
static bool words_hold(int64_t words, int64_t cols, int32_t bits, FieldOrder *order) {
    *order = words == ceil_div(cols * bits, 32) ? ORDER_LOW_FIRST : ORDER_WORD_PADDED;
    return *order == ORDER_LOW_FIRST || words == ceil_div(cols, 32 / bits);
}

static void add_integers(Draft *draft) {
    static const int32_t likeliest[] = {4, 8, 2, 3, 6, 5, 7, 1};
    const Tensor *codes = draft->codes;
    const Tensor *stated = draft_take(draft, "weight_shape");
    const int64_t words = axis_from_end(codes, 1);
    int32_t bits = compressed_bits(draft, 0);
    Shape shape = codes->shape;
    Shape read = {.rank = stated ? (int32_t)min_i64(shape_count(&stated->shape), shape.rank) : 0};
    if (stated && !stated->lost && read.rank > 0 && draft_read(draft, stated, read.rank, read.dims))
        shape.dims[shape.rank - 1] = read.dims[stated->shape.rank > 1 ? 1 : read.rank - 1];
    else if (bits)
        shape.dims[shape.rank - 1] = words * 32 / bits;
    else if (!draft_need(draft, "weight_shape") || !draft_read(draft, stated, 2, read.dims))
        return;
    const int64_t cols = min_i64(max_i64(shape.dims[shape.rank - 1], 0), 32 * words + 1);
    FieldOrder order = ORDER_LOW_FIRST;
    if (!bits && cols > 0 && 32 * words % cols == 0 && 32 * words <= 8 * cols)
        bits = (int32_t)(32 * words / cols);
    for (int32_t i = 0; i < COUNT_OF(likeliest) && !bits; i++)
        bits = words_hold(words, cols, likeliest[i], &order) ? likeliest[i] : 0;
    if (!bits || !words_hold(words, cols, bits, &order)) {
        draft_mismatch(draft, codes, "which does not hold rows of %lld codes of the declared width",
                       (long long)shape.dims[shape.rank - 1]);
        return;
    }
    draft->weight.format = integer_format(bits);
    draft->scheme.code_bias = (float)(1 << (bits - 1));
    draft_codes(draft, shape, false,
                (Plane){.element = ELEMENT_UINT, .bits = bits, .order = order});
}

static void add_fp4(Draft *draft) {
    const Tensor *scale = draft_find(draft, "weight_scale");
    const bool nv =
        draft_find(draft, "weight_global_scale") || (scale && scale->element == ELEMENT_E4M3);
    draft->weight.format = nv ? "nvfp4" : scale ? "mxfp4" : nullptr;
    draft_packed_rows(draft, ELEMENT_E2M1, 4, ORDER_LOW_FIRST);
    draft_need(draft, "weight_scale");
    draft_take(draft, "weight_shape");
    draft_take(draft, "weight_zero_point");
    if (!nv) {
        draft_mx_scales(draft, scale);
        return;
    }
    draft->scheme.global_divides = true;
    draft_plane(draft, PLANE_SCALES, scale, plane_of_bytes(scale, (Block){1, 16}, ELEMENT_E4M3));
    draft_global(draft, draft_need(draft, "weight_global_scale"));
}

// Under a config with no 6-bit group, this shape is MXFP4 with too few scales.
static bool is_fp6(Draft *draft) {
    const cJSON *groups[GROUP_LIMIT];
    const Tensor *scale = draft_find(draft, "weight_scale");
    const int32_t all = declared_groups(draft, groups);
    bool declared = all == 0;
    for (int32_t i = 0; i < all; i++)
        declared |= json_integer(json_member(groups[i], "num_bits"), 0) == 6;
    return declared && has_mxfp6_shape(draft->codes, scale);
}

bool layout_compressed_packed(Draft *draft) {
    const Tensor *codes = draft->codes;
    const bool marlin_or_lut =
        draft_find(draft, "scale_packed") || draft_find(draft, "weight_codebook");
    if (codes->shape.rank < 2 || marlin_or_lut)
        return false;
    if (is_words(codes)) {
        add_integers(draft);
        compressed_scales(draft, draft_need(draft, "weight_scale"));
    } else if (is_fp6(draft)) {
        draft_packed_rows(draft, ELEMENT_E2M3, 6, ORDER_LOW_FIRST);
        draft_mx_scales(draft, draft_find(draft, "weight_scale"));
    } else if (holds_fp4(codes)) {
        add_fp4(draft);
    } else {
        return false;
    }
    return true;
}

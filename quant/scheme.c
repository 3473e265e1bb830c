#include "quant/scheme.h"

#include <stdckdint.h>

#include "quant/super_block.h"

static_assert(sizeof(Plane) == 48 && sizeof(Scheme) == PLANE_COUNT * sizeof(Plane) + 56,
              "a scheme has no padding");

constexpr int32_t UNSHARED_RUN = 16;

static Rect whole_matrix(const Scheme *scheme) {
    return (Rect){0, 0, scheme->rows, scheme->cols};
}

static Rect blocks_covering(const Plane *plane, Rect values) {
    const int64_t row = values.row / plane->block_rows;
    const int64_t col = values.col / plane->block_cols;
    return (Rect){row, col, ceil_div(values.row + values.rows, plane->block_rows) - row,
                  ceil_div(values.col + values.cols, plane->block_cols) - col};
}

// The fields that a rectangle of values can use. A group map may name any group.
static Rect fields_for(const Scheme *scheme, PlaneRole role, Rect values) {
    const Plane *plane = &scheme->planes[role];
    if (role == PLANE_CODE_TABLE || role == PLANE_SCALE_TABLE) {
        const PlaneRole user = role == PLANE_CODE_TABLE ? PLANE_CODES : PLANE_SCALES;
        return (Rect){0, 0, 1, (int64_t)1 << scheme->planes[user].bits};
    }
    if (plane->flat)
        return blocks_covering(plane, (Rect){0, values.row * scheme->cols + values.col, 1,
                                             (values.rows - 1) * scheme->cols + values.cols});
    if (plane->grouped && scheme->planes[PLANE_GROUPS].block_cols == WHOLE_AXIS)
        values = (Rect){0, values.col, scheme->rows, values.cols};
    else if (plane->grouped)
        values = (Rect){values.row, 0, values.rows, scheme->cols};
    return blocks_covering(plane, values);
}

PlaneWindow scheme_window(const Scheme *scheme, PlaneRole role, Rect stored) {
    if (stored.rows == 0 || stored.cols == 0)
        return (PlaneWindow){};
    return plane_window(&scheme->planes[role], fields_for(scheme, role, stored));
}

void scheme_add_plane(Scheme *scheme, PlaneRole role, Plane plane) {
    Plane *added = &scheme->planes[role];
    *added = plane;
    added->block_rows = max_i64(plane.block_rows, 1);
    added->block_cols = max_i64(plane.block_cols, 1);
    const PlaneWindow window = scheme_window(scheme, role, whole_matrix(scheme));
    added->pitch = plane.pitch ? plane.pitch : window.bytes;
    added->matrix_bytes = added->pitch * window.lines;
}

Scheme scheme_plain(Element element, int32_t bits, int64_t rows, int64_t cols) {
    Scheme scheme = {.rows = rows, .cols = cols};
    const bool rows_share_bytes = cols % 8 * bits % 8 != 0;
    scheme_add_plane(&scheme, PLANE_CODES,
                     (Plane){.element = element, .bits = bits, .flat = rows_share_bytes});
    return scheme;
}

bool scheme_plane_fits(const Scheme *scheme, PlaneRole role, int64_t matrices, int64_t bytes) {
    const Plane *plane = &scheme->planes[role];
    const PlaneWindow window = scheme_window(scheme, role, whole_matrix(scheme));
    if (matrices == 0 || window.lines == 0)
        return true;
    int64_t matrix_start = 0;
    int64_t line_start = 0;
    if (ckd_mul(&matrix_start, matrices - 1, plane->matrix_bytes) ||
        ckd_mul(&line_start, window.lines - 1, plane->pitch))
        return false;
    return window.bytes <= plane->pitch && matrix_start <= bytes &&
           line_start <= bytes - matrix_start - window.bytes;
}

Position scheme_position_of_byte(const Scheme *scheme, PlaneRole role, int64_t byte) {
    const Plane *plane = &scheme->planes[role];
    if (role == PLANE_CODE_TABLE || role == PLANE_SCALE_TABLE || plane->pitch == 0)
        return (Position){0, 0};
    const Position field = plane_field_at(plane, byte);
    const int64_t row = field.row * min_i64(plane->block_rows, scheme->rows);
    if (!plane->flat)
        return (Position){row, field.col * min_i64(plane->block_cols, scheme->cols)};
    const int64_t flat = field.col * min_i64(plane->block_cols, scheme->rows * scheme->cols);
    return (Position){flat / scheme->cols, flat % scheme->cols};
}

bool scheme_is_plain(const Scheme *scheme) {
    for (int32_t role = PLANE_CODES + 1; role < PLANE_COUNT; role++)
        if (scheme_has(scheme, (PlaneRole)role))
            return false;
    return scheme->kind == SCHEME_SCALED && scheme->code_bias == 0 && scheme->gain == 0 &&
           scheme->rotation == 0;
}

bool scheme_is_half(const Scheme *scheme) {
    const Element element = scheme->planes[PLANE_CODES].element;
    return (element == ELEMENT_BF16 || element == ELEMENT_F16) && scheme_is_plain(scheme) &&
           scheme->facet == FACET_VALUES;
}

bool scheme_is_wide(const Scheme *scheme) {
    const Plane *codes = &scheme->planes[PLANE_CODES];
    return element_is_wide(codes->element, codes->bits) && scheme_is_plain(scheme) &&
           scheme->facet == FACET_VALUES;
}

bool scheme_is_mxfp4(const Scheme *scheme) {
    const Plane *scales = &scheme->planes[PLANE_SCALES];
    const bool elements_fit = scheme->kind == SCHEME_SUPER_BLOCK
                                  ? scheme->variant == GGML_MXFP4
                                  : scheme->planes[PLANE_CODES].element == ELEMENT_E2M1 &&
                                        scales->element == ELEMENT_E8M0;
    const Rect block = elements_fit ? scheme_block_at(scheme, (Position){0, 0}) : (Rect){};
    return block.rows == 1 && block.cols == 32 && !scheme_has(scheme, PLANE_GLOBAL);
}

int32_t scheme_code_bits(const Scheme *scheme) {
    if (scheme->kind == SCHEME_SUPER_BLOCK)
        return super_block_type(scheme->variant)->code_bits;
    return scheme->kind == SCHEME_TRELLIS ? 16 : scheme->planes[PLANE_CODES].bits;
}

static Rect block_of_size(Position position, int64_t rows, int64_t cols) {
    return (Rect){round_down(position.row, rows), round_down(position.col, cols), rows, cols};
}

Rect scheme_block_at(const Scheme *scheme, Position position) {
    if (scheme->kind == SCHEME_SUPER_BLOCK) {
        const int64_t run = super_block_type(scheme->variant)->run;
        return block_of_size(position, scheme->transposed ? run : 1, scheme->transposed ? 1 : run);
    }
    const Plane *plane =
        &scheme->planes[scheme->kind == SCHEME_SCALED ? PLANE_SCALES : PLANE_CODES];
    if (!plane_exists(plane) || plane->grouped || (plane->flat && scheme->transposed))
        return block_of_size(position, 1, UNSHARED_RUN);
    if (plane->flat) {
        const int64_t before = (position.row * scheme->cols + position.col) % plane->block_cols;
        const int64_t first = max_i64(position.col - before, 0);
        return (Rect){position.row, first, 1, position.col - before + plane->block_cols - first};
    }
    return scheme->transposed ? block_of_size(position, plane->block_cols, plane->block_rows)
                              : block_of_size(position, plane->block_rows, plane->block_cols);
}

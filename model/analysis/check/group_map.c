#include "model/analysis/check/group_map.h"

constexpr int32_t COLUMN_LIMIT = 1 << 20;

// GPTQ stores its matrix as [in, out], so there the map numbers the stored rows.
static bool numbers_rows(const Scheme *scheme) {
    return scheme->planes[PLANE_GROUPS].block_cols == WHOLE_AXIS;
}

int64_t group_count(const Weight *weight) {
    const Scheme *scheme = weight->scheme;
    return shape_count(&weight->parts[PLANE_SCALES]->shape) / weight->matrices /
           (numbers_rows(scheme) ? scheme->cols : scheme->rows);
}

int64_t group_of_scale(const Weight *weight, int64_t offset) {
    const Plane *scales = &weight->scheme->planes[PLANE_SCALES];
    const int64_t byte = offset - weight->parts[PLANE_SCALES]->offset;
    const Position field =
        plane_field_at(scales, scales->matrix_bytes ? byte % scales->matrix_bytes : byte);
    return numbers_rows(weight->scheme) ? field.row : field.col;
}

bool group_map_read(GroupMap *map, const Weight *weight, int64_t matrix, Error *error) {
    const Scheme *scheme = weight->scheme;
    const Plane *plane = &scheme->planes[PLANE_GROUPS];
    if (!scheme->planes[PLANE_SCALES].grouped || numbers_rows(scheme) != scheme->transposed ||
        weight->cols > COLUMN_LIMIT)
        return true;
    const Tensor *tensor = weight->parts[PLANE_GROUPS];
    const int32_t width = plane->bits / 8;
    const int64_t offset = tensor->offset + matrix * plane->matrix_bytes;
    map->bytes = NEW(uint8_t, weight->cols *width);
    map->groups = (Fields){map->bytes, weight->cols, plane->element, width, offset, width};
    return shard_read(tensor->shard, offset, weight->cols * width, map->bytes, error);
}

int64_t group_map_first(const GroupMap *map, int64_t group) {
    int64_t col = 0;
    while (col < map->groups.count && !group_map_has(map, col, group))
        col++;
    return col;
}

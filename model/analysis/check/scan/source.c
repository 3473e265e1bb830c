// Decides what each tensor of a weight must and must not hold.
#include "model/analysis/check/names.h"
#include "model/analysis/check/scan/chunk.h"

static PlaneRole role_of_tensor(const Weight *weight, const Tensor *tensor) {
    int32_t role = 0;
    while (role < PLANE_COUNT && weight->parts[role] != tensor)
        role++;
    return role < PLANE_COUNT && scheme_has(weight->scheme, (PlaneRole)role) ? (PlaneRole)role
                                                                             : PLANE_COUNT;
}

// A KV scale whose module has no weight is a weight of its own. A vector of that name is learnt.
static bool is_lone_scale(const Weight *weight) {
    const Shape *shape = &weight->shape;
    const bool per_head = shape->rank == 3 && weight->cols == 1;
    return (weight_values(weight) == 1 || per_head) && name_is_runtime_scale(weight->name);
}

static Holds float_holds(const Weight *weight, const Tensor *tensor, PlaneRole role) {
    const Plane *scales = &weight->scheme->planes[PLANE_SCALES];
    switch (role) {
    case PLANE_CODES: return is_lone_scale(weight) ? HOLDS_WHOLE_SCALES : HOLDS_NUMBERS;
    case PLANE_GLOBAL: return HOLDS_WHOLE_SCALES;
    case PLANE_SCALES:
        return scales->block_rows == WHOLE_AXIS && scales->block_cols == WHOLE_AXIS
                   ? HOLDS_WHOLE_SCALES
                   : HOLDS_BLOCK_SCALES;
    case PLANE_ROW_FACTORS: // a trellis's inputs; its outputs may be pruned
    case PLANE_ROW_GAINS: return HOLDS_BLOCK_SCALES;
    case PLANE_COUNT:
        return name_is_runtime_scale(tensor->name) ? HOLDS_WHOLE_SCALES : HOLDS_NUMBERS;
    default: return HOLDS_NUMBERS;
    }
}

// Under --quick the codes are not read, so a hole shows only in the scales that it wiped.
static bool seeks_zero_runs(const Checker *checker, const ScanSource *source) {
    if (source->role == PLANE_SCALES && source->holds == HOLDS_BLOCK_SCALES)
        return checker->request->quick && source->record->linear;
    const bool coded = source->element == ELEMENT_UINT || source->element == ELEMENT_TABLE;
    if (source->role == PLANE_ZEROS || source->role == PLANE_SCALES)
        return coded && source->record->linear;
    return source->role == PLANE_CODES && record_is_learnt_matrix(source->record);
}

ScanSource source_of(const Checker *checker, Record *record, const Tensor *tensor) {
    const Weight *weight = record->weight;
    const PlaneRole role = role_of_tensor(weight, tensor);
    const Plane stored = {.element = tensor->element, .bits = tensor->bits};
    const Plane *plane = role < PLANE_COUNT ? &weight->scheme->planes[role] : &stored;
    ScanSource source = {record, tensor, role, HOLDS_BYTES, plane->element, .width = 1};
    if (role == PLANE_CODES && weight->scheme->kind == SCHEME_SUPER_BLOCK)
        source.holds = HOLDS_SUPER_BLOCKS;
    else if (role == PLANE_GROUPS)
        source.holds = HOLDS_GROUPS;
    else if (fields_are_floats(plane->element, plane->bits))
        source.holds = float_holds(weight, tensor, role);
    if (source.holds == HOLDS_NUMBERS && role == PLANE_CODES && !record->linear &&
        name_is_mask(weight->name))
        source.holds = HOLDS_MASK;
    if (source.holds != HOLDS_BYTES)
        source.width = plane->element == ELEMENT_F32 ? 4 : plane->bits / 8; // complex is two
    source.multiplies = source.holds != HOLDS_BYTES && source.holds != HOLDS_GROUPS &&
                        role != PLANE_COUNT && role != PLANE_CODE_TABLE &&
                        role != PLANE_SCALE_TABLE;
    source.seeks_zero_runs = seeks_zero_runs(checker, &source);
    if (record->name_kind == NAME_HEAD && checker->embedding &&
        shape_equal(&checker->embedding->weight->shape, &weight->shape))
        source.embedding = checker->embedding->weight;
    source.matrix_bytes = weight->matrices > 1 ? plane->matrix_bytes : 0;
    return source;
}

#include "model/layout/layouts.h"

const char *integer_format(int32_t bits) {
    static const char *const names[] = {"int1", "int2", "int3", "int4",
                                        "int5", "int6", "int7", "int8"};
    return bits >= 1 && bits <= COUNT_OF(names) ? names[bits - 1] : "unknown";
}

const char *scheme_format(const Scheme *scheme) {
    const Plane *codes = &scheme->planes[PLANE_CODES];
    const Element scale = scheme->planes[PLANE_SCALES].element;
    const Rect block = scheme_block_at(scheme, (Position){0, 0});
    const bool mx = scale == ELEMENT_E8M0 && block.rows == 1 && block.cols == 32;
    switch (codes->element) {
    case ELEMENT_E2M1: return mx ? "mxfp4" : scale == ELEMENT_E4M3 ? "nvfp4" : "fp4";
    case ELEMENT_E2M3:
    case ELEMENT_E3M2: return "mxfp6";
    case ELEMENT_E4M3:
    case ELEMENT_E5M2:
    case ELEMENT_E4M3FNUZ:
    case ELEMENT_E5M2FNUZ: return mx ? "mxfp8" : "fp8";
    case ELEMENT_INT:
    case ELEMENT_UINT: return integer_format(codes->bits);
    default: return "unknown";
    }
}

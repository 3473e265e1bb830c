#include "quant/trace.h"

#include "quant/super_block.h"
#include "quant/trellis.h"

void slab_trace_field(const Slab *slab, PlaneRole role, Position stored, ValueTrace *trace) {
    const Plane *plane = &slab->scheme.planes[role];
    if (!plane_exists(plane))
        return;
    const Position field = slab_field_for(slab, role, stored);
    const BitPlace place = plane_locate(plane, field, 0);
    const uint64_t code = slab_field(slab, role, field);
    trace->fields[role] = (FieldTrace){
        .element = plane->element,
        .bits = plane->bits,
        .code = code,
        .value = plane->element == ELEMENT_TABLE
                     ? slab_code_value(slab, role, code)
                     : element_wide_value(plane->element, plane->bits, code),
        .home = role,
        .byte = place.line * plane->pitch + place.byte,
        .shift = place.shift,
    };
}

static void trace_scaled(const Slab *slab, Position stored, ValueTrace *trace) {
    for (int32_t role = PLANE_CODES; role <= PLANE_GROUPS; role++)
        slab_trace_field(slab, (PlaneRole)role, stored, trace);
    trace->zero = slab_zero(slab, stored);
    trace->scale = slab_scale(slab, stored);
    trace->value = scheme_is_wide(&slab->scheme) ? slab_wide_value(slab, stored)
                                                 : slab_scaled_value(slab, stored);
}

void slab_trace(const Slab *slab, Position position, ValueTrace *trace) {
    const Position stored =
        slab->scheme.transposed ? (Position){position.col, position.row} : position;
    *trace = (ValueTrace){};
    switch (slab->scheme.kind) {
    case SCHEME_SCALED: trace_scaled(slab, stored, trace); break;
    case SCHEME_TRELLIS: trellis_trace(slab, stored, trace); break;
    case SCHEME_SUPER_BLOCK: super_block_trace(slab, stored, trace); break;
    }
}

// One value, traced from its bytes to its number.
#pragma once

#include <stddef.h>

#include "quant/slab.h"

typedef struct {
    Element element; // ELEMENT_NONE when the value has no such field
    int32_t bits;
    uint64_t code;
    double value;
    PlaneRole home; // the plane whose tensor holds it: a super-block keeps its scales in the codes
    int64_t byte;   // of its lowest bit, from the start of the matrix in that tensor
    int32_t shift;  // of that bit in the byte
} FieldTrace;

// super_block.h and trellis.h say which of these fields their formats fill in.
typedef struct {
    FieldTrace fields[PLANE_COUNT];
    float zero;  // the zero point or offset as it is applied
    float scale; // with every outer and global factor applied
    double value;
} ValueTrace;

// `position` is as the weight is oriented. A trellis value depends on its whole block, so it is
// left to a decoder.
void slab_trace(const Slab *slab, Position position, ValueTrace *trace);

// Fills in the field of a plane that serves a position of the stored matrix.
void slab_trace_field(const Slab *slab, PlaneRole role, Position stored, ValueTrace *trace);

// "value = e2m1(code) × 2^(scale − 127)". Both write UTF-8.
void scheme_formula(const Scheme *scheme, char *text, size_t size);

// "code a (1·01·0) −1 × scale 62 (0·1100·010) 40 × 3.81e-05 = −0.001524"
void trace_arithmetic(const Scheme *scheme, const ValueTrace *trace, char *text, size_t size);

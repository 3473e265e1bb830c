// A scheme says how stored tensors become a matrix. For most formats it is only data:
//
//     value = ((element - code_bias - zero) x scale + offset) x gain
//     scale = (block scale x outer scale + scale_offset) x global      or / global
//
// Each step is rounded to float32, and a step whose plane or constant is absent is left out.
#pragma once

#include "quant/plane.h"

typedef enum {
    PLANE_CODES,
    PLANE_SCALES,
    PLANE_OUTER_SCALES, // scales of the scales (bitsandbytes' nesting)
    PLANE_GLOBAL,       // one factor for a matrix
    PLANE_ZEROS,        // zero points or offsets: see ZeroRule
    PLANE_GROUPS,       // a group for each row (block_cols is WHOLE_AXIS) or each column
    PLANE_CODE_TABLE,   // 2^bits float32 values for ELEMENT_TABLE codes; always read whole
    PLANE_SCALE_TABLE,  // the same for ELEMENT_TABLE scales
    PLANE_ROW_FACTORS,  // a trellis has up to two factors for each stored row and column
    PLANE_ROW_GAINS,
    PLANE_COL_FACTORS,
    PLANE_COL_GAINS,
    PLANE_COUNT,
} PlaneRole;

typedef enum {
    SCHEME_SCALED,      // the formula above; plain numbers have only PLANE_CODES
    SCHEME_TRELLIS,     // each field of PLANE_CODES is a 16 x 16 tile; `variant` is a Codebook
    SCHEME_SUPER_BLOCK, // each field of PLANE_CODES is a GGUF block; `variant` is its ggml type
} SchemeKind;

typedef enum {
    ZERO_SUBTRACT,
    ZERO_PLUS_ONE,         // GPTQ v1 stores the zero point less one; all ones wraps to 0
    ZERO_PLUS_ONE_CARRIED, // and GPTQModel lets that wrap carry into the word's next field
    ZERO_IS_OFFSET,        // added after scaling
} ZeroRule;

// What decoding yields for each position.
typedef enum { FACET_VALUES, FACET_SCALES, FACET_CODES } Facet;

// Has no padding, so that equal schemes have equal bytes.
typedef struct {
    Plane planes[PLANE_COUNT];
    int64_t rows, cols; // of the stored matrix, which the planes describe
    SchemeKind kind;
    int32_t variant;
    ZeroRule zero_rule;
    Facet facet;
    float code_bias;
    float scale_offset;
    float gain;       // 0 when there is none
    int32_t rotation; // if not 0, each run of this many values (4 to 256) is rotated last (convrot)
    bool transposed;  // the weight is the transpose of the stored matrix
    bool scale_divides;
    bool global_divides;
    bool codebook_in_e4m3; // a trellis rounds its codebook values before it rotates
    uint8_t unused[4];
} Scheme;

SHARED bool scheme_has(const Scheme *scheme, PlaneRole role) {
    return plane_exists(&scheme->planes[role]);
}

// Whether a value is just its element times its scale, before any rotation.
SHARED bool scheme_only_multiplies(const Scheme *scheme) {
    return scheme->kind == SCHEME_SCALED && !scheme_has(scheme, PLANE_ZEROS) &&
           scheme->code_bias == 0 && scheme->gain == 0 && !scheme->scale_divides;
}

// A stored matrix of plain numbers.
Scheme scheme_plain(Element element, int32_t bits, int64_t rows, int64_t cols);

// Adds a plane. A block extent left at 0 becomes 1, and a pitch left at 0 becomes the tightest.
// Sets matrix_bytes to the plane's size; clear it afterwards if all matrices share the plane.
void scheme_add_plane(Scheme *scheme, PlaneRole role, Plane plane);

// Whether a tensor of this many bytes holds every field that decoding would read from it.
bool scheme_plane_fits(const Scheme *scheme, PlaneRole role, int64_t matrices, int64_t bytes);

// The bytes of a plane that decoding a rectangle of the stored matrix needs.
PlaneWindow scheme_window(const Scheme *scheme, PlaneRole role, Rect stored);

// The first value, in the stored matrix, that a byte of a plane takes part in.
Position scheme_position_of_byte(const Scheme *scheme, PlaneRole role, int64_t byte);

bool scheme_is_plain(const Scheme *scheme);
bool scheme_is_half(const Scheme *scheme); // plain BF16 or F16 values
bool scheme_is_wide(const Scheme *scheme);
bool scheme_is_mxfp4(const Scheme *scheme);

// Bits in the code of one value: 16 for a trellis state.
int32_t scheme_code_bits(const Scheme *scheme);

// The values that share a scale with the given one, as the weight is oriented. Not cropped to
// the matrix. Where nothing is shared, or a group map scatters it, a run of 16 in the row.
Rect scheme_block_at(const Scheme *scheme, Position position);

// What a layout works with. A module is the tensors that share a path, each known by its part:
// `M.weight_scale` and `M_weight_scale` are both part "weight_scale" of module M. A layout looks
// at a module and, if it is its producer's, fills in the draft of one weight.
//
// Failure is sticky: once a draft has a problem, the calls that add planes only claim their tensor.
// So a layout may run straight through, passing on the nullptr that draft_need gave it.
#pragma once

#include "model/checkpoint.h"
#include "model/container/json.h"
#include "model/container/limits.h"
#include "model/container/names.h"
#include "model/layout/settings.h"

constexpr int32_t CLAIM_LIMIT = 32;

typedef struct {
    const char *part;
    Tensor *tensor;     // nullptr if the index promises it and it is not there
    const Shard *shard; // where it should then have been, if that is known
} ModulePart;

typedef struct {
    Checkpoint *checkpoint;
    Settings *settings;
    const Shard *unlisted; // an unreadable shard that could hold any tensor, or nullptr
    const char *module;
    const ModulePart *parts;
    int64_t part_count;

    const Tensor *codes; // the part that the layout's row in the table names
    Weight weight;       // `format` is derived from the scheme unless the layout sets it
    Scheme scheme;
    bool unstacked; // set before draft_codes: three axes are one matrix all the same
    Shape cropped;  // the weight's shape without its padding, if that is known

    const Tensor *claimed[CLAIM_LIMIT];
    Finding finding; // about `weight.problem`; it is reported unless damage explains it
} Draft;

// How many values share a scale, in the stored matrix.
typedef struct {
    int64_t rows, cols;
} Block;

#define WHOLE_MATRIX ((Block){WHOLE_AXIS, WHOLE_AXIS})
#define WHOLE_ROW ((Block){1, WHOLE_AXIS})
#define WHOLE_COLUMN ((Block){WHOLE_AXIS, 1})
#define MX_BLOCK ((Block){1, 32})

// Whether the module has the part, or the index says that it should.
bool draft_mentions(const Draft *draft, const char *part);

// Finding parts. The last two also claim the tensor for the weight.
const Tensor *draft_find(const Draft *draft, const char *part);
const Tensor *draft_take(Draft *draft, const char *part);
const Tensor *draft_need(Draft *draft, const char *part);
void draft_claim(Draft *draft, const Tensor *tensor);

// Each gives the draft its problem, unless it has one, and returns true for "recognised".
[[gnu::format(printf, 2, 3)]] bool draft_decline(Draft *draft, const char *format, ...);
[[gnu::format(printf, 3, 4)]] bool draft_mismatch(Draft *draft, const Tensor *tensor,
                                                  const char *format, ...);

// The contents of a small tensor; false, with a problem, if they cannot be had.
bool draft_read(Draft *draft, const Tensor *tensor, int64_t count, int64_t *integers);
cJSON *draft_read_json(Draft *draft, const Tensor *tensor); // the caller deletes it

// Sets the logical shape and the plane of the codes. With `transposed`, the codes are stored
// [in, out]. Unless the plane has a pitch, it is that of the tensor's last axis.
void draft_codes(Draft *draft, Shape shape, bool transposed, Plane codes);

// The same, where each row of the tensor is one row of fields of this width.
void draft_packed_rows(Draft *draft, Element element, int32_t bits, FieldOrder order);

// A plane with one field for each block, of the tensor's own dtype. The tensor may be nullptr.
Plane plane_of(const Tensor *tensor, Block block);

// The same, but a U8 tensor holds `bytes_hold`, as producers that predate the dtype wrote it.
Plane plane_of_bytes(const Tensor *tensor, Block block, Element bytes_hold);

// Adds a plane, and checks that the tensor has exactly its fields.
void draft_plane(Draft *draft, PlaneRole role, const Tensor *tensor, Plane plane);

// The same for a plane whose block only its tensor's shape gives.
void draft_implied_plane(Draft *draft, PlaneRole role, const Tensor *tensor);

// Scales, and offsets that are added after them, both stored [groups, rows].
void draft_offset_groups(Draft *draft, const Tensor *scales, const Tensor *offsets, int64_t group);

// The scales of an MX format: an exponent for each 32 values of a row.
bool draft_fits_mx(const Draft *draft, const Tensor *scale);
void draft_mx_scales(Draft *draft, const Tensor *scale);

// Adds the factor of the whole matrix, or of each in a stack.
void draft_global(Draft *draft, const Tensor *tensor);

// Whether draft_plane would accept the tensor.
bool draft_fits(const Draft *draft, const Tensor *tensor, Plane plane);

// The block that a scale's shape implies, and the extent that `fields` imply along one axis.
Block draft_implied_block(const Draft *draft, const Tensor *scale);
int64_t implied_extent(int64_t values, int64_t fields);

// The first of the blocks that the scale fits, or the first of all; if none is given, the implied.
Block draft_choose_block(const Draft *draft, const Tensor *scale, const Block *blocks,
                         int32_t count);

// The shape of the codes, which have two axes or more, with its last two replaced.
Shape matrix_shape(const Tensor *codes, int64_t rows, int64_t cols);

// An axis counted from the end, the last being 1; 1 if the tensor is nullptr or has no such axis.
static inline int64_t axis_from_end(const Tensor *tensor, int32_t axis) {
    return tensor && tensor->shape.rank >= axis ? tensor->shape.dims[tensor->shape.rank - axis] : 1;
}

static inline bool is_integer(const Tensor *tensor) {
    return tensor->element == ELEMENT_INT || tensor->element == ELEMENT_UINT;
}

static inline bool is_bytes(const Tensor *tensor) {
    return tensor && is_integer(tensor) && tensor->bits == 8;
}

static inline bool is_words(const Tensor *tensor) {
    return tensor && is_integer(tensor) && tensor->bits == 32;
}

static inline bool is_fp8(const Tensor *tensor) {
    return tensor->element >= ELEMENT_E4M3 && tensor->element <= ELEMENT_E5M2FNUZ;
}

static inline bool is_wide_float(const Tensor *tensor) {
    return tensor->element >= ELEMENT_F16 && tensor->element <= ELEMENT_F64;
}

// Whether it may hold pairs of FP4 codes, and whether E8M0 scales.
static inline bool holds_fp4(const Tensor *tensor) {
    return is_bytes(tensor) || tensor->element == ELEMENT_E2M1;
}

static inline bool holds_exponents(const Tensor *tensor) {
    return tensor && (is_bytes(tensor) || tensor->element == ELEMENT_E8M0);
}

static inline bool has_mxfp6_shape(const Tensor *codes, const Tensor *scale) {
    return is_bytes(codes) && holds_exponents(scale) &&
           axis_from_end(codes, 1) == 24 * axis_from_end(scale, 1);
}

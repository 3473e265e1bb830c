// A chunk is a stretch of one matrix's bytes in one tensor.
#pragma once

#include "model/analysis/check/checker.h"
#include "model/analysis/check/scan/fields.h"

constexpr int32_t CHUNK_BYTES = 256 << 10;
constexpr int32_t ZERO_RUN_BYTES = 4096;
// Zero bytes that its neighbours may add to each end of a run by chance.
constexpr int32_t ZERO_RUN_SLACK = 32;

// What a tensor holds, and so what it must not.
typedef enum {
    HOLDS_BYTES,        // any bits are valid
    HOLDS_NUMBERS,      // floats, which must be finite
    HOLDS_MASK,         // floats, which may be infinite
    HOLDS_BLOCK_SCALES, // must be finite, and not zero over values that are not
    HOLDS_WHOLE_SCALES, // must be finite, positive and normal
    HOLDS_SUPER_BLOCKS, // each with block scales in it
    HOLDS_GROUPS,       // must be below the number of groups
} Holds;

// One of a weight's tensors, as the scan treats it.
typedef struct {
    Record *record;
    const Tensor *tensor;
    PlaneRole role; // PLANE_COUNT for a companion that does not enter the weight
    Holds holds;
    Element element;
    int32_t width;   // bytes of a field or a super-block; 1 if fields are smaller
    bool multiplies; // its magnitudes are factors of the weight's
    bool seeks_zero_runs;
    const Weight *embedding; // if this is an output head of the same shape, else nullptr
    int64_t matrix_bytes;    // 0 if the tensor is not divided among matrices
} ScanSource;

typedef struct {
    ScanSource source;
    MatrixRange matrices; // that it serves
    int64_t offset, size; // in the file
    bool starts_matrix, ends_matrix, ends_tensor;
} Chunk;

// What one chunk showed.
typedef struct {
    Spot invalid;       // fields that the tensor must not hold
    Spot zero_scales;   // over values that are not zero; or negative, where scales have no sign
    Spot wrapped_zeros; // bytes with a GPTQ v1 zero point of all ones
    Magnitudes magnitudes;
    bool monotonous;                       // as the codes of a matrix of zeros are
    int64_t leading_zeros, trailing_zeros; // in bytes
    Spot zero_runs;                        // that touch neither end; `count` is in bytes
} Sighting;

ScanSource source_of(const Checker *checker, Record *record, const Tensor *tensor);

// `bytes` are the chunk's, and are followed by as much room again.
bool chunk_inspect(const Chunk *chunk, uint8_t *bytes, Scratch *scratch, Sighting *sighting,
                   Error *error);

// The parts of that.
Spot chunk_spot(const Chunk *chunk, const Fields *fields, int64_t index);
bool find_zero_scales(const Chunk *chunk, const Fields *scales, Scratch *scratch, Spot *found,
                      Error *error);
Spot find_invalid(const Chunk *chunk, const Fields *fields);
void inspect_super_blocks(const Chunk *chunk, uint8_t *blocks, Sighting *sighting);
void find_zero_runs(const Chunk *chunk, const uint8_t *bytes, Sighting *sighting);

// Whether bytes hold only E2M1 zeros, of either sign.
bool is_fp4_zeros(const uint8_t *bytes, int64_t size);

// How many bytes are zero from the start, up to a limit.
int64_t zeros_from(const uint8_t *bytes, int64_t limit);

// A run of zero bytes, as a spot that is empty if the run is short or belongs there.
Spot judge_zero_run(const ScanSource *source, int64_t offset, int64_t length);

// What the scan reports as it finishes each tensor and each weight.
void report_invalid_fields(Checker *checker, const ScanSource *source, const Spot *spot);
void report_zero_runs(Checker *checker, Record *record, const Spot *spot);

// The matrix of a product, read a chunk at a time in each form that is multiplied.
#pragma once

#include "model/analysis/matmul.h"
#include "quant/kernels.h"

constexpr int32_t CHUNK_ROWS = 128;
constexpr int32_t CHUNK_COLS = 2048;
constexpr int32_t CHUNK_VALUES = CHUNK_ROWS * CHUNK_COLS;

// It points into itself, so it must not be moved.
typedef struct {
    View view;
    bool encodes; // with this encoder
    Encoder encoder;
    bool is_fp4;
    double global; // of an FP4 matrix
    Weight bare;   // a stored FP4 weight, without that global scale
    Scheme bare_scheme;
} WeightSource;

// Rows are as long as the rectangle's. A kernel may read a little past the last.
typedef struct {
    float stored[CHUNK_VALUES + RUN_SLACK];
    float decoded[CHUNK_VALUES + RUN_SLACK];  // only if the source encodes
    float elements[CHUNK_VALUES + RUN_SLACK]; // these two only if they are asked for
    float scales[CHUNK_VALUES / CELL + RUN_SLACK];
    uint8_t codes[CHUNK_VALUES];
} WeightChunk;

MatmulOutcome weight_source_open(const Runner *runner, const MatmulRequest *request,
                                 WeightSource *source, Error *error);

bool weight_source_read(const WeightSource *source, Reader *reader, Rect rect, bool packed,
                        WeightChunk *chunk, Error *error);

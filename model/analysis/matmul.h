// y = x W^T, as a quantised kernel should compute it, beside the products that it is judged by.
#pragma once

#include "model/analysis/transcode.h"
#include "model/container/npy.h"

constexpr int32_t MATMUL_HEAD = 8;

// Where the global scale of the activations comes from.
typedef enum {
    INPUT_SCALE_USUAL, // the stored one if there is one that suits, else dynamic
    INPUT_SCALE_STORED,
    INPUT_SCALE_DYNAMIC,
    INPUT_SCALE_GIVEN,
} InputScale;

typedef struct {
    const Weight *weight;
    int64_t expert; // -1 unless the weight is a stack
    const Array *input;
    const Target *weights, *activations; // nullptr leaves that side as it is
    Ranges *ranges;                      // needed with `weights`
    Ties ties;
    InputScale input_scale;
    float given_scale;
    const Array *against; // may be nullptr
    bool keep_output;
} MatmulRequest;

typedef struct {
    Array output; // its values only with keep_output; free them afterwards
    float head[MATMUL_HEAD], unquantised_head[MATMUL_HEAD];
    int32_t head_count;
    bool packed;             // FP4 on both sides; otherwise the product is the dequantised one
    float input_scale;       // NaN if the activations have no global scale
    InputScale scale_source; // INPUT_SCALE_USUAL if there was nothing to choose
    ErrorTally vs_dequantised, vs_unquantised; // of the product
    ErrorTally against;                        // of the request's array, against the product
} MatmulResult;

typedef enum { MATMUL_DONE, MATMUL_REFUSED, MATMUL_UNREADABLE, MATMUL_CANCELLED } MatmulOutcome;

// Whether the request makes sense, and the shape of its output. Reads nothing.
bool matmul_shape(const MatmulRequest *request, Shape *shape, Error *error);

// After any outcome but MATMUL_DONE the error says why, and there is nothing to free.
MatmulOutcome matmul_run(const Runner *runner, const MatmulRequest *request, MatmulResult *result,
                         Error *error);

// `source` is ones, one-hot:K or gaussian, for one row of `depth` values, or else a .npy file.
bool matmul_input(const char *source, int64_t depth, Array *input, Error *error);

// A pass is a pure function from the slabs of a band of rows to a tally.
#pragma once

#include "quant/slab.h"
#include "quant/target.h"

typedef enum {
    PASS_RANGE,   // fills range
    PASS_STATS,   // fills stats
    PASS_COMPARE, // fills error
    PASS_TRIAL,   // fills trials; with a reference also error and after
} PassKind;

typedef struct {
    PassKind kind;
    int64_t width; // of the matrix
    bool has_reference;
    int32_t encoder_count;
    Encoder encoders[TARGET_LIMIT];
} Pass;

typedef struct {
    RangeTally range;
    ErrorTally error;                // the subject against the reference
    ErrorTally trials[TARGET_LIMIT]; // each encoder's result against the subject
    ErrorTally after[TARGET_LIMIT];  // and against the reference
    StatsTally stats;
} Tally;

// Both touch only the parts that the pass fills.
void tally_clear(Tally *tally, const Pass *pass);
void tally_merge(Tally *into, const Tally *from, const Pass *pass);

// Where an encoder's result goes: one entry for each value, row after row. Any may be nullptr.
typedef struct {
    float *values;
    uint8_t *codes; // not for bf16
    float *scales;  // one for each 16 values of a row, rounded up; without the global scale
} Encoded;

// What the host asks of a kernel. Every pointer here is to the card's memory.
//
// The measuring kernels read a Source, a thread taking one cell of 16 values at a time. The common
// formats are sources as they are stored; an expanding kernel turns any other into float32 first.
#pragma once

#include "quant/pass.h"
#include "quant/scale_rule.h"

constexpr int32_t BLOCK_THREADS = 256;
constexpr int32_t BLOCK_LIMIT = 4096; // in one launch of a measuring kernel
// A team of threads measures a row. It fits in any wave, and covers TILE columns at least.
constexpr int32_t TEAM_LEAST = 8;
constexpr int32_t TEAM_MOST = 32;
// The side of a trellis block, and of an encoder's block that spans rows.
constexpr int32_t TILE = 128;
constexpr int32_t STRIP_ROWS = 16; // a block of KERNEL_EXPAND decodes a strip of the stored matrix
constexpr int32_t STRIP_COLS = 256;

typedef enum { FORM_NONE, FORM_F32, FORM_BF16, FORM_F16, FORM_BYTES, FORM_NIBBLES } Form;

typedef struct {
    const uint8_t *bytes; // nullptr when there are none
    int64_t pitch;
    Element element;
    int32_t bits;
} Fields;

// Rows of whole, aligned cells, padded with zeros. Bytes and nibbles may have scales.
typedef struct {
    Form form;
    Fields codes, scales;
    const float *code_table; // for ELEMENT_TABLE
    // A cell's scale is in line (row + row_phase) >> row_shift, at cell >> cell_shift.
    int32_t row_phase, row_shift, cell_shift;
    float code_bias, global;
    bool global_divides, high_first;
} Source;

// The places of a band's comparisons: the pass's `trials` are followed at once by its `after`.
enum { SLOT_ERROR, SLOT_TRIALS, SLOT_COUNT = SLOT_TRIALS + 2 * TARGET_LIMIT };

typedef struct {
    RangeTally range;
    Moments moments;
    ErrorTally errors[SLOT_COUNT];
    uint32_t codes[256]; // only PASS_STATS uses the rest
    uint32_t keys[HISTOGRAM_KEYS];
} BandTally;

// Each block leaves a partial tally, and a folding kernel merges them in order. So no sum depends
// on which block ran first.
typedef struct {
    BandTally band;
    RangeTally ranges[BLOCK_LIMIT];
    Moments moments[BLOCK_LIMIT];
    ErrorTally errors[2 * BLOCK_LIMIT]; // `parts` of them for each slot in turn
} Tallies;

typedef struct {
    Source subject, reference;
    // Laid out as an expanded subject: its codes (stats), its scales (range, the exact route) or
    // its values with the codebook rounded. nullptr if not needed, or if the subject holds them.
    const float *companion;
    float *tile_amax; // of each TILE x TILE block
    Tallies *tallies;
    int64_t first_row;
    int32_t rows, cols, cells; // `cells` in a row
    int32_t parts;             // the blocks among which the rows are divided
    int32_t team, team_rows;   // the threads of a team, and the rows that it takes
    int32_t first_slot;        // for KERNEL_FOLD
    PassKind kind;
    bool counts_codes, finds_top_scale;
    int32_t encoder_count;
    Encoder encoders[TARGET_LIMIT];
} Measuring;

typedef struct {
    Slab slab;
    Rect stored;   // the part to decode
    float *values; // as the weight is oriented
    int32_t pitch; // in values: whole cells
} Expanding;

typedef enum {
    KERNEL_EXPAND,
    KERNEL_EXPAND_TRELLIS,
    KERNEL_RANGE,
    KERNEL_STATS,
    KERNEL_COMPARE,
    KERNEL_TILE_AMAX,
    KERNEL_TRIAL,
    KERNEL_FOLD,
} Kernel;

typedef struct {
    Kernel kernel;
    int32_t blocks;
    const Expanding *expanding; // in host memory, as is the next; the kernel takes one of them
    const Measuring *measuring;
} Launch;

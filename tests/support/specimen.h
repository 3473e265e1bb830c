// A sound two-layer model in any of several layouts, held in memory so that faults can be planted.
// Its codes are random and its scales plausible. Every projection is SIDE x SIDE, with 4 heads.
#pragma once

#include "quant/random.h"
#include "tests/support/builder.h"

constexpr int32_t SIDE = 256;
constexpr int32_t STACKED_EXPERTS = 4;
constexpr int32_t SPECIMEN_SHARDS = 3;
constexpr int32_t PIECE_LIMIT = 64;

typedef enum {
    FILL_BYTES,    // random
    FILL_GAUSSIAN, // with `value` as sigma
    FILL_SCALES,   // from a quarter of `value` up to it
    FILL_CONSTANT,
    FILL_PATTERN, // `value` in every byte
    FILL_GROUPS,  // see scattered_group
} Fill;

typedef struct {
    const char *suffix, *dtype;
    Shape shape;
    Fill fill;
    double value;
} PartPlan;

typedef struct {
    const char *label;
    const char *settings;      // the members of quantization_config, with ' for "; nullptr for none
    const char *exclusion_key; // of its list of plain modules, or nullptr
    PartPlan parts[4];         // the codes, any block scales, then others
    const char *global;        // the suffix of the scale of a whole matrix, or nullptr
    int64_t block_rows, block_cols;
    bool group_major; // its scales are [groups, rows]
    bool nibbles;     // its codes are pairs of nibbles, the low one first
    bool stacked;
} SpecimenLayout;

typedef enum {
    AS_BF16,
    AS_MODELOPT_NVFP4,
    AS_COMPRESSED_NVFP4,
    AS_COMPRESSED_MXFP4,
    AS_TENSOR_FP8,
    AS_BLOCK_FP8,
    AS_GPTQ,
    AS_AWQ,
    AS_MLX,
    AS_TRELLIS,
    AS_STACKED_MXFP4,
    AS_COUNT,
} SpecimenKind;

extern const SpecimenLayout specimen_layouts[AS_COUNT];

typedef struct {
    const char *name; // nullptr once it is dropped
    const char *dtype;
    Shape shape;
    Element element; // ELEMENT_NONE for integers
    int64_t width, size;
    uint8_t *bytes;
} Piece;

typedef struct {
    const SpecimenLayout *layout;
    Piece pieces[PIECE_LIMIT];
    int32_t count;
    const char *config;    // more members of config.json, each after a comma; the last key counts
    const char *excluded;  // a module to add to the list of plain ones, or nullptr
    const char *reference; // a path for examine to compare with, or nullptr
    const char *glob;      // for examine to select by, or nullptr
    const char *reading;   // for examine to apply to the selection, or nullptr
    int64_t expert;
    bool quick;
} Specimen;

// There is one specimen at a time. The same kind always gives the same bytes.
Specimen *specimen_make(SpecimenKind kind);

// The path of a random projection, and the name of its weight.
const char *specimen_module(const Specimen *specimen, Random *random);
const char *specimen_weight(const Specimen *specimen, const char *module);

// `suffix` may be "". specimen_drop takes away all whose names contain the text.
Piece *specimen_piece(Specimen *specimen, const char *module, const char *suffix);
Piece *specimen_codes(Specimen *specimen, const char *module);
Piece *specimen_scales(Specimen *specimen, const char *module);
Piece *specimen_add(Specimen *specimen, const char *module, const PartPlan *plan);
void specimen_drop(Specimen *specimen, const char *text);

// Stores the largest number of the piece's type that does not exceed the value's magnitude.
void piece_set(Piece *piece, int64_t index, double value);

// The group of a column under GPTQ's activation order.
int64_t scattered_group(int64_t col);

// Writes it in shards with an index, and returns the folder.
const char *specimen_write(const Specimen *specimen);

// Writes its values in F32 as its reference. Unless `change` is nullptr it first gets those of one
// weight, a matrix at a time.
void specimen_refer(Specimen *specimen, const char *weight, void (*change)(float *matrix));

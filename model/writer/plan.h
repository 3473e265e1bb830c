// What a written checkpoint will hold, worked out from headers before anything is read or made.
#pragma once

#include "model/writer/output.h"
#include "model/writer/spelling.h"
#include "model/writer/writer.h"

// The tensors that one linear layer of the result is stored in; nullptr where it has no such.
typedef struct {
    const char *name;
    const OutputTensor *codes, *scales, *global;
} Module;

typedef struct {
    const Weight *weight;
    bool turned;        // the source is [in, out], and blocks must run along the inputs
    int64_t rows, cols; // as it is encoded
    bool per_expert;    // each matrix of a stack becomes modules of its own
    int32_t pieces;     // 2 if a matrix then divides into gate and up
    bool alternating;   // whose rows take turns
    bool input_major;   // a stack that stays one is written [expert, in, out]
    Module *modules;    // by expert, then by piece
} Conversion;

typedef struct {
    const WriteRequest *request;
    const Checkpoint *source;
    const Target *target;
    OutputLayout own_layout; // LAYOUT_OTHER if the source has none that can be written
    const Spelling *spelling;
    Selection selection;          // the request's, less what no layout quantises
    Conversion *conversions;      // one for each of those
    const Conversion **by_weight; // for each weight of the source; nullptr if it is copied
    OutputShards output;
} Plan;

// False, with the reason, if the request cannot be met. Free the plan either way.
bool plan_make(Plan *plan, const WriteRequest *request, Error *error);
void plan_free(Plan *plan);

static inline const Conversion *plan_conversion(const Plan *plan, const Weight *weight) {
    return plan->by_weight[weight - plan->source->weights];
}

static inline int64_t conversion_modules(const Conversion *conversion) {
    return conversion->per_expert ? conversion->weight->matrices * conversion->pieces : 1;
}

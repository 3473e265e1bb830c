// What a weight's name says about its part in the model.
#pragma once

#include "model/checkpoint.h"

constexpr int32_t FUSED_GROUP_LIMIT = 3;
constexpr int32_t ROLE_TEXT = 256;

typedef struct {
    int64_t layer, expert;   // -1 where the name has none
    char pattern[ROLE_TEXT]; // the name with those numbers as '#': the same for all siblings
    char label[ROLE_TEXT];   // what follows the layer number, less ".weight" and the expert number
} Role;

Role role_of(const char *name);

typedef enum {
    NAME_PROJECTION, // anything that is none of the others
    NAME_EMBEDDING,
    NAME_HEAD,
    NAME_ROUTER,
    NAME_TABLE, // a norm, convolution, mask or bias
} NameKind;

NameKind name_kind(const char *name);

// Not an embedding, output head, router, convolution, mask, norm or bias, and at least 2-D.
bool weight_is_linear(const Weight *weight);

// The projections that runtimes fuse with this one (q, k, v; gate, up; w1, w3), itself included.
int32_t weight_fused_group(const Checkpoint *checkpoint, const Weight *weight,
                           const Weight *members[FUSED_GROUP_LIMIT]);

// The weight whose name has `to` where this one's ends in `from`, ".weight" aside; nullptr if none.
const Weight *weight_sibling(const Checkpoint *checkpoint, const Weight *weight, const char *from,
                             const char *to);

// Whether its matrices are [in, out], as GPT-2's and some stacks of experts are. The shapes of its
// layer decide; `architecture` only where they cannot.
bool weight_is_input_major(const Checkpoint *checkpoint, const Weight *weight,
                           const char *architecture);

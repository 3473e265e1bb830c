// Translates the names of every family of checkpoints into one vocabulary, that of transformers.
#pragma once

#include "model/checkpoint.h"

constexpr int32_t COMMON_NAME_TEXT = 512;

typedef struct {
    char path[COMMON_NAME_TEXT]; // without wrappers, ".weight" and the expert's number
    int64_t expert;              // -1 if the name has none
    bool translated;             // some word was replaced
} CommonName;

// `name` is a weight's of the checkpoint, perhaps renamed. `architectures` may serve as wrappers.
// False if it is too long to translate.
bool common_name(const Checkpoint *checkpoint, const char *const architectures[2], const char *name,
                 CommonName *common);

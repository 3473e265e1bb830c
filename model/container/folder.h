// The names in a folder, and how shards are numbered.
#pragma once

#include "model/support/memory.h"

#define INDEX_PATTERN "*.safetensors.index*.json"

typedef struct {
    const char **names;
    int64_t count;
} Listing;

// The names that match and do not start with a dot, in natural order. The arena owns them.
Listing folder_list(Arena *arena, const char *folder, const char *pattern);

bool is_folder(const char *path);

// NAME-00002-of-00005.EXT
typedef struct {
    const char *name;
    int32_t start, width; // of the shard's own number
    int64_t number, last;
} Numbering;

bool numbering_of(const char *name, Numbering *numbering);
const char *numbering_sibling(Arena *arena, const Numbering *numbering, int64_t number);

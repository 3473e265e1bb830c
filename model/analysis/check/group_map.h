// With activation order, a map (`g_idx`) says which group of scales serves each input column.
#pragma once

#include "model/analysis/check/scan/fields.h"
#include "model/weight.h"

// The number of groups that a weight's map may name.
int64_t group_count(const Weight *weight);

// The group of the scale that lies at an offset in its file.
int64_t group_of_scale(const Weight *weight, int64_t offset);

// Starts zeroed; free `bytes` afterwards.
typedef struct {
    uint8_t *bytes;
    Fields groups; // one for each column; none if the weight has no such map
} GroupMap;

bool group_map_read(GroupMap *map, const Weight *weight, int64_t matrix, Error *error);

static inline bool group_map_has(const GroupMap *map, int64_t col, int64_t group) {
    return fields_code(&map->groups, col) == (uint64_t)group;
}

// The first column of a group; the number of columns if it has none.
int64_t group_map_first(const GroupMap *map, int64_t group);

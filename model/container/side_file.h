// The JSON files beside the shards: configurations and the index.
#pragma once

#include "model/container/json.h"
#include "model/finding.h"
#include "model/support/name_table.h"

// nullptr if the file is absent, or with a finding if it holds no JSON object.
cJSON *config_load(const char *folder, const char *name, Findings *findings);

typedef struct {
    const char *tensor;
    int64_t file; // in ShardIndex.files; -1 if it lies outside the folder
} IndexEntry;

// Starts zeroed.
typedef struct {
    char *text; // which the names point into
    IndexEntry *entries;
    int64_t entry_count, entry_capacity;
    const char **files; // relative to the index's folder
    int64_t file_count, file_capacity;
} ShardIndex;

// False, with a finding, if the index is unusable.
bool index_load(ShardIndex *index, const char *path, Findings *findings);
void index_free(ShardIndex *index);

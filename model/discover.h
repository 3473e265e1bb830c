// Finding checkpoints to open: in a folder, and in the local Hugging Face cache.
#pragma once

#include "model/support/error.h"
#include "model/support/memory.h"

typedef struct {
    const char *label; // "org/model", "text_encoder", "model-Q4_K_M.gguf"
    const char *path;  // for checkpoint_open
    int64_t bytes;     // of its weights files
} Candidate;

// Starts zeroed. Each function below appends, in natural order, and reads no file's header.
typedef struct {
    Candidate *items;
    int64_t count, capacity;
    Arena texts;
} Candidates;

// The folder itself if it holds safetensors files, each GGUF model in it, and the same for its
// subfolders, as in a diffusion pipeline.
void discover_in_folder(const char *folder, Candidates *found);

// The cached models that have weights files.
void discover_cached(Candidates *found);

// What a PATH offers to choose from when checkpoint_open refuses it as several; else nothing.
void discover_choices(const char *path, Candidates *found);

void candidates_free(Candidates *found);

// The file or folder that a PATH means: itself, a cached model's snapshot, or the one checkpoint
// inside either. nullptr, with an error, if there is none or there are several.
const char *discover_resolve(Arena *arena, const char *path, Error *error);

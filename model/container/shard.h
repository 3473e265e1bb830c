// One file of a checkpoint, and the tensors stored in it.
#pragma once

#include <cJSON.h>

#include "model/shape.h"
#include "model/support/error.h"
#include "quant/element.h"

typedef struct {
    const char *path;
    const char *name;    // the base name
    int64_t size;        // when it was opened; -1 if it is absent
    int64_t data_start;  // where the header ends; 0 if it could not be parsed
    const char *problem; // a word or two if it is damaged ("truncated"), else nullptr
    cJSON *metadata;     // the header's, or nullptr
    int64_t shortfall;   // bytes of tensors that are cut off
    bool asked;          // false for a shard that is open only for the companions in it
    bool gguf;
    struct ShardFile *file;
} Shard;

typedef struct {
    const char *name;
    const char *dtype; // as the container spells it
    Element element;
    int32_t bits;
    Shape shape;
    const Shard *shard;
    int64_t offset, bytes; // from the start of the file
    bool lost;             // its bytes are cut off or cannot be trusted
    int16_t block_type;    // ggml's id for a GGUF block type that we know, else 0
    int32_t weight;        // the index of the weight that it belongs to; negative if none
} Tensor;

// Opens a regular file, and never waits on anything else. It borrows the path. Even on failure,
// where the error is only the reason, the shard has its path and name and must be closed.
bool shard_open(Shard *shard, const char *path, Error *error);
void shard_close(Shard *shard);

// The one function that reads a checkpoint's bytes: all of them, or an error. Thread-safe.
bool shard_read(const Shard *shard, int64_t offset, int64_t size, uint8_t *into, Error *error);

// Whether the file was replaced, resized or written to since it was opened.
bool shard_changed(const Shard *shard);

// Some bytes with a NUL after them, to be freed; nullptr with an error.
char *shard_text(const Shard *shard, int64_t offset, int64_t size, Error *error);

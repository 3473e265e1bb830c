// The safetensors files of a checkpoint that is being written. Every tensor is placed first, so
// that any thread can then fill any part of it.
#pragma once

#include "model/container/shard.h"
#include "model/support/memory.h"

typedef struct {
    const char *name;
    const cJSON *metadata; // may be nullptr
    const char *path;
    const char *header;
    int64_t header_bytes;
} OutputFile;

typedef struct {
    const char *name, *dtype;
    int32_t bits;
    Shape shape;
    const OutputFile *file;
    const Tensor *source;  // if it is a copy
    int64_t offset, bytes; // from the end of the header
} OutputTensor;

// Starts zeroed but for `files`, which it borrows.
typedef struct {
    OutputFile *files;
    int64_t file_count;
    OutputTensor **tensors;
    int64_t tensor_count, capacity;
    int64_t data_bytes, header_bytes;
    Arena arena;
} OutputShards;

// Borrows the texts, and works out `offset` and `bytes`.
const OutputTensor *output_add(OutputShards *output, OutputTensor tensor);

// After the last tensor is added. Fails if two have one name.
bool output_place(OutputShards *output, Error *error);

bool output_create(OutputShards *output, const char *folder, Error *error);

// Lines that follow each other in memory and lie `pitch` apart in a tensor.
typedef struct {
    int64_t offset, lines, bytes, pitch;
} Lines;

bool output_write(const OutputTensor *tensor, Lines lines, const uint8_t *data, Error *error);

// Writes the headers, without which no file opens, and an index if there are several files.
bool output_finish(const OutputShards *output, const char *folder, Error *error);

void output_free(OutputShards *output);

// Makes a new file. A long one is written as pieces, of which all but the first set `append`.
bool file_write(const char *folder, const char *name, const char *bytes, size_t size, bool append,
                Error *error);

// Indented by two spaces a level, as Python writes configs, from `depth` levels on. Free it.
char *json_indented(const cJSON *document, int32_t depth);
bool file_write_json(const char *folder, const char *name, const cJSON *document, Error *error);

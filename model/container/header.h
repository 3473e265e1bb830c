// What reading one file's header yields, and what the containers share in reading it.
#pragma once

#include "model/container/shard.h"
#include "model/finding.h"

typedef struct {
    Shard *shard;
    Tensor *tensors; // by offset
    int64_t count, capacity;
    Arena names;
    Findings findings;
    int64_t bytes_read;
    int64_t alignment; // of each tensor's start; the padding before it is no gap
    bool incomplete;   // it may have tensors that are not listed here
} Header;

// Opens the file into `shard` and reads its header. Whatever goes wrong becomes a finding.
void header_read(Header *header, Shard *shard, const char *path);
void header_free(Header *header);

// A finding for a file that is an LFS pointer, a web page or the like, or any text though it should
// be binary; false if it is none of them.
bool report_impostor(const Shard *shard, bool is_binary, Findings *findings);

void safetensors_read(Header *header);
void gguf_read(Header *header);

// The rest is for the containers.

// Marks the shard with `problem`, and starts an error about it. `offset` may be -1.
Finding header_damage(Header *header, const char *kind, const char *problem, int64_t offset);

// Reports a header that cannot be used: "NAME: its header " and then `what`.
void header_refuse(Header *header, int64_t offset, const char *what);
void header_report_cut(Header *header, int64_t least_size);

// False, with the reason, for a name or a shape that is past the limits.
bool header_add(Header *header, Tensor tensor, Error *error);

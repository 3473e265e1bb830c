// Reads a file from its start, up to a limit. After a failure every read gives zeros.
#pragma once

#include "model/container/shard.h"

typedef struct {
    const Shard *shard;
    int64_t offset, limit;
    uint8_t *buffer;
    int64_t buffer_start, buffer_end;
    Error failure;  // completes "its header ..."; empty while all is well
    int64_t needed; // if the file ended too soon, the least size that it should have had
} Cursor;

Cursor cursor_open(const Shard *shard, int64_t limit);
void cursor_close(Cursor *cursor);

static inline bool cursor_failed(const Cursor *cursor) {
    return cursor->failure.message[0] != '\0';
}

// Keeps the first reason.
void cursor_fail(Cursor *cursor, const char *reason);

// Whether this many bytes can be read; if not, that is a failure.
bool cursor_has(Cursor *cursor, uint64_t size);

void cursor_skip(Cursor *cursor, uint64_t size);
void cursor_read(Cursor *cursor, uint8_t *into, uint64_t size);
uint64_t cursor_integer(Cursor *cursor, int32_t bytes); // little-endian

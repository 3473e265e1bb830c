#include "model/container/cursor.h"

#include "model/support/memory.h"

constexpr int32_t BUFFER_BYTES = 1 << 16;

Cursor cursor_open(const Shard *shard, int64_t limit) {
    return (Cursor){.shard = shard, .limit = limit, .buffer = NEW(uint8_t, BUFFER_BYTES)};
}

void cursor_close(Cursor *cursor) {
    free(cursor->buffer);
}

void cursor_fail(Cursor *cursor, const char *reason) {
    if (!cursor_failed(cursor))
        error_set(&cursor->failure, "%s", reason);
}

bool cursor_has(Cursor *cursor, uint64_t size) {
    if (cursor_failed(cursor))
        return false;
    if (size > (uint64_t)(cursor->limit - cursor->offset))
        return error_set(&cursor->failure, "runs past the limit of %lld bytes",
                         (long long)cursor->limit);
    if (cursor->offset + (int64_t)size <= cursor->shard->size)
        return true;
    cursor->needed = cursor->offset + (int64_t)size;
    return error_set(&cursor->failure, "is cut short");
}

void cursor_skip(Cursor *cursor, uint64_t size) {
    if (cursor_has(cursor, size))
        cursor->offset += (int64_t)size;
}

static bool refill(Cursor *cursor) {
    cursor->buffer_start = cursor->offset;
    cursor->buffer_end = min_i64(cursor->offset + BUFFER_BYTES, cursor->shard->size);
    return shard_read(cursor->shard, cursor->offset, cursor->buffer_end - cursor->offset,
                      cursor->buffer, &cursor->failure) ||
           error_set(&cursor->failure, "is unreadable (%s)", cursor->failure.message);
}

void cursor_read(Cursor *cursor, uint8_t *into, uint64_t size) {
    if (!cursor_has(cursor, size))
        return;
    const int64_t end = cursor->offset + (int64_t)size;
    while (cursor->offset < end && (cursor->offset < cursor->buffer_end || refill(cursor))) {
        const int64_t step = min_i64(end, cursor->buffer_end) - cursor->offset;
        into =
            mempcpy(into, cursor->buffer + (cursor->offset - cursor->buffer_start), (size_t)step);
        cursor->offset += step;
    }
}

uint64_t cursor_integer(Cursor *cursor, int32_t bytes) {
    uint64_t value = 0;
    cursor_read(cursor, (uint8_t *)&value, (uint64_t)bytes);
    return value;
}

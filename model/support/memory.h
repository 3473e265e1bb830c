// Allocation that never returns nullptr. When memory runs out the program exits with status 2 and a
// message, after its atexit handlers have restored the terminal and removed partial output.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

// Zeroed; release with free.
#define NEW(Type, count) ((Type *)memory_zeroed((size_t)(count), sizeof(Type)))

// Makes room in a heap array for one more item after `count`. `capacity` is an int64_t.
#define RESERVE(items, count, capacity)                                                            \
    ((items) = memory_reserve(items, count, &(capacity), sizeof *(items)))

#define ARENA_NEW(arena, Type, count) ((Type *)arena_zeroed(arena, (size_t)(count), sizeof(Type)))

#define NEVER_NULL [[gnu::returns_nonnull]]

NEVER_NULL void *memory_granted(void *memory); // checks what a library allocated
NEVER_NULL void *memory_zeroed(size_t count, size_t size);
NEVER_NULL void *memory_aligned(size_t size); // to a cache line, and not zeroed
NEVER_NULL void *memory_reserve(void *items, int64_t count, int64_t *capacity, size_t size);
[[gnu::format(printf, 1, 2)]] NEVER_NULL char *memory_printf(const char *format, ...);

// Many small things with one lifetime, which never move. Starts zeroed; for one thread at a time.
typedef struct {
    struct ArenaChunk *chunks;
} Arena;

NEVER_NULL void *arena_zeroed(Arena *arena, size_t count, size_t size);
NEVER_NULL char *arena_text(Arena *arena, const char *text, size_t length);
[[gnu::format(printf, 2, 3)]] NEVER_NULL char *arena_printf(Arena *arena, const char *format, ...);
void arena_adopt(Arena *arena, Arena *other); // takes all that `other` holds, and leaves it empty
void arena_free(Arena *arena);

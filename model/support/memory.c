#include "model/support/memory.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

constexpr int32_t CACHE_LINE = 64;
constexpr int32_t HUGE_PAGE = 2 << 20;
constexpr int32_t FIRST_CHUNK_BYTES = 4096;
constexpr int32_t LARGEST_CHUNK_BYTES = 1 << 20;

typedef struct ArenaChunk {
    struct ArenaChunk *next;
    size_t used, size;
    uint64_t words[];
} ArenaChunk;

[[noreturn]] static void out_of_memory(void) {
    fputs("quantscope: out of memory; try fewer --threads or a narrower --match\n", stderr);
    exit(2);
}

void *memory_granted(void *memory) {
    if (!memory)
        out_of_memory();
    return memory;
}

// Faulting in a large array page by page can cost more than filling it.
static void prefer_huge_pages(char *memory, size_t bytes) {
    const size_t before = -(uintptr_t)memory % HUGE_PAGE;
    if (bytes >= before + HUGE_PAGE)
        madvise(memory + before, (bytes - before) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

void *memory_zeroed(size_t count, size_t size) {
    void *memory = memory_granted(calloc(count ? count : 1, size));
    prefer_huge_pages(memory, count * size);
    return memory;
}

void *memory_aligned(size_t size) {
    return memory_granted(aligned_alloc(CACHE_LINE, (size / CACHE_LINE + 1) * CACHE_LINE));
}

void *memory_reserve(void *items, int64_t count, int64_t *capacity, size_t size) {
    if (count < *capacity)
        return items;
    *capacity = count + count / 2 + 8;
    return memory_granted(reallocarray(items, (size_t)*capacity, size));
}

static char *formatted(const char *format, va_list arguments) {
    char *text = nullptr;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    return text;
}

char *memory_printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted(format, arguments);
    va_end(arguments);
    return text;
}

static ArenaChunk *add_chunk(Arena *arena, size_t least) {
    size_t size = arena->chunks ? 2 * arena->chunks->size : FIRST_CHUNK_BYTES;
    size = size > LARGEST_CHUNK_BYTES ? LARGEST_CHUNK_BYTES : size;
    size = size < least ? least : size;
    ArenaChunk *chunk = memory_zeroed(1, sizeof *chunk + size);
    *chunk = (ArenaChunk){.next = arena->chunks, .size = size};
    return arena->chunks = chunk;
}

void *arena_zeroed(Arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (ckd_mul(&bytes, count, size) || bytes > SIZE_MAX / 2)
        out_of_memory();
    bytes = (bytes + 7) / 8 * 8;
    ArenaChunk *chunk = arena->chunks;
    if (!chunk || chunk->size - chunk->used < bytes)
        chunk = add_chunk(arena, bytes);
    uint64_t *memory = chunk->words + chunk->used / 8;
    chunk->used += bytes;
    return memory;
}

char *arena_text(Arena *arena, const char *text, size_t length) {
    return memcpy(ARENA_NEW(arena, char, length + 1), text, length);
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted(format, arguments);
    va_end(arguments);
    char *kept = arena_text(arena, text, strlen(text));
    free(text);
    return kept;
}

void arena_adopt(Arena *arena, Arena *other) {
    ArenaChunk **end = &other->chunks;
    while (*end)
        end = &(*end)->next;
    *end = arena->chunks;
    *arena = *other;
    *other = (Arena){};
}

void arena_free(Arena *arena) {
    while (arena->chunks) {
        ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        free(chunk);
    }
}

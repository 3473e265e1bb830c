// What a plug-in exports: its kernels, and the few calls of its vendor's runtime that they need.
#pragma once

#include "gpu/job.h"

// Raise the first term when a meaning changes; the others catch most changes of layout.
#define BACKEND_ABI                                                                                \
    ((uint64_t)2 << 48 | sizeof(Measuring) << 32 | sizeof(Expanding) << 16 |                       \
     sizeof(BandTally) % 65536)
#define BACKEND_SYMBOL "quantscope_backend" // a function that returns the Backend

constexpr int32_t MARK_COUNT = 2;

typedef enum {
    TROUBLE_NONE,
    TROUBLE_NO_DRIVER,
    TROUBLE_OLD_DRIVER,
    TROUBLE_NO_CARD,
    TROUBLE_NO_KERNELS, // none were built for this card
    TROUBLE_FULL,
    TROUBLE_OLD_ROCM,
    TROUBLE_OTHER,
} Trouble;

typedef struct {
    Trouble trouble;
    const char *detail; // the vendor's words
} Outcome;

typedef struct {
    char name[96];
    int64_t free_bytes, total_bytes;
} CardFacts;

typedef enum { MEMORY_CARD, MEMORY_PINNED } MemoryKind;

typedef struct Stream Stream;

// A stream does its work in order, after the call that asks for it has returned. Its first failure
// sticks: it then does nothing, and `wait` reports why.
typedef struct {
    uint64_t abi;
    Outcome (*count_cards)(int32_t *count);
    Outcome (*enter_card)(int32_t card, CardFacts *facts); // sets the runtime up there
    void (*leave_card)(int32_t card); // frees what the runtime holds there; no stream may be left
    Stream *(*stream_create)(int32_t card); // nullptr only if the host is out of memory
    void (*stream_destroy)(Stream *stream);
    void (*stream_adopt)(Stream *stream); // a thread calls this before it uses another's stream
    uint8_t *(*allocate)(Stream *stream, MemoryKind kind, int64_t size); // nullptr on failure
    void (*release)(MemoryKind kind, uint8_t *bytes);
    void (*upload)(Stream *stream, uint8_t *to, const uint8_t *pinned, int64_t size);
    void (*download)(Stream *stream, uint8_t *pinned, const uint8_t *from, int64_t size);
    void (*clear)(Stream *stream, uint8_t *bytes, int64_t size);
    void (*launch)(Stream *stream, const Launch *launch);
    void (*mark)(Stream *stream, int32_t mark);
    Outcome (*wait)(Stream *stream, int32_t mark); // until the work before that mark is done
} Backend;

// Turns a pass over a slab into launches.
#pragma once

#include "gpu/backend.h"

// Expanded values are measured while they are still in the card's cache, a batch of rows at a time.
constexpr int32_t SCRATCH_VALUES = 8 << 20;
constexpr int32_t TILE_LIMIT = 1 << 15;

typedef struct {
    Tallies tallies;
    float tile_amax[TILE_LIMIT];
    __attribute__((aligned(256))) float values[SCRATCH_VALUES];
} Scratch;

// A slab whose bytes have a copy on the card.
typedef struct {
    const Slab *slab; // nullptr for none
    const uint8_t *on_card;
} CardSlab;

// False for what stays on the CPU: rows too wide for the scratch, and numbers too wide for float32.
bool plan_is_possible(const Pass *pass, const Slab *subject, const Slab *reference);

void plan_launch(const Backend *backend, Stream *stream, Scratch *scratch, const Pass *pass,
                 CardSlab subject, CardSlab reference);

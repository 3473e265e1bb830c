// A seeded generator (SplitMix64) for probes, samples and generated models.
#pragma once

#include "quant/basics.h"

typedef struct {
    uint64_t state;
} Random;

static inline uint64_t random_bits(Random *random) {
    uint64_t mixed = random->state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
}

static inline int64_t random_below(Random *random, int64_t limit) {
    return (int64_t)(random_bits(random) % (uint64_t)limit);
}

// In (0, 1].
static inline double random_uniform(Random *random) {
    return (double)((random_bits(random) >> 11) + 1) * 0x1p-53;
}

static inline float random_gaussian(Random *random) {
    const double radius = sqrt(-2 * log(random_uniform(random)));
    return (float)(radius * cos(2 * M_PI * random_uniform(random)));
}

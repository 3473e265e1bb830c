// The errors and warnings that name a shard, sorted so that each shard's can be found at once.
#pragma once

#include "model/session/session.h"

typedef struct {
    const Shard *shard;
    int64_t offset;  // -1 if it has none
    int64_t finding; // in the session's
} Flaw;

typedef struct {
    Flaw *items; // by shard, then by offset
    int64_t count;
} Flaws;

// Free `items` afterwards.
Flaws flaws_gather(const Session *session);

// Those of a shard from one offset up to another, as a part of the same list.
Flaws flaws_within(Flaws flaws, const Shard *shard, int64_t start, int64_t end);

static inline Flaws flaws_of(Flaws flaws, const Shard *shard) {
    return flaws_within(flaws, shard, -1, INT64_MAX);
}

// The first of the gravest; nullptr if there is none.
const Finding *flaws_gravest(Flaws flaws, const Session *session);

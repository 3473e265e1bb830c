// A lane carries one band of rows through a pass on a card. One thread uses it at a time:
//
//     lane_open, then for each slab lane_stage, read into it, lane_submit; then lane_close
#pragma once

#include "gpu/device.h"
#include "quant/pass.h"

typedef struct Lane Lane;

enum {
    LANE_STAGE_BYTES = 8 << 20, // the most that a slab and its reference may take together
    LANE_SLAB_BYTES = 4 << 20,  // and what they should take
    LANE_BAND_VALUES = 1 << 24, // what a band should hold; it must hold fewer than 2^32
};

// The whole analysis, by which `auto` judges whether a card is worth starting.
typedef struct {
    int64_t values;
    int32_t threads;
} Workload;

// NULL means that the CPU is to take this band. May wait for a named device to start, or for
// another thread's lane. `device` and `reference` may be NULL. `pass` must outlive the lane.
Lane *lane_open(Device *device, const Pass *pass, const Scheme *subject, const Scheme *reference,
                Workload workload);

// The next pinned buffer, of LANE_STAGE_BYTES. There are two, so reading overlaps the card's work.
uint8_t *lane_stage(Lane *lane);

// Returns at once. The subject's bytes start the last stage, and the reference's (NULL without
// one) follow at a multiple of SLAB_ALIGNMENT. Slabs are whole rows, in order. They start on
// multiples of 128 rows if a scheme is a trellis or transposed, or an encoder's blocks span rows.
void lane_submit(Lane *lane, const Slab *subject, const Slab *reference);

// Waits, and adds the band to `tally` (NULL to abandon it). False if the device failed: the tally
// is untouched, the device has a notice, and the CPU must take this band and will get the rest.
bool lane_close(Lane *lane, Tally *tally);

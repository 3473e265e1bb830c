// A lane carries one band of rows through a pass on a card. One thread uses it at a time:
//
//     lane_open, then for each slab lane_stage, read into it, lane_submit; then lane_close
#pragma once

#include "gpu/device.h"
#include "quant/pass.h"

typedef struct Lane Lane;

// The most that a slab and its reference may take together.
constexpr int32_t LANE_STAGE_BYTES = 16 << 20;
constexpr int32_t LANE_SLAB_BYTES = 4 << 20; // and what they should take
constexpr int32_t LANE_BAND_SLABS = 4;
// Of a device: half a GiB of the card, beside what the runtime takes.
constexpr int32_t LANE_LIMIT = 10;

// What `auto` judges by.
typedef struct {
    int64_t values; // that the whole analysis has left
    int64_t matrix_values;
    int32_t threads;
} Workload;

// False for the CPU, and for nullptr.
bool device_may_use_card(const Device *device);

// Whether a band with slabs like these should go to the card. Never waits: under `auto` it starts
// a card that is worth having, and says no until that is ready. `reference` may be nullptr, here
// and below.
bool device_wants(Device *device, const Pass *pass, const Slab *subject, const Slab *reference,
                  Workload workload);

static inline int64_t lane_bytes(const Slab *subject, const Slab *reference) {
    return subject->size + (reference ? reference->size : 0);
}

// Whether a lane can take these planned slabs, which must be whole rows.
bool lane_fits(const Pass *pass, const Slab *subject, const Slab *reference);

// nullptr if the device has failed. May wait for a named device to start, or for another thread's
// lane. `pass` must outlive the lane, and the band must hold fewer than 2^32 values.
Lane *lane_open(Device *device, const Pass *pass);

// Pinned memory for the next slabs, of lane_bytes. Reading into it overlaps the card's work.
uint8_t *lane_stage(Lane *lane, int64_t size);

// Returns at once. The subject's bytes start the last stage, and the reference's follow them.
// Slabs come in order, and on multiples of 128 rows if an encoder's blocks span rows.
void lane_submit(Lane *lane, const Slab *subject, const Slab *reference);

// Waits, and adds the band to `tally` (nullptr to abandon it). False if the device failed: the
// tally is untouched, the device has a notice, and the CPU must take this band and will get the
// rest.
bool lane_close(Lane *lane, Tally *tally);

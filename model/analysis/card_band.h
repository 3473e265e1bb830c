// Takes a band through a pass on a GPU.
#pragma once

#include "model/analysis/band.h"

typedef struct {
    int64_t band_rows, slab_rows; // a band is a whole number of the CPU's
    Slab subject, reference;      // the first, planned but not read
} CardDivision;

// False if the matrix is not for a card. `division` is the CPU's.
bool card_division(const Runner *runner, const Measurement *measurement, const Division *division,
                   CardDivision *card);

// Whether the next band should go to the card. Never waits.
bool card_wants_band(const Runner *runner, const Measurement *measurement,
                     const CardDivision *card);

// False, with the tally untouched, if the CPU must take the band after all. The CPU also reports
// what could not be read. It stops early when it is cancelled.
bool band_on_card(const Runner *runner, Reader *reader, const Band *band, int64_t slab_rows,
                  Tally *tally);

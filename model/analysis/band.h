// A band is the whole rows of a matrix that one thread takes through a pass, slab by slab.
#pragma once

#include "model/analysis/measure.h"
#include "model/reader.h"

// It depends on the measurement alone, so results do not depend on the thread count.
typedef struct {
    int64_t band_rows, slab_rows, slab_cols;
    bool tall;        // bands and slabs start on multiples of TALL_ROWS
    double row_bytes; // about what one row of slabs takes, subject and reference together
} Division;

// The views must be readable and not empty.
Division band_division(const Measurement *measurement);

typedef struct {
    const Measurement *measurement;
    Division division;
    Rect rect;
    Progress *progress; // may be nullptr
} Band;

// Adds the band to a tally. It stops early, without an error, when it is cancelled.
bool band_on_cpu(Reader *reader, const Band *band, const Output *output, Tally *tally,
                 Error *error);

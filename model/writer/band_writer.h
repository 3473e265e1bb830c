// Encodes a band of rows of one matrix, and stores it in the output.
#pragma once

#include "model/writer/plan.h"

typedef struct {
    const Conversion *conversion;
    int64_t matrix, first_row, rows;
    Encoder encoder;
    const View *reference; // as the weight is oriented, or nullptr
} WrittenBand;

// As the parts of a trial's Tally, with rows counted in the matrix as it is encoded.
typedef struct {
    ErrorTally error, before, after;
} BandErrors;

typedef enum { BAND_WRITTEN, BAND_UNREADABLE, BAND_UNWRITABLE } BandOutcome;

// Buffers, for one thread at a time.
typedef struct BandWriter BandWriter;

BandWriter *band_writer_create(const Plan *plan);
void band_writer_destroy(BandWriter *writer);

int64_t band_rows(const Plan *plan, const Conversion *conversion);

BandOutcome band_write(BandWriter *writer, const WrittenBand *band, BandErrors *errors,
                       Error *error);

// Copies part of a tensor that is not converted.
BandOutcome band_copy(BandWriter *writer, const OutputTensor *tensor, int64_t offset, int64_t size,
                      Error *error);

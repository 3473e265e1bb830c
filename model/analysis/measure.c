#include "model/analysis/measure.h"

#include "model/analysis/card_band.h"
#include "model/analysis/parallel.h"
#include "model/support/memory.h"

typedef struct {
    Measurement measurement;
    Band band;
    int64_t card_slab_rows; // 0 for a band of the CPU's
    bool first, last;       // of its matrix
    bool failed;
    Error error;
    Tally *tally;
} Slot;

typedef struct {
    const Runner *runner;
    const Measurements *measurements;
    Slot *slots;
    Reader **readers;

    // The matrix that is being divided.
    Measurement current;
    Division division;
    CardDivision card;
    int64_t next_row;
    bool dividing, suits_card;

    // The matrix whose bands are being merged.
    Tally *total;
    bool failed;
    Error error;
} Measuring;

static int64_t values_in(Rect rect) {
    return rect.rows * rect.cols;
}

static bool start_matrix(Measuring *run, Slot *slot) {
    Measurement *current = &run->current;
    *current = (Measurement){};
    if (!run->measurements->next(run->measurements->context, current))
        return false;
    const View *subject = &current->subject;
    current->pass.width = subject->cols;
    slot->failed =
        !view_readable(subject, &slot->error) ||
        (current->pass.has_reference && !view_readable(&current->reference, &slot->error));
    run->next_row = 0;
    const bool is_void = slot->failed || subject->rows == 0 || subject->cols == 0;
    run->division = is_void ? (Division){.band_rows = subject->rows} : band_division(current);
    run->suits_card = !is_void && card_division(run->runner, current, &run->division, &run->card);
    return true;
}

static bool next_band(void *context, int32_t index) {
    Measuring *run = context;
    Slot *slot = &run->slots[index];
    slot->failed = false;
    slot->first = !run->dividing;
    if (slot->first && !start_matrix(run, slot))
        return false;
    const View *subject = &run->current.subject;
    const bool on_card = run->suits_card && card_wants_band(run->runner, &run->current, &run->card);
    const int64_t rows = min_i64(on_card ? run->card.band_rows : run->division.band_rows,
                                 subject->rows - run->next_row);
    slot->card_slab_rows = on_card ? run->card.slab_rows : 0;
    slot->measurement = run->current;
    slot->band = (Band){&slot->measurement,
                        run->division,
                        {run->next_row, 0, rows, subject->cols},
                        run->runner->progress};
    run->next_row += rows;
    slot->last = run->next_row == subject->rows;
    run->dividing = !slot->last;
    return true;
}

static void work_band(void *context, int32_t index, int32_t thread) {
    Measuring *run = context;
    Slot *slot = &run->slots[index];
    if (!slot->tally)
        slot->tally = NEW(Tally, 1);
    tally_clear(slot->tally, &slot->measurement.pass);
    if (slot->failed || values_in(slot->band.rect) == 0)
        return;
    if (!run->readers[thread])
        run->readers[thread] = reader_create();
    Reader *reader = run->readers[thread];
    if (!slot->card_slab_rows ||
        !band_on_card(run->runner, reader, &slot->band, slot->card_slab_rows, slot->tally))
        slot->failed = !band_on_cpu(reader, &slot->band, nullptr, slot->tally, &slot->error);
    run->runner->progress->bytes += reader_take_bytes(reader);
}

static void commit_band(void *context, int32_t index) {
    Measuring *run = context;
    Slot *slot = &run->slots[index];
    if (slot->first) {
        Tally *spare = run->total;
        run->total = slot->tally;
        slot->tally = spare;
        run->failed = false;
    } else {
        tally_merge(run->total, slot->tally, &slot->measurement.pass);
    }
    if (slot->failed && !run->failed) {
        run->failed = true;
        run->error = slot->error;
    }
    run->runner->progress->done += values_in(slot->band.rect);
    if (slot->last)
        run->measurements->done(run->measurements->context, &slot->measurement, run->total,
                                run->failed ? run->error.message : nullptr);
}

bool measure(const Runner *runner, const Measurements *measurements) {
    const int32_t slot_count = runner->threads * SLOTS_PER_THREAD;
    Measuring run = {
        .runner = runner,
        .measurements = measurements,
        .slots = NEW(Slot, slot_count),
        .readers = NEW(Reader *, runner->threads),
    };
    const bool finished = parallel_run(runner, &(Tasks){next_band, work_band, commit_band, &run});
    for (int32_t i = 0; i < slot_count; i++)
        free(run.slots[i].tally);
    for (int32_t i = 0; i < runner->threads; i++)
        reader_destroy(run.readers[i]);
    free(run.slots);
    free(run.readers);
    free(run.total);
    return finished;
}

typedef struct {
    const Measurement *pending;
    Tally *tally;
    Error *error;
    bool sound;
} Single;

static bool next_single(void *context, Measurement *measurement) {
    Single *single = context;
    if (!single->pending)
        return false;
    *measurement = *single->pending;
    single->pending = nullptr;
    return true;
}

static void keep_single(void *context, const Measurement *measurement, const Tally *tally,
                        const char *problem) {
    Single *single = context;
    tally_clear(single->tally, &measurement->pass);
    tally_merge(single->tally, tally, &measurement->pass);
    single->sound = !problem || error_set(single->error, "%s", problem);
}

bool measure_one(const Runner *runner, const Measurement *measurement, Tally *tally, Error *error) {
    Single single = {measurement, tally, error, false};
    runner->progress->total += measurement->subject.rows * measurement->subject.cols;
    if (!measure(runner, &(Measurements){next_single, keep_single, &single}))
        return error_set(error, "cancelled");
    return single.sound;
}

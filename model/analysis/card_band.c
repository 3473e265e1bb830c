#include "model/analysis/card_band.h"

#include "gpu/lane.h"

static const Slab *if_paired(const Measurement *measurement, const Slab *reference) {
    return measurement->pass.has_reference ? reference : nullptr;
}

static bool plan_slabs(const Measurement *measurement, Rect rect, Slab *subject, Slab *reference) {
    view_plan(&measurement->subject, rect, subject);
    if (measurement->pass.has_reference)
        view_plan(&measurement->reference, rect, reference);
    return lane_fits(&measurement->pass, subject, if_paired(measurement, reference));
}

bool card_division(const Runner *runner, const Measurement *measurement, const Division *division,
                   CardDivision *card) {
    if (!device_may_use_card(runner->device))
        return false;
    const View *subject = &measurement->subject;
    const int64_t rows = (int64_t)(LANE_SLAB_BYTES / division->row_bytes);
    card->slab_rows = max_i64(round_down(rows, division->slab_rows), division->slab_rows);
    card->band_rows = max_i64(round_down(LANE_BAND_SLABS * card->slab_rows, division->band_rows),
                              division->band_rows);
    const Rect first = {0, 0, min_i64(card->slab_rows, subject->rows), subject->cols};
    return plan_slabs(measurement, first, &card->subject, &card->reference);
}

bool card_wants_band(const Runner *runner, const Measurement *measurement,
                     const CardDivision *card) {
    const Workload workload = {runner->progress->total - runner->progress->done,
                               measurement->subject.rows * measurement->subject.cols,
                               runner->threads};
    return device_wants(runner->device, &measurement->pass, &card->subject,
                        if_paired(measurement, &card->reference), workload);
}

static bool submit_slab(Lane *lane, Reader *reader, const Measurement *measurement, Rect rect) {
    Slab subject;
    Slab reference;
    if (!plan_slabs(measurement, rect, &subject, &reference))
        return false;
    Error error;
    uint8_t *stage = lane_stage(lane, lane_bytes(&subject, if_paired(measurement, &reference)));
    if (!view_fill(reader, &measurement->subject, &subject, stage, &error) ||
        (measurement->pass.has_reference &&
         !view_fill(reader, &measurement->reference, &reference, stage + subject.size, &error)))
        return false;
    lane_submit(lane, &subject, if_paired(measurement, &reference));
    return true;
}

bool band_on_card(const Runner *runner, Reader *reader, const Band *band, int64_t slab_rows,
                  Tally *tally) {
    Lane *lane = lane_open(runner->device, &band->measurement->pass);
    if (!lane)
        return false;
    const int64_t end = band->rect.row + band->rect.rows;
    bool sound = true;
    for (Rect rect = band->rect; sound && rect.row < end && !runner->progress->cancelled;
         rect.row += slab_rows) {
        rect.rows = min_i64(slab_rows, end - rect.row);
        sound = submit_slab(lane, reader, band->measurement, rect);
    }
    if (!lane_close(lane, sound ? tally : nullptr) || !sound) {
        reader_take_bytes(reader); // they are about to be read again
        return false;
    }
    runner->progress->used_gpu = true;
    return true;
}

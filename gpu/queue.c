#include "gpu/queue.h"

#include <stdlib.h>

#include "gpu/lane.h"
#include "gpu/plan.h"

constexpr int32_t HALF_BYTES = LANE_STAGE_BYTES / MARK_COUNT;

typedef struct {
    uint8_t stage[LANE_STAGE_BYTES]; // each half has a mark
    BandTally band;
} Pinned;

struct Queue {
    const Backend *backend;
    Card card;
    Stream *stream;
    Pinned *pinned;
    Scratch *scratch;              // on the card, followed by the input
    int32_t first_half, last_half; // that are being filled
    const Pass *pass;
};

static int64_t card_bytes(int64_t input_bytes) {
    return (int64_t)sizeof(Scratch) + input_bytes;
}

int64_t queue_least_room(void) {
    return 2 * card_bytes(LANE_STAGE_BYTES);
}

static uint8_t *card_input(const Queue *queue) {
    return (uint8_t *)(queue->scratch + 1);
}

static bool drain(Queue *queue, Reason *reason) {
    queue->backend->mark(queue->stream, 0);
    return outcome_explain(queue->backend->wait(queue->stream, 0), queue->card.vendor, reason);
}

Queue *queue_create(const Card *card, int64_t input_bytes, Reason *reason) {
    const Backend *backend = card->backend;
    Queue *queue = malloc(sizeof *queue);
    Stream *stream = queue ? backend->stream_create(card->index) : nullptr;
    if (!stream) {
        free(queue);
        *reason = (Reason){TROUBLE_OTHER, "out of memory"};
        return nullptr;
    }
    *queue = (Queue){.backend = backend, .card = *card, .stream = stream};
    card_hold(card);
    queue->scratch = (Scratch *)backend->allocate(stream, MEMORY_CARD, card_bytes(input_bytes));
    queue->pinned = (Pinned *)backend->allocate(stream, MEMORY_PINNED, sizeof(Pinned));
    if (drain(queue, reason))
        return queue;
    queue_destroy(queue);
    return nullptr;
}

void queue_destroy(Queue *queue) {
    const Backend *backend = queue->backend;
    backend->stream_adopt(queue->stream);
    backend->stream_destroy(queue->stream);
    backend->release(MEMORY_CARD, (uint8_t *)queue->scratch);
    backend->release(MEMORY_PINNED, (uint8_t *)queue->pinned);
    card_release(&queue->card);
    free(queue);
}

static uint8_t *card_band(const Queue *queue) {
    return (uint8_t *)&queue->scratch->tallies.band;
}

static int64_t band_bytes(const Pass *pass) {
    return (int64_t)(pass->kind == PASS_STATS ? sizeof(BandTally) : offsetof(BandTally, codes));
}

void queue_begin(Queue *queue, const Pass *pass) {
    queue->pass = pass;
    queue->backend->stream_adopt(queue->stream);
    queue->backend->clear(queue->stream, card_band(queue), band_bytes(pass));
}

static uint8_t *current_stage(const Queue *queue) {
    return &queue->pinned->stage[queue->first_half * HALF_BYTES];
}

uint8_t *queue_stage(Queue *queue, int64_t size) {
    const bool takes_both = size > HALF_BYTES;
    queue->first_half = takes_both ? 0 : (queue->last_half + 1) % MARK_COUNT;
    queue->last_half = queue->first_half + takes_both;
    for (int32_t half = queue->first_half; half <= queue->last_half; half++)
        queue->backend->wait(queue->stream, half); // a failure sticks until queue_finish
    return current_stage(queue);
}

void queue_upload(Queue *queue, int64_t offset, int64_t size) {
    queue->backend->upload(queue->stream, card_input(queue) + offset, current_stage(queue), size);
    for (int32_t half = queue->first_half; half <= queue->last_half; half++)
        queue->backend->mark(queue->stream, half);
}

void queue_measure(Queue *queue, const Slab *subject, const Slab *reference) {
    const uint8_t *input = card_input(queue);
    const int64_t offset = reference ? reference->bytes - subject->bytes : 0;
    plan_launch(queue->backend, queue->stream, queue->scratch, queue->pass,
                (CardSlab){subject, input}, (CardSlab){reference, input + offset});
}

static void add_stats(StatsTally *stats, const BandTally *band) {
    moments_merge(&stats->moments, &band->moments);
    for (int32_t code = 0; code < COUNT_OF(band->codes); code++)
        stats->codes[code] += band->codes[code];
    for (uint32_t key = 0; key < HISTOGRAM_KEYS; key++)
        if (band->keys[key])
            histogram_add(&stats->values, key, band->keys[key]);
}

static void add_band(Tally *tally, const BandTally *band, const Pass *pass) {
    range_merge(&tally->range, &band->range);
    error_tally_merge(&tally->error, &band->errors[SLOT_ERROR]);
    for (int32_t i = 0; i < pass->encoder_count; i++) {
        error_tally_merge(&tally->trials[i], &band->errors[SLOT_TRIALS + i]);
        error_tally_merge(&tally->after[i], &band->errors[SLOT_TRIALS + pass->encoder_count + i]);
    }
    if (pass->kind == PASS_STATS)
        add_stats(&tally->stats, band);
}

bool queue_finish(Queue *queue, Tally *tally, Reason *reason) {
    queue->backend->download(queue->stream, (uint8_t *)&queue->pinned->band, card_band(queue),
                             band_bytes(queue->pass));
    if (!drain(queue, reason))
        return false;
    if (tally)
        add_band(tally, &queue->pinned->band, queue->pass);
    return true;
}

// A stream on a card, with the pinned and card memory that a pass needs. For one thread at a time.
#pragma once

#include "gpu/card.h"

typedef struct Queue Queue;

// The free card memory that each lane's queue calls for: twice what it takes.
int64_t queue_least_room(void);

// `input_bytes` is the room on the card for slabs. nullptr, with the reason, on failure.
Queue *queue_create(const Card *card, int64_t input_bytes, Reason *reason);
void queue_destroy(Queue *queue);

// Starts a band. `pass` must last until queue_finish.
void queue_begin(Queue *queue, const Pass *pass);

// Pinned memory for up to LANE_STAGE_BYTES, once its last upload is done. Its halves take turns
// when they are large enough.
uint8_t *queue_stage(Queue *queue, int64_t size);

// Copies the start of that stage to an offset of the card's input.
void queue_upload(Queue *queue, int64_t offset, int64_t size);

// The card's input must mirror the host's bytes from the subject's on. `reference` may be nullptr.
void queue_measure(Queue *queue, const Slab *subject, const Slab *reference);

// Waits, and adds the band to the tally unless that is nullptr. After a failure, destroy the queue.
bool queue_finish(Queue *queue, Tally *tally, Reason *reason);

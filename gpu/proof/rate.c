#include "gpu/proof/rate.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "gpu/lane.h"
#include "gpu/proof/sample.h"
#include "gpu/queue.h"

constexpr int32_t COLS = 4096;
constexpr int32_t RESIDENT_ROWS = 32768;
constexpr int32_t QUEUES = 4;
constexpr int32_t BAND_SLABS = 16;
constexpr int32_t REPEATS = 7;

typedef struct {
    const char *name;
    PassKind kind;
    const char *subject, *reference;
    const char *target; // nullptr in a trial is all of them
} Work;

static const Work works[] = {
    {"range bf16", PASS_RANGE, "bf16", nullptr, nullptr},
    {"stats bf16", PASS_STATS, "bf16", nullptr, nullptr},
    {"stats fp8", PASS_STATS, "fp8-block", nullptr, nullptr},
    {"stats mxfp4", PASS_STATS, "mxfp4", nullptr, nullptr},
    {"stats nvfp4", PASS_STATS, "nvfp4", nullptr, nullptr},
    {"compare fp8 with bf16", PASS_COMPARE, "fp8-block", "bf16", nullptr},
    {"compare nvfp4 with bf16", PASS_COMPARE, "nvfp4", "bf16", nullptr},
    {"compare gptq4 with bf16", PASS_COMPARE, "gptq4", "bf16", nullptr},
    {"compare q4_k with bf16", PASS_COMPARE, "gguf-q4_k", "bf16", nullptr},
    {"compare trellis with fp8", PASS_COMPARE, "trellis2", "fp8-block", nullptr},
    {"try bf16 as fp8", PASS_TRIAL, "bf16", nullptr, "fp8"},
    {"try bf16 as nvfp4", PASS_TRIAL, "bf16", nullptr, "nvfp4"},
    {"try bf16 as mxfp4:ocp", PASS_TRIAL, "bf16", nullptr, "mxfp4:ocp"},
    {"try bf16 as mxfp4:mse", PASS_TRIAL, "bf16", nullptr, "mxfp4:mse"},
    {"try bf16 as all 16", PASS_TRIAL, "bf16", nullptr, nullptr},
};

// A subject and its reference, one after the other in host memory.
typedef struct {
    Pass pass;
    Slab slabs[2];
    uint8_t *bytes;
    int64_t size, values;
} Input;

int32_t rate_count(void) {
    return COUNT_OF(works);
}

const char *rate_name(int32_t index) {
    return works[index].name;
}

static Input input_plan(const Work *work, int64_t rows, int64_t cols) {
    Input input = {.pass = {.kind = work->kind, .width = cols, .has_reference = work->reference},
                   .values = rows * cols};
    for (int32_t side = 0; side <= input.pass.has_reference; side++) {
        const int32_t format = sample_format_index(side ? work->reference : work->subject);
        const Scheme scheme = sample_format(format, rows, cols).scheme;
        slab_plan(&input.slabs[side], &scheme, (Rect){0, 0, rows, cols});
        input.size += input.slabs[side].size;
    }
    for (int32_t i = 0; work->kind == PASS_TRIAL && i < target_count(); i++)
        if (!work->target || target_at(i) == target_named(work->target))
            input.pass.encoders[input.pass.encoder_count++] = target_encoder(
                target_at(i), TIES_EVEN, &input.slabs[0].scheme, &(RangeTally){.amax = 0.1F});
    return input;
}

static void submit(Queue *queue, const Input *input) {
    queue_measure(queue, &input->slabs[0], input->pass.has_reference ? &input->slabs[1] : nullptr);
}

// Leaves the input on the card, and in both halves of the stage if it fits in one.
static bool load(Queue *queue, const Input *input, Reason *reason) {
    queue_begin(queue, &input->pass);
    for (int64_t at = 0; at < input->size; at += LANE_STAGE_BYTES) {
        const int64_t size = min_i64(input->size - at, LANE_STAGE_BYTES);
        for (int32_t copy = 0; copy < (at ? 1 : MARK_COUNT); copy++) {
            memcpy(queue_stage(queue, size), input->bytes + at, (size_t)size);
            queue_upload(queue, at, size);
        }
    }
    return queue_finish(queue, nullptr, reason);
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

typedef struct {
    int32_t queues, slabs, repeats;
    bool uploads;
} Routine;

// The seconds for one slab, at best, with a band's start and end counted in. 0 on failure.
static double time_bands(Queue *const *queues, const Input *input, Routine routine,
                         Reason *reason) {
    double best = INFINITY;
    for (int32_t repeat = 0; repeat < routine.repeats; repeat++) {
        const double start = seconds_now();
        for (int32_t i = 0; i < routine.queues; i++)
            queue_begin(queues[i], &input->pass);
        for (int32_t slab = 0; slab < routine.queues * routine.slabs; slab++) {
            Queue *queue = queues[slab % routine.queues];
            if (routine.uploads) {
                queue_stage(queue, input->size);
                queue_upload(queue, 0, input->size);
            }
            submit(queue, input);
        }
        for (int32_t i = 0; i < routine.queues; i++)
            if (!queue_finish(queues[i], nullptr, reason))
                return 0;
        best = fmin(best, (seconds_now() - start) / (routine.queues * routine.slabs));
    }
    return best;
}

static double time_input(const Card *card, Input input, Routine routine, Reason *reason) {
    *reason = (Reason){TROUBLE_OTHER, "out of memory"};
    input.bytes = malloc((size_t)input.size);
    if (!input.bytes)
        return 0;
    for (int32_t side = 0; side <= input.pass.has_reference; side++) {
        uint8_t *bytes = input.bytes + side * input.slabs[0].size;
        input.slabs[side].bytes = bytes;
        sample_fill(&input.slabs[side], FLAVOUR_ORDINARY, bytes);
    }
    Queue *queues[QUEUES] = {};
    bool ready = true;
    for (int32_t i = 0; ready && i < routine.queues; i++) {
        queues[i] = queue_create(card, input.size, reason);
        ready = queues[i] && load(queues[i], &input, reason);
    }
    const double seconds = ready ? time_bands(queues, &input, routine, reason) : 0;
    for (int32_t i = 0; i < routine.queues && queues[i]; i++)
        queue_destroy(queues[i]);
    free(input.bytes);
    return seconds;
}

bool rate_measure(Device *device, int32_t index, Rate *rate, char *problem, size_t size) {
    const Card *card = device_card(device);
    const Work *work = &works[index];
    // The emulated device has no rate worth knowing, so it only goes through the motions.
    const bool token = card->vendor == VENDOR_EMULATED;
    const int64_t cols = token ? STRIP_COLS : COLS;
    const int64_t tiles = LANE_SLAB_BYTES / input_plan(work, TILE, cols).size;
    const Input slab = input_plan(work, token ? TILE : tiles * TILE, cols);
    const Input whole = input_plan(work, token ? TILE : RESIDENT_ROWS, cols);
    const int32_t repeats = token ? 1 : REPEATS;
    Reason reason;
    const double streamed = time_input(
        card, slab, (Routine){token ? 1 : QUEUES, token ? 1 : BAND_SLABS, repeats, true}, &reason);
    const double resident =
        streamed > 0 ? time_input(card, whole, (Routine){1, token ? 1 : 4, repeats, false}, &reason)
                     : 0;
    if (resident == 0) {
        snprintf(problem, size, "%s", reason.text);
        return false;
    }
    *rate = (Rate){(double)slab.values / streamed, (double)slab.size / streamed,
                   (double)whole.values / resident, (double)whole.size / resident};
    return true;
}

// The chosen device: starts its card, lends its lanes, and hands over to the CPU when it fails.
#include "gpu/device.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpu/plan.h"
#include "gpu/policy.h"
#include "gpu/proof/verify.h"
#include "gpu/queue.h"
#include "quant/kernels.h"

// The card may be serving a model. Lanes take at most half of what is free, and `auto` leaves
// alone a card that has little to spare.
#define AUTO_ROOM ((int64_t)2 << 30)

typedef enum { CHOICE_CPU, CHOICE_AUTO, CHOICE_NAMED } Choice;
typedef enum { STATE_IDLE, STATE_STARTING, STATE_READY, STATE_FAILED } State;

struct Lane {
    Device *device;
    Queue *queue; // nullptr until it is first used
    bool taken;
};

struct Device {
    Choice choice;
    Vendor vendor; // this and the next two are for CHOICE_NAMED
    int32_t index;
    char name[32];
    pthread_mutex_t lock; // over all that follows
    pthread_cond_t changed;
    State state;
    pthread_t starter;
    bool has_starter, has_notice, holds_card;
    Reason reason;
    Card card;
    int32_t lane_count;
    Lane lanes[LANE_LIMIT];
};

static bool parse_card(Device *device, const char *choice) {
    for (Vendor vendor = 0; vendor < VENDOR_COUNT; vendor++) {
        const size_t length = strlen(vendor_name(vendor));
        if (strncmp(choice, vendor_name(vendor), length) != 0)
            continue;
        const char *rest = choice + length;
        const size_t digits = *rest == ':' ? strspn(rest + 1, "0123456789") : 0;
        if (*rest && (digits == 0 || digits > 4 || rest[1 + digits]))
            return false;
        device->choice = CHOICE_NAMED;
        device->vendor = vendor;
        device->index = *rest ? (int32_t)strtol(rest + 1, nullptr, 10) : 0;
        snprintf(device->name, sizeof device->name, "%s", choice);
        return true;
    }
    return false;
}

Device *device_create(const char *choice) {
    Device parsed = {.choice = strcmp(choice, "auto") == 0 ? CHOICE_AUTO : CHOICE_CPU};
    if (parsed.choice != CHOICE_AUTO && strcmp(choice, "cpu") != 0 && !parse_card(&parsed, choice))
        return nullptr;
    Device *device = malloc(sizeof *device);
    if (!device)
        return nullptr;
    *device = parsed;
    pthread_mutex_init(&device->lock, nullptr);
    pthread_cond_init(&device->changed, nullptr);
    return device;
}

void device_settle(Device *device) {
    pthread_mutex_lock(&device->lock);
    const bool starting = device->has_starter;
    device->has_starter = false;
    pthread_mutex_unlock(&device->lock);
    if (starting)
        pthread_join(device->starter, nullptr);
}

void device_destroy(Device *device) {
    if (!device)
        return;
    device_rest(device);
    pthread_cond_destroy(&device->changed);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

// Having no card is ordinary; having one that cannot be used is worth a word.
static bool is_absence(const Reason *reason) {
    return reason->trouble == TROUBLE_NO_DRIVER || reason->trouble == TROUBLE_NO_CARD;
}

// No one asked for this card, so it must first give the reference's answers. If not, it is
// released.
static bool proves_itself(const Card *card, Reason *reason) {
    Device *borrower = device_create(card->name);
    if (borrower) {
        borrower->card = *card;
        borrower->state = STATE_READY;
        borrower->lane_count = 1;
    }
    const bool agrees = borrower && verify_briefly(borrower, &(Verification){});
    device_destroy(borrower);
    if (agrees)
        return true;
    reason->trouble = TROUBLE_OTHER;
    snprintf(reason->text, sizeof reason->text,
             "%.16s failed a test of its kernels, so see `quantscope devices --test`", card->name);
    card_release(card);
    return false;
}

static bool open_any_card(Card *card, Reason *reason) {
    *reason = (Reason){TROUBLE_NO_CARD, "no card"};
    for (Vendor vendor = 0; vendor < VENDOR_EMULATED; vendor++) {
        Reason latest;
        const int32_t count = vendor_count_cards(vendor, &latest);
        for (int32_t index = 0; index < count; index++)
            if (card_open(card, vendor, index, AUTO_ROOM, &latest) && proves_itself(card, &latest))
                return true;
        if (!is_absence(&latest))
            *reason = latest;
    }
    return false;
}

// Runs without the lock, on the one thread that moved the state to STATE_STARTING.
static void *start(void *context) {
    Device *device = context;
    Card card;
    Reason reason = {};
    const bool named = device->choice == CHOICE_NAMED;
    const bool opened =
        named ? card_open(&card, device->vendor, device->index, queue_least_room(), &reason)
              : open_any_card(&card, &reason);
    pthread_mutex_lock(&device->lock);
    if (opened) {
        device->card = card;
        device->holds_card = true;
        device->lane_count =
            (int32_t)min_i64(card.facts.free_bytes / queue_least_room(), LANE_LIMIT);
    }
    device->reason = reason;
    device->has_notice = !opened && (named || !is_absence(&reason));
    device->state = opened ? STATE_READY : STATE_FAILED;
    pthread_cond_broadcast(&device->changed);
    pthread_mutex_unlock(&device->lock);
    return nullptr;
}

// These two are called with the lock held.
static void start_and_wait(Device *device) {
    if (device->state == STATE_IDLE) {
        device->state = STATE_STARTING;
        pthread_mutex_unlock(&device->lock);
        start(device);
        pthread_mutex_lock(&device->lock);
    }
    while (device->state == STATE_STARTING)
        pthread_cond_wait(&device->changed, &device->lock);
}

static void start_in_background(Device *device) {
    if (device->state != STATE_IDLE)
        return;
    device->has_starter = pthread_create(&device->starter, nullptr, start, device) == 0;
    device->state = device->has_starter ? STATE_STARTING : STATE_FAILED;
}

bool device_start(Device *device, char *reason, size_t size) {
    if (device->choice != CHOICE_NAMED)
        return true;
    pthread_mutex_lock(&device->lock);
    start_and_wait(device);
    const bool ready = device->state == STATE_READY;
    if (!ready) {
        snprintf(reason, size, "%s", device->reason.text);
        device->has_notice = false;
    }
    pthread_mutex_unlock(&device->lock);
    return ready;
}

const Card *device_card(const Device *device) {
    return &device->card;
}

void device_label(Device *device, char *label, size_t size) {
    char running[160];
    pthread_mutex_lock(&device->lock);
    const bool rests = device->state == STATE_IDLE && device->card.backend;
    if (device->state == STATE_READY || (rests && device->choice == CHOICE_NAMED))
        snprintf(running, sizeof running, "%s %s", device->card.name, device->card.facts.name);
    else if (device->choice == CHOICE_NAMED && device->state != STATE_FAILED)
        snprintf(running, sizeof running, "%s%s", device->name,
                 device->state == STATE_STARTING ? " (starting)" : "");
    else
        snprintf(running, sizeof running, "cpu %s", kernels_best()->name);
    pthread_mutex_unlock(&device->lock);
    snprintf(label, size, device->choice == CHOICE_AUTO ? "auto (%s)" : "%s", running);
}

bool device_take_notice(Device *device, char *notice, size_t size) {
    pthread_mutex_lock(&device->lock);
    const bool taken = device->has_notice;
    const char *name = device->card.backend ? device->card.name : device->name;
    if (taken)
        snprintf(notice, size, "%s: %s; continuing on the CPU", *name ? name : "GPU",
                 device->reason.text);
    device->has_notice = false;
    pthread_mutex_unlock(&device->lock);
    return taken;
}

// The next pass starts the card again, and sees how much room it has by then.
static void release_idle_card(Device *device) {
    pthread_mutex_lock(&device->lock);
    bool idle = device->holds_card && !device->has_starter;
    for (int32_t i = 0; i < LANE_LIMIT; i++)
        idle = idle && !device->lanes[i].taken && !device->lanes[i].queue;
    const Card card = device->card;
    device->holds_card &= !idle;
    if (idle && device->state == STATE_READY)
        device->state = STATE_IDLE;
    pthread_mutex_unlock(&device->lock);
    if (idle)
        card_release(&card);
}

void device_rest(Device *device) {
    device_settle(device);
    for (Lane *lane = device->lanes; lane < device->lanes + LANE_LIMIT; lane++) {
        pthread_mutex_lock(&device->lock);
        Queue *idle = lane->taken ? nullptr : lane->queue;
        if (idle)
            lane->queue = nullptr;
        pthread_mutex_unlock(&device->lock);
        if (idle)
            queue_destroy(idle);
    }
    release_idle_card(device);
}

// Called with the lock held. nullptr unless the card is ready, or is named and can be started.
static Lane *take_lane(Device *device) {
    for (;;) {
        if (device->choice == CHOICE_NAMED)
            start_and_wait(device);
        if (device->state != STATE_READY)
            return nullptr;
        for (Lane *lane = device->lanes; lane < device->lanes + device->lane_count; lane++) {
            if (!lane->taken) {
                lane->device = device;
                lane->taken = true;
                return lane;
            }
        }
        pthread_cond_wait(&device->changed, &device->lock);
    }
}

// `failure` is nullptr after a band that went well.
static void return_lane(Lane *lane, const Reason *failure) {
    Device *device = lane->device;
    pthread_mutex_lock(&device->lock);
    lane->taken = false;
    if (failure && device->state == STATE_READY) {
        device->state = STATE_FAILED;
        device->reason = *failure;
        device->has_notice = true;
    }
    const bool failed = device->state == STATE_FAILED;
    pthread_cond_broadcast(&device->changed);
    pthread_mutex_unlock(&device->lock);
    if (failed)
        device_rest(device);
}

bool device_may_use_card(const Device *device) {
    return device && device->choice != CHOICE_CPU;
}

bool device_wants(Device *device, const Pass *pass, const Slab *subject, const Slab *reference,
                  Workload workload) {
    const bool named = device->choice == CHOICE_NAMED;
    const double saved = policy_seconds_saved(pass, &subject->scheme,
                                              reference ? &reference->scheme : nullptr, workload);
    pthread_mutex_lock(&device->lock);
    if (device->choice == CHOICE_AUTO && saved >= POLICY_START_SECONDS)
        start_in_background(device);
    const bool wanted =
        named ? device->state != STATE_FAILED : device->state == STATE_READY && saved > 0;
    pthread_mutex_unlock(&device->lock);
    return wanted;
}

bool lane_fits(const Pass *pass, const Slab *subject, const Slab *reference) {
    return lane_bytes(subject, reference) <= LANE_STAGE_BYTES &&
           plan_is_possible(pass, subject, reference);
}

Lane *lane_open(Device *device, const Pass *pass) {
    pthread_mutex_lock(&device->lock);
    Lane *lane = take_lane(device);
    pthread_mutex_unlock(&device->lock);
    if (!lane)
        return nullptr;
    Reason reason;
    if (!lane->queue)
        lane->queue = queue_create(&device->card, LANE_STAGE_BYTES, &reason);
    if (!lane->queue) {
        return_lane(lane, &reason);
        return nullptr;
    }
    queue_begin(lane->queue, pass);
    return lane;
}

uint8_t *lane_stage(Lane *lane, int64_t size) {
    return queue_stage(lane->queue, size);
}

void lane_submit(Lane *lane, const Slab *subject, const Slab *reference) {
    queue_upload(lane->queue, 0, lane_bytes(subject, reference));
    queue_measure(lane->queue, subject, reference);
}

bool lane_close(Lane *lane, Tally *tally) {
    Reason reason;
    const bool finished = queue_finish(lane->queue, tally, &reason);
    return_lane(lane, finished ? nullptr : &reason);
    return finished;
}

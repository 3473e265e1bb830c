// Finds plug-ins and their cards, and puts their troubles into plain words.
#pragma once

#include "gpu/backend.h"
#include "gpu/device.h"

typedef enum { VENDOR_CUDA, VENDOR_HIP, VENDOR_EMULATED, VENDOR_COUNT } Vendor;

typedef struct {
    Trouble trouble;
    char text[256];
} Reason;

typedef struct {
    const Backend *backend;
    Vendor vendor;
    int32_t index;
    char name[32]; // what --device takes
    CardFacts facts;
} Card;

const char *vendor_name(Vendor vendor);

// Looks beside the program and in ../lib/quantscope, or only in $QUANTSCOPE_PLUGINS. Loads nothing.
bool vendor_has_plugin(Vendor vendor);

// Starts the runtime. 0, with the reason, if it has no card.
int32_t vendor_count_cards(Vendor vendor, Reason *reason);

// False, with the reason, if the card cannot be used or has fewer than `room` bytes free.
// Otherwise the caller holds it.
bool card_open(Card *card, Vendor vendor, int32_t index, int64_t room, Reason *reason);

// A runtime keeps hundreds of MiB on a card, until the last holder has released it.
void card_hold(const Card *card);
void card_release(const Card *card);

// The card of a device that has started.
const Card *device_card(const Device *device);

// True if the outcome is good. Otherwise sets the reason.
bool outcome_explain(Outcome outcome, Vendor vendor, Reason *reason);

#include "gpu/card.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const struct {
    const char *name, *maker, *toolkit;
} vendors[VENDOR_COUNT] = {
    [VENDOR_CUDA] = {"cuda", "NVIDIA", "the CUDA toolkit"},
    [VENDOR_HIP] = {"hip", "AMD", "ROCm"},
    [VENDOR_EMULATED] = {"emulated", "emulated", "a C++ compiler"},
};

[[gnu::format(printf, 3, 4)]] static bool refuse(Reason *reason, Trouble trouble,
                                                 const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason->text, sizeof reason->text, format, arguments);
    va_end(arguments);
    reason->trouble = trouble;
    return false;
}

const char *vendor_name(Vendor vendor) {
    return vendors[vendor].name;
}

static bool plugin_in(const char *folder, const char *below, Vendor vendor, char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s%s/quantscope-%s.so", folder, below, vendors[vendor].name) <
               PATH_MAX &&
           access(path, F_OK) == 0;
}

static bool find_plugin(Vendor vendor, char path[PATH_MAX]) {
    const char *chosen = getenv("QUANTSCOPE_PLUGINS");
    if (chosen && *chosen)
        return plugin_in(chosen, "", vendor, path);
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return false;
    const char *folder = dirname(program);
    return plugin_in(folder, "", vendor, path) ||
           plugin_in(folder, "/../lib/quantscope", vendor, path);
}

bool vendor_has_plugin(Vendor vendor) {
    char path[PATH_MAX];
    return find_plugin(vendor, path);
}

// A plug-in stays loaded: the runtimes start threads, and do not survive being unloaded.
static const Backend *load_backend(Vendor vendor, Reason *reason) {
    char path[PATH_MAX];
    if (!find_plugin(vendor, path)) {
        refuse(reason, TROUBLE_NO_DRIVER,
               "this build has no %s plug-in; build it with %s installed", vendors[vendor].name,
               vendors[vendor].toolkit);
        return nullptr;
    }
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin) {
        refuse(reason, TROUBLE_NO_DRIVER, "the %s runtime cannot be loaded (%s)",
               vendors[vendor].maker, dlerror());
        return nullptr;
    }
    const Backend *(*backend)(void) = dlsym(plugin, BACKEND_SYMBOL);
    if (backend && backend()->abi == BACKEND_ABI)
        return backend();
    refuse(reason, TROUBLE_OTHER, "%s belongs to another version of quantscope; build it again",
           path);
    return nullptr;
}

bool outcome_explain(Outcome outcome, Vendor vendor, Reason *reason) {
    const char *maker = vendors[vendor].maker;
    const Trouble trouble = outcome.trouble;
    switch (trouble) {
    case TROUBLE_NONE: return true;
    case TROUBLE_NO_DRIVER: return refuse(reason, trouble, "no %s driver", maker);
    case TROUBLE_OLD_DRIVER:
        return refuse(reason, trouble,
                      "the %s driver is too old for this build; update it, or build with an "
                      "older toolkit",
                      maker);
    case TROUBLE_NO_CARD: return refuse(reason, trouble, "no %s card", maker);
    case TROUBLE_NO_KERNELS:
        return refuse(reason, trouble,
                      "this build has no kernels for the card; build it for that architecture");
    case TROUBLE_FULL: return refuse(reason, trouble, "the card's memory is full");
    case TROUBLE_OLD_ROCM:
        return refuse(reason, trouble,
                      "this build's HIP is too old to run; build with ROCm 6 or later");
    case TROUBLE_OTHER: break;
    }
    return refuse(reason, trouble, "the card failed (%s)", outcome.detail);
}

static int32_t count_cards(const Backend *backend, Vendor vendor, Reason *reason) {
    int32_t count = 0;
    if (!backend || !outcome_explain(backend->count_cards(&count), vendor, reason))
        return 0;
    if (count == 0)
        outcome_explain((Outcome){TROUBLE_NO_CARD, nullptr}, vendor, reason);
    return (int32_t)min_i64(count, DEVICE_LIMIT);
}

int32_t vendor_count_cards(Vendor vendor, Reason *reason) {
    return count_cards(load_backend(vendor, reason), vendor, reason);
}

static pthread_mutex_t holders_lock = PTHREAD_MUTEX_INITIALIZER;
static int32_t holders[VENDOR_COUNT][DEVICE_LIMIT];

void card_hold(const Card *card) {
    pthread_mutex_lock(&holders_lock);
    holders[card->vendor][card->index]++;
    pthread_mutex_unlock(&holders_lock);
}

void card_release(const Card *card) {
    pthread_mutex_lock(&holders_lock);
    if (--holders[card->vendor][card->index] == 0)
        card->backend->leave_card(card->index);
    pthread_mutex_unlock(&holders_lock);
}

static bool enter(Card *card, int64_t room, Reason *reason) {
    if (!outcome_explain(card->backend->enter_card(card->index, &card->facts), card->vendor,
                         reason))
        return false;
    return card->facts.free_bytes >= room ||
           refuse(reason, TROUBLE_FULL,
                  "the card's memory is nearly full (%" PRId64 " of %" PRId64 " MiB free)",
                  card->facts.free_bytes >> 20, card->facts.total_bytes >> 20);
}

bool card_open(Card *card, Vendor vendor, int32_t index, int64_t room, Reason *reason) {
    *card = (Card){.backend = load_backend(vendor, reason), .vendor = vendor, .index = index};
    snprintf(card->name, sizeof card->name, vendor == VENDOR_EMULATED ? "%s" : "%s:%d",
             vendors[vendor].name, index);
    const int32_t count = count_cards(card->backend, vendor, reason);
    if (count == 0)
        return false;
    if (index >= count)
        return refuse(reason, TROUBLE_NO_CARD, "no such card; the last is %s:%d",
                      vendors[vendor].name, count - 1);
    card_hold(card);
    if (enter(card, room, reason))
        return true;
    card_release(card);
    return false;
}

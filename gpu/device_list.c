#include <inttypes.h>
#include <stdio.h>

#include "gpu/queue.h"
#include "quant/kernels.h"

static void describe_card(DeviceInfo *info, Vendor vendor, int32_t index) {
    Card card;
    Reason reason = {};
    *info = (DeviceInfo){.available = card_open(&card, vendor, index, queue_least_room(), &reason)};
    if (info->available)
        card_release(&card);
    snprintf(info->name, sizeof info->name, "%s", card.name);
    snprintf(info->reason, sizeof info->reason, "%s", reason.text);
    if (card.facts.total_bytes)
        snprintf(info->description, sizeof info->description, "%.95s, %" PRId64 " MiB",
                 card.facts.name, card.facts.total_bytes >> 20);
}

int32_t devices_list(DeviceInfo devices[DEVICE_LIMIT]) {
    devices[0] = (DeviceInfo){.name = "cpu", .available = true};
    snprintf(devices[0].description, sizeof devices[0].description, "%s", kernels_best()->name);
    int32_t count = 1;
    for (Vendor vendor = 0; vendor < VENDOR_COUNT && count < DEVICE_LIMIT; vendor++) {
        if (vendor == VENDOR_EMULATED && !vendor_has_plugin(vendor))
            continue;
        Reason reason;
        const int32_t cards = vendor_count_cards(vendor, &reason);
        for (int32_t index = 0; index < cards && count < DEVICE_LIMIT; index++)
            describe_card(&devices[count++], vendor, index);
        if (cards > 0)
            continue;
        DeviceInfo *info = &devices[count++];
        *info = (DeviceInfo){};
        snprintf(info->name, sizeof info->name, "%s", vendor_name(vendor));
        snprintf(info->reason, sizeof info->reason, "%s", reason.text);
    }
    return count;
}

void device_back_ends(char *text, size_t size) {
    size_t length = (size_t)snprintf(text, size, "cpu (%s)", kernels_best()->name);
    for (Vendor vendor = 0; vendor < VENDOR_COUNT && length < size; vendor++)
        if (vendor_has_plugin(vendor))
            length += (size_t)snprintf(text + length, size - length, ", %s", vendor_name(vendor));
}

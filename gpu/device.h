// The device that heavy passes run on, as the user chose it. All of it is thread-safe.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Device Device;

constexpr int32_t DEVICE_LIMIT = 32;

typedef struct {
    char name[32]; // what --device takes
    char description[128];
    bool available;
    char reason[256]; // why not
} DeviceInfo;

// Lists the CPU, each card and each back end that has none. Starts the runtimes, so it is slow.
int32_t devices_list(DeviceInfo devices[DEVICE_LIMIT]);

// "cpu (avx512), cuda, hip": the plug-ins that are installed. Loads none of them.
void device_back_ends(char *text, size_t size);

// `choice` is auto, cpu, cuda[:N], hip[:N] or emulated; nullptr if it is none of them. Returns at
// once: no runtime starts until a pass or device_start needs it.
Device *device_create(const char *choice);
void device_destroy(Device *device);

// Starts a device that was asked for by name, which may take seconds. False, with the reason, if
// it is unavailable. Always true for auto and cpu.
bool device_start(Device *device, char *reason, size_t size);

// Waits while `auto` is starting a card in the background.
void device_settle(Device *device);

// "cpu avx512", "cuda:0 NVIDIA H100", "auto (cpu avx512)". Never waits.
void device_label(Device *device, char *label, size_t size);

// Takes the message, if there is one, of a device that failed and handed over to the CPU.
bool device_take_notice(Device *device, char *notice, size_t size);

// Frees the card's memory, the runtime's too, until the next pass. Call it off the interface
// thread.
void device_rest(Device *device);

// The emulated device, for tests. `settings` are those of tests/emulator/settings.h.
#pragma once

#include "gpu/device.h"

// From now on this process and its children find only the emulated plug-in, under this vendor's
// name. As "cuda", `auto` will choose it.
void emulate(const char *vendor, const char *settings);

// Fails the test if it does not start.
Device *emulated_start(const char *settings);

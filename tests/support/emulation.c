#include "tests/support/emulation.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/testing.h"

void emulate(const char *vendor, const char *settings) {
    char program[] = PROGRAM;
    char plugin[PATH_MAX];
    char link[PATH_MAX];
    const char *folder = scratch_path(vendor);
    snprintf(plugin, sizeof plugin, "%s/quantscope-emulated.so", dirname(program));
    snprintf(link, sizeof link, "%s/quantscope-%s.so", folder, vendor);
    if (mkdir(folder, 0700) == 0)
        assert_int_equal(symlink(plugin, link), 0);
    setenv("QUANTSCOPE_PLUGINS", folder, 1);
    setenv("QUANTSCOPE_EMULATE", settings, 1);
}

Device *emulated_start(const char *settings) {
    emulate("emulated", settings);
    Device *device = device_create("emulated");
    char reason[256];
    if (!device_start(device, reason, sizeof reason))
        fail_msg("%s", reason);
    return device;
}

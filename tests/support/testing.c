#include "tests/support/testing.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "model/support/memory.h"

static char folder[] = "/tmp/quantscope-test-XXXXXX";
static Arena paths;
static pid_t owner;

void assert_near_at(double actual, double expected, double tolerance, const char *file,
                    int32_t line) {
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%.17g is not within %g of %.17g\n", actual, tolerance, expected);
    _fail(file, line);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_scratch(void) {
    if (getpid() == owner)
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    if (!owner) {
        assert_non_null(mkdtemp(folder));
        owner = getpid();
        atexit(remove_scratch);
    }
    return arena_printf(&paths, "%s/%s", folder, name);
}

// What every test includes: cmocka, and a few helpers.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "quant/random.h"

// Defines a test that needs no state from cmocka.
#define TEST(name) static void name(void **)

#define assert_near(actual, expected, tolerance)                                                   \
    assert_near_at(actual, expected, tolerance, __FILE__, __LINE__)
void assert_near_at(double actual, double expected, double tolerance, const char *file,
                    int32_t line);

// A path inside a folder that is removed when the test program ends. Valid until then.
const char *scratch_path(const char *name);

// Equal as values, where -0 is 0 and a NaN is any NaN.
static inline bool same_value(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

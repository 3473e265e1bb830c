#include "tui/commands/output/decimal.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}; // all exact

// Writes digits / 10^places, with no zeros at the end of the fraction.
static int32_t write_fixed(uint64_t digits, int32_t places, char *text) {
    for (; places > 0 && digits % 10 == 0; places--)
        digits /= 10;
    char backwards[DECIMAL_SIZE];
    char *const end = backwards + DECIMAL_SIZE;
    char *start = end;
    do {
        *--start = (char)('0' + digits % 10);
        digits /= 10;
        if (--places == 0)
            *--start = '.';
    } while (digits > 0 || places >= 0);
    memcpy(text, start, (size_t)(end - start));
    return (int32_t)(end - start);
}

int32_t decimal_unsigned(uint64_t value, char text[DECIMAL_SIZE]) {
    return write_fixed(value, 0, text);
}

// value x 10^places, to the nearest integer: mantissa x 5^places fits in 128 bits.
static uint64_t scaled_exactly(double value, int32_t places) {
    int exponent = 0;
    __uint128_t product = (uint64_t)(frexp(value, &exponent) * 0x1p53);
    for (int32_t i = 0; i < places; i++)
        product *= 5;
    const int32_t shift = 53 - exponent - places;
    return (uint64_t)(((product >> (shift - 1)) + 1) >> 1);
}

int32_t decimal_double(double value, char text[DECIMAL_SIZE]) {
    const double magnitude = fabs(value);
    if (value == 0)
        return snprintf(text, DECIMAL_SIZE, "%s", signbit(value) ? "-0.0" : "0");
    if (magnitude < 2e-8 || magnitude >= 1e14)
        return snprintf(text, DECIMAL_SIZE, "%.17g", value);
    const int32_t sign = value < 0;
    text[0] = '-';
    // Fifteen digits if they read back, which one division of exact numbers tells; else seventeen.
    const int32_t places = 14 - (int32_t)floor(log10(magnitude));
    const double digits = rint(magnitude * powers_of_ten[places]);
    if (digits / powers_of_ten[places] == magnitude)
        return sign + write_fixed((uint64_t)digits, places, text + sign);
    return sign + write_fixed(scaled_exactly(magnitude, places + 2), places + 2, text + sign);
}

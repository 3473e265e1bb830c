#include "tui/text.h"

#include <inttypes.h>
#include <langinfo.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "quant/basics.h"

// Three significant digits, with no exponent, of a value below 1,024.
static Label with_unit(double value, const char *unit) {
    Label label;
    const int32_t decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
    snprintf(label.text, sizeof label.text, "%.*f %s", decimals, value, unit);
    return label;
}

Label text_bytes(int64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < 1024) {
        Label label;
        snprintf(label.text, sizeof label.text, "%" PRId64 " B", bytes);
        return label;
    }
    double value = (double)bytes / 1024;
    int32_t unit = 0;
    for (; value >= 1023.5; unit++)
        value /= 1024;
    return with_unit(value, units[unit]);
}

Label text_count(int64_t count) {
    static const char *const units[] = {"M", "B", "T"};
    if (count < 1000000)
        return text_integer(count);
    double value = (double)count / 1e6;
    int32_t unit = 0;
    for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    return with_unit(value, units[unit]);
}

Label text_integer(int64_t number) {
    char digits[24];
    const int32_t length = snprintf(digits, sizeof digits, "%" PRId64, number);
    Label label = {};
    for (int32_t i = 0, used = 0; i < length; i++) {
        label.text[used++] = digits[i];
        if (digits[i] != '-' && i + 1 < length && (length - 1 - i) % 3 == 0)
            label.text[used++] = ',';
    }
    return label;
}

Label text_number(double value, int32_t digits) {
    Label label = {"-"};
    if (!isnan(value))
        snprintf(label.text, sizeof label.text, "%.*g", digits, value + 0.0);
    return label;
}

static Label joined(const Shape *shape, const char *open, const char *between, const char *close) {
    Label label;
    char *end = stpcpy(label.text, open);
    for (int32_t axis = 0; axis < shape->rank; axis++)
        end += snprintf(end, 23, "%s%" PRId64, axis ? between : "", shape->dims[axis]);
    stpcpy(end, close);
    return label;
}

Label text_shape(const Shape *shape) {
    return shape->rank ? joined(shape, "", "×", "") : (Label){"scalar"};
}

Label text_index(const Index *index) {
    return joined(index, "[", ",", "]");
}

int32_t text_decode(const char *text, uint32_t *character) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    const int32_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (int32_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        return 0;
    *character = code;
    return length;
}

bool text_is_control(uint32_t character) {
    static const uint32_t ranges[][2] = {{0, 0x1f},        {0x7f, 0x9f},      {0x61c, 0x61c},
                                         {0x200b, 0x200f}, {0x2028, 0x202e},  {0x2060, 0x206f},
                                         {0xfeff, 0xfeff}, {0xe0000, 0xe007f}};
    for (int32_t i = 0; i < COUNT_OF(ranges); i++)
        if (character >= ranges[i][0] && character <= ranges[i][1])
            return true;
    return false;
}

// Each stand-in is one column wide, like its symbol, so layouts hold. 0 if there is none.
static char ascii_stand_in(uint32_t character) {
    static const struct {
        char ascii;
        const wchar_t *symbols;
    } stand_ins[] = {
        {'x', L"×✗"},
        {'-', L"−–—─┄▃"},
        {'.', L"·░▂"},
        {'~', L"…≈"},
        {'+', L"✓±┌┐└┘├┤┬┴┼╭╮╰╯▒▅"},
        {'>', L"▸▶→›≥⏎"},
        {'<', L"◂◀←‹≤"},
        {'v', L"▾▼↓"},
        {'^', L"▴▲↑"},
        {'|', L"│┃▏▎▍▌"},
        {'#', L"█▉▊▋▐▀▇■"},
        {'_', L"▁"},
        {'=', L"▄━═"},
        {'*', L"▆▓•●"},
        {'/', L"÷"},
        {'!', L"⚠≠"},
        {'s', L"σ"},
        {'d', L"Δ"},
        {'o', L"○"},
    };
    for (int32_t i = 0; i < COUNT_OF(stand_ins); i++)
        if (wcschr(stand_ins[i].symbols, (wchar_t)character))
            return stand_ins[i].ascii;
    return 0;
}

typedef struct {
    char bytes[12];
    int32_t length, width;
} Glyph;

static Glyph escaped(uint32_t character, bool is_byte) {
    Glyph glyph;
    const size_t size = sizeof glyph.bytes;
    if (character == '\n' || character == '\t')
        glyph.length = snprintf(glyph.bytes, size, "\\%c", character == '\n' ? 'n' : 't');
    else if (is_byte)
        glyph.length = snprintf(glyph.bytes, size, "\\x%02x", character);
    else if (character <= 0xffff)
        glyph.length = snprintf(glyph.bytes, size, "\\u%04x", character);
    else
        glyph.length = snprintf(glyph.bytes, size, "\\U%08x", character);
    glyph.width = glyph.length;
    return glyph;
}

// How to show the character at `*text`, which then moves past it.
static Glyph next_glyph(const char **text) {
    const char *start = *text;
    uint32_t character = 0;
    const int32_t length = text_decode(start, &character);
    *text += length ? length : 1;
    if (!length || text_is_control(character))
        return escaped(character, length <= 1);
    if (strcmp(nl_langinfo(CODESET), "UTF-8") != 0) {
        const char stand_in = ascii_stand_in(character);
        return stand_in ? (Glyph){{stand_in}, 1, 1} : escaped(character, false);
    }
    Glyph glyph = {.length = length, .width = wcwidth((wchar_t)character)};
    memcpy(glyph.bytes, start, (size_t)length);
    return glyph.width < 0 ? escaped(character, false) : glyph;
}

static bool is_plain(const char *text, size_t length) {
    uint8_t other = 0;
    for (size_t i = 0; i < length; i++) // with no early exit, so that it vectorises
        other |= (uint8_t)(text[i] - ' ') > '~' - ' ';
    return !other;
}

int32_t text_printable(const char *text, char *printable, size_t size) {
    const size_t length = strnlen(text, size);
    if (length < size && is_plain(text, length)) {
        memcpy(printable, text, length + 1);
        return (int32_t)length;
    }
    size_t used = 0;
    int32_t width = 0;
    while (*text && used + 1 < size) {
        if (*text >= ' ' && *text <= '~') {
            printable[used++] = *text++;
            width++;
            continue;
        }
        const Glyph glyph = next_glyph(&text);
        if (used + (size_t)glyph.length >= size)
            break;
        memcpy(printable + used, glyph.bytes, (size_t)glyph.length);
        used += (size_t)glyph.length;
        width += glyph.width;
    }
    if (size)
        printable[used] = '\0';
    return width;
}

#include "tui/widgets/theme.h"

#include <curses.h>
#include <langinfo.h>
#include <stdlib.h>

#include "quant/basics.h"

constexpr int32_t OWN = -1;
constexpr int32_t DARK_TEXT = 16;
constexpr int32_t DEEP_GREEN = 29;
constexpr int32_t DAMAGE = 201;
constexpr int32_t DAMAGE_AMONG_REDS = 27;
constexpr int32_t COOL_MARKER = 51;
constexpr int32_t WARM_MARKER = 208;

static const struct {
    int32_t colour, on_dark, basic; // on the terminal's background, on ours, and of eight colours
    attr_t always, without_colour;
} styles[STYLE_COUNT] = {
    [STYLE_PLAIN] = {OWN, 253, OWN, 0, 0},
    [STYLE_STRONG] = {OWN, 231, OWN, A_BOLD, 0},
    [STYLE_MUTED] = {244, 248, OWN, 0, 0},
    [STYLE_FAINT] = {241, 243, OWN, 0, A_DIM},
    [STYLE_HEADING] = {244, 248, OWN, A_BOLD, 0},
    [STYLE_ACCENT] = {32, 81, COLOR_CYAN, 0, 0},
    [STYLE_KEY] = {32, 81, COLOR_CYAN, A_BOLD, 0},
    [STYLE_GOOD] = {71, 114, COLOR_GREEN, 0, 0},
    [STYLE_WARNING] = {172, 221, COLOR_YELLOW, A_BOLD, 0},
    [STYLE_ERROR] = {167, 210, COLOR_RED, A_BOLD, 0},
    [STYLE_POSITIVE] = {173, 223, COLOR_YELLOW, 0, 0},
    [STYLE_NEGATIVE] = {68, 153, COLOR_CYAN, 0, 0},
    [STYLE_SCALE] = {134, 183, COLOR_MAGENTA, 0, 0},
    [STYLE_COUNTERPART] = {36, 79, COLOR_GREEN, 0, 0},
    [STYLE_CURSOR] = {220, 229, OWN, A_BOLD | A_REVERSE, 0},
};

static const int32_t backdrops[] = {
    [BACKDROP_NONE] = OWN, [BACKDROP_BAND] = 236, [BACKDROP_SELECTED] = 238};

// Each grows lighter away from zero, so that it reads without its hues too.
static const uint8_t magnitudes[] = {233, 17, 18, 19, 25, 31, 37, 43, 79, 115, 151, 187, 230};
static const uint8_t errors[] = {234, 53, 54, 90, 126, 162, 167, 203, 209, 215, 221, 222, 229};
static const uint8_t signs[] = {153, 75, 32, 25, 24, 236, 234, 236, 94, 130, 166, 215, 223};

static int32_t colour_count;

void theme_start(void) {
    const char *no_colour = getenv("NO_COLOR");
    if ((no_colour && *no_colour) || !has_colors())
        return;
    start_color();
    use_default_colors();
    colour_count = COLORS;
}

bool theme_has_ramps(void) {
    return colour_count >= 256;
}

bool theme_has_unicode(void) {
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

Ink theme_ink(Style style, Backdrop backdrop) {
    const attr_t always = styles[style].always;
    if (theme_has_ramps()) {
        if (style == STYLE_CURSOR)
            return (Ink){DARK_TEXT, styles[style].colour, A_BOLD};
        return (Ink){backdrop ? styles[style].on_dark : styles[style].colour, backdrops[backdrop],
                     always};
    }
    if (backdrop)
        return (Ink){OWN, OWN, always ^ A_REVERSE};
    return (Ink){colour_count >= 8 ? styles[style].basic : OWN, OWN,
                 always | styles[style].without_colour};
}

// Fonts leave hairlines between full blocks, which a background of the same colour closes.
Ink theme_fill_ink(Style style, bool is_whole_cell) {
    if (!theme_has_ramps())
        return theme_ink(style == STYLE_CURSOR ? STYLE_STRONG : style, BACKDROP_NONE);
    const int32_t colour = styles[style].colour;
    return (Ink){colour, is_whole_cell && theme_has_unicode() ? colour : OWN, 0};
}

int32_t theme_excess_colour(Style style) {
    return style == STYLE_COUNTERPART ? DEEP_GREEN : styles[style].on_dark;
}

Ink theme_marker_ink(Ramp ramp) {
    return theme_has_ramps()
               ? (Ink){DARK_TEXT, ramp == RAMP_MAGNITUDE ? WARM_MARKER : COOL_MARKER, A_BOLD}
               : theme_ink(STYLE_CURSOR, BACKDROP_NONE);
}

int32_t theme_ramp_colour(Ramp ramp, double share) {
    if (!isfinite(share))
        return isnan(share) ? OWN : ramp == RAMP_ERROR ? DAMAGE_AMONG_REDS : DAMAGE;
    const uint8_t *colours = ramp == RAMP_SIGNED ? signs : ramp == RAMP_ERROR ? errors : magnitudes;
    const double along = ramp == RAMP_SIGNED ? (share + 1) / 2 : share;
    return colours[lround(fmax(0, fmin(1, along)) * (COUNT_OF(signs) - 1))];
}

static int32_t cube_level(int32_t step) {
    return step > 0 ? 55 + 40 * step : 0;
}

// As 0xRRGGBB, for the colour cube and the greys.
static int32_t rgb_of(int32_t colour) {
    if (colour >= 232)
        return (8 + 10 * (colour - 232)) * 0x010101;
    const int32_t cube = colour - 16;
    return cube_level(cube / 36) << 16 | cube_level(cube / 6 % 6) << 8 | cube_level(cube % 6);
}

Ink theme_ramp_ink(Ramp ramp, double share) {
    if (!theme_has_ramps() || isnan(share))
        return (Ink){OWN, OWN, fabs(share) > 0.7 ? A_BOLD : A_NORMAL};
    const int32_t colour = theme_ramp_colour(ramp, share);
    const int32_t rgb = rgb_of(colour);
    const int32_t lightness = (3 * (rgb >> 16) + 6 * (rgb >> 8 & 255) + (rgb & 255)) / 10;
    return (Ink){lightness > 135 ? DARK_TEXT : lightness > 45 ? 254 : 246, colour, 0};
}

// A direct-colour terminal takes RGB where the others take an index.
static int32_t terminal_colour(int32_t colour) {
    return colour_count > 256 && colour >= 16 ? rgb_of(colour) | 8 : colour;
}

void theme_use(Ink ink) {
    int pair = 0;
    if (ink.foreground != OWN || ink.background != OWN)
        pair = alloc_pair(terminal_colour(ink.foreground), terminal_colour(ink.background));
    pair = pair < 0 ? 0 : pair;
    wattr_set(stdscr, ink.attributes, 0, &pair);
}

Style style_of_bits(double bits) {
    return bits < 7.5 ? STYLE_COUNTERPART : bits < 12 ? STYLE_SCALE : STYLE_MUTED;
}

Style style_of_sign(double value) {
    if (!isfinite(value))
        return STYLE_ERROR;
    return value > 0 ? STYLE_POSITIVE : value < 0 ? STYLE_NEGATIVE : STYLE_MUTED;
}

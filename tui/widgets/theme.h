// Colours, named by role. Text keeps the terminal's own background, and uses middle tones that read
// on black and on white. Whatever sets a background sets the foreground too.
#pragma once

#include <stdint.h>

typedef enum {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_MUTED, // labels and units
    STYLE_FAINT, // rules and filler
    STYLE_HEADING,
    STYLE_ACCENT,
    STYLE_KEY,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_ERROR,
    STYLE_POSITIVE,
    STYLE_NEGATIVE,
    STYLE_SCALE,
    STYLE_COUNTERPART, // the reference, or a trial
    STYLE_CURSOR,      // one cell, on a background of its own
    STYLE_COUNT,
} Style;

typedef enum { BACKDROP_NONE, BACKDROP_BAND, BACKDROP_SELECTED } Backdrop;

// A ramp takes a share from 0 to 1, or from -1 to 1 if it is signed. NaN leaves the cell empty,
// and infinity marks it as damaged.
typedef enum { RAMP_MAGNITUDE, RAMP_ERROR, RAMP_SIGNED } Ramp;

// Colours are those of a 256-colour terminal; -1 is the terminal's own.
typedef struct {
    int32_t foreground, background;
    uint32_t attributes;
} Ink;

void theme_start(void);

// Whether ramps can be drawn in colour, and whether block characters can be drawn at all.
bool theme_has_ramps(void);
bool theme_has_unicode(void);

Ink theme_ink(Style style, Backdrop backdrop);
Ink theme_fill_ink(Style style, bool is_whole_cell); // for block characters
Ink theme_ramp_ink(Ramp ramp, double share);         // for text on that colour
int32_t theme_excess_colour(Style style);            // where one of two columns is taller
Ink theme_marker_ink(Ramp ramp); // for a cursor, which must differ from every colour of a ramp
int32_t theme_ramp_colour(Ramp ramp, double share);

// Makes it the ink of what is drawn next.
void theme_use(Ink ink);

// Tells formats apart by their width.
Style style_of_bits(double bits);
Style style_of_sign(double value);

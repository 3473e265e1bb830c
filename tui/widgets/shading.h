// Turns the figures of a map into shares of a ramp. The scale is logarithmic, so that one wild
// cell does not flatten the rest, and zero has the ramp's first step to itself.
#pragma once

#include "tui/widgets/canvas.h"

typedef struct {
    Ramp ramp;
    double low, high; // both 0 if no figure is positive and finite
    bool has_zero, has_damage;
} Shading;

// Reorders the figures. The lowest hundredth of them share a colour.
Shading shading_fit(Ramp ramp, double *figures, int64_t count);

// NaN and infinity stay as they are.
double shading_share(const Shading *shading, double figure);

// The legend, at the right end of the line, which `pen` gives up.
void pen_shading(Pen *pen, const Shading *shading, Label (*text)(double figure));

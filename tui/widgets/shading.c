#include "tui/widgets/shading.h"

#include <float.h>
#include <stdlib.h>

#include "quant/basics.h"
#include "tui/widgets/chart.h"

constexpr int32_t STEPS = 12;
constexpr int32_t SAMPLE_LIMIT = 2048;

static int compare_figures(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

// Sorts an even sample, since this is done for every frame.
static double low_percentile(double *figures, int64_t count) {
    const int64_t kept = min_i64(count, SAMPLE_LIMIT);
    for (int64_t i = 0; i < kept; i++)
        figures[i] = figures[i * count / kept];
    qsort(figures, (size_t)kept, sizeof *figures, compare_figures);
    return figures[kept / 100];
}

Shading shading_fit(Ramp ramp, double *figures, int64_t count) {
    Shading shading = {.ramp = ramp};
    int64_t positive = 0;
    for (int64_t i = 0; i < count; i++) {
        shading.has_zero |= figures[i] == 0;
        shading.has_damage |= isinf(figures[i]) != 0;
        if (figures[i] > 0 && figures[i] < FLT_MAX) {
            shading.high = fmax(shading.high, figures[i]);
            figures[positive++] = figures[i];
        }
    }
    shading.low = positive ? low_percentile(figures, positive) : 0;
    return shading;
}

static double share_along(double along) {
    return (1 + (STEPS - 1) * fmax(0, fmin(1, along))) / STEPS;
}

double shading_share(const Shading *shading, double figure) {
    if (!isfinite(figure) || figure == 0)
        return figure;
    if (shading->high > shading->low)
        return share_along(log(figure / shading->low) / log(shading->high / shading->low));
    return share_along(figure > shading->high ? 1 : 0.5);
}

static void pen_key(Pen *line, Ramp ramp, double share, const char *meaning) {
    Pen pen = pen_take_right(line, text_width(meaning) + 4);
    pen_skip(&pen, 2);
    pen_shades(&pen, ramp, share, share);
    pen_text(&pen, STYLE_MUTED, " %s", meaning);
}

void pen_shading(Pen *pen, const Shading *shading, Label (*text)(double figure)) {
    if (shading->has_damage)
        pen_key(pen, shading->ramp, INFINITY, "damaged");
    const Label low = text(shading->low);
    const Label high = text(shading->high);
    if (shading->high > shading->low) {
        Pen ramp = pen_take_right(pen, text_width(low.text) + STEPS + text_width(high.text) + 4);
        pen_text(&ramp, STYLE_MUTED, "  %s ", low.text);
        for (int32_t step = 1; step <= STEPS; step++)
            pen_shades(&ramp, shading->ramp, (double)step / STEPS, (double)step / STEPS);
        pen_text(&ramp, STYLE_MUTED, " %s", high.text);
    } else if (shading->high > 0) {
        pen_key(pen, shading->ramp, shading_share(shading, shading->high), high.text);
    }
    if (shading->has_zero)
        pen_key(pen, shading->ramp, 0, "0");
}

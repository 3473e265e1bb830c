// What several views draw in the same way.
#pragma once

#include "model/session/summary.h"
#include "tui/core/state.h"

// False, after saying why in the area, if the place has no values to show against the gauge.
bool browser_can_show(Browser *browser, Area area, Gauge gauge);

// False, after saying in the area how it is getting on, until the job is done.
bool job_can_show(const Job *job, Area area);

// The first line of a view of one weight: its name, format, shape and matrix (-1 for all).
void pen_place(Pen *pen, const Place *place);

// Two columns: a mark of damage, or nothing.
void pen_mark(Pen *pen, Mark mark);

// "moe-bf16", "trial nvfp4".
Label gauge_label(const Session *session, Gauge gauge);

Label text_percent(double share);  // 9.51%
Label text_decibels(double value); // 20.4 dB
Label text_fixed(double value, int32_t decimals);
Label text_fitting(double value, int32_t cols); // with as many digits as fit, from one to four

// One of several words side by side, of which one is chosen.
void pen_choice(Pen *pen, const char *word, bool is_chosen);

typedef enum {
    STATISTIC_RMS,
    STATISTIC_MEAN,
    STATISTIC_MIN,
    STATISTIC_MAX,
    STATISTIC_ZEROS,
    STATISTIC_NON_FINITE,
    STATISTIC_STD,
    STATISTIC_VALUES,
    STATISTIC_COUNT,
} Statistic;

Label statistic_text(const Moments *moments, Statistic statistic);
void pen_statistic(Pen *pen, int32_t label_cols, int32_t cols, const Moments *moments,
                   Statistic statistic);
void pen_statistics(Pen *pen, const Summary *summary); // as many as fit on the line

// Cosine alone cannot see a wrong scale, so these always go together.
void pen_error(Pen *pen, const ErrorFigures *figures);

Style style_of_error(double rel_rms);
Style style_of_weight(const Weight *weight);

// The cells of a heatmap, as a job for the screen. They fill in as it runs.
#pragma once

#include "model/analysis/heat.h"
#include "model/job.h"
#include "model/session/session.h"

typedef enum { HEAT_MAGNITUDE, HEAT_SCALE, HEAT_ERROR, HEAT_RELATIVE, HEAT_MEASURES } HeatMeasure;

// The result of the job.
typedef struct {
    HeatCell *cells; // row after row; nullptr until it starts
} HeatGrid;

// The gauge counts only for the two measures of error, which share a job.
Job *heat_want(Jobs *jobs, Session *session, const Weight *weight, int64_t matrix, Partition rows,
               Partition cols, HeatMeasure measure, Gauge gauge);

// An RMS, or the ratio of two. NaN while nothing is read, and infinite if a value is not finite.
double heat_measure(const HeatCell *cell, HeatMeasure measure);

static inline bool heat_is_error(HeatMeasure measure) {
    return measure >= HEAT_ERROR;
}

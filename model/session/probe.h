// The matmul probe as a job for the screen.
#pragma once

#include "model/analysis/matmul.h"
#include "model/job.h"
#include "model/session/session.h"

constexpr int32_t PROBE_TEXT = 1024;

// Compared as bytes, so each text is filled out with zeros.
typedef struct {
    const Weight *weight;
    int64_t matrix;
    const Target *weights, *activations; // nullptr leaves that side as it is
    Ties ties;
    InputScale input_scale;
    char input[PROBE_TEXT];   // as matmul_input takes it
    char against[PROBE_TEXT]; // a .npy file, or empty
} Probe;

// The result of the job.
typedef struct {
    MatmulResult product;
    Shape input_shape;
    float against_head[MATMUL_HEAD];
} ProbeResult;

Job *probe_want(Jobs *jobs, Session *session, const Probe *probe);

// So that files are read again, which the user's own kernel may have rewritten.
void probe_forget_all(Jobs *jobs);

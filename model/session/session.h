// A checkpoint as it is being explored: with its reference, and all that is known of it so far.
// Another file, reading or reference makes another session, so no result can go stale.
#pragma once

#include "model/analysis/sweep.h"
#include "model/session/ledger.h"
#include "model/session/outline.h"

typedef struct AppliedReading {
    const char *reading;
    const char *const *weights; // their names; with none, every selected weight
    int64_t weight_count;
    const struct AppliedReading *earlier;
} AppliedReading;

// What to open. A session borrows all that this points to.
typedef struct {
    const char *const *paths;
    int32_t path_count;
    const char *reference; // or nullptr
    const AppliedReading *readings;
    const char *const *globs;
    int32_t glob_count;
    int64_t expert;
} Source;

typedef enum { MARK_NONE, MARK_WARNING, MARK_ERROR } Mark;

typedef struct {
    const char *format;
    int64_t values;
} FormatShare;

typedef struct {
    Source source;
    Checkpoint *checkpoint;
    Checkpoint *reference; // nullptr without one, as is `pairing`
    Pairing *pairing;
    Selection selection;
    Ranges *ranges;
    Outline *outline; // of the selection
    Ledger ledger;
    Error note; // about a reading that did not apply everywhere; else empty

    int64_t values, bytes;
    FormatShare *formats; // the largest first
    int32_t format_count;

    Findings findings; // so far: those met while opening, until a check replaces them
    int64_t errors, warnings;
    int64_t findings_version; // grows with each change
    bool checked;             // a full check has run to its end
    struct Blame *blames;     // for each weight

    const Weight **everything; // for selections of one
    struct KeptSelection *kept;
    Arena arena;
} Session;

Session *session_open(const Source *source, int32_t threads, Error *error);
void session_close(Session *session);

void session_clear_findings(Session *session);
void session_add_finding(Session *session, const Finding *finding);
const Weight *session_blamed(const Session *session, const Finding *finding); // or nullptr
Mark mark_of_severity(Severity severity);
Mark session_mark(const Session *session, const Weight *weight);

// The first of its gravest warnings or errors, or nullptr. It moves when a finding is added.
const Finding *session_worst_finding(const Session *session, const Weight *weight);

// Selections that last as long as the session. The same weights always give the same pointer, so
// a selection can be part of a job's request.
Selection session_select(Session *session, const Weight *const *weights, int64_t count);
Selection session_select_one(Session *session, const Weight *weight);

// A stored tensor as a matrix of nibbles, for when nothing better is known of it.
const Weight *session_nibbles(Session *session, const Tensor *tensor);

// nullptr without a reference or a partner in it.
const Pair *session_pair(const Session *session, const Weight *weight);

// Why a weight cannot be set against a gauge, or nullptr if it can.
const char *session_obstacle(const Session *session, const Weight *weight, Gauge gauge);

// For a weight that has no obstacle.
Subject session_subject(const Session *session, const Weight *weight, Gauge gauge);

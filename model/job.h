// Background jobs, and the cache of their results. The owner works in frames: it collects what has
// ended, asks for whatever it wants to show, and dispatches. It holds the lock except while it
// sleeps, so it may read any result at any time. Only job_lock and job_unlock are for workers.
#pragma once

#include <stddef.h>

#include "model/analysis/runner.h"
#include "model/support/error.h"

typedef enum {
    LANE_SCREEN,     // goes first, stops when a frame does not want it, and may leave the cache
    LANE_BACKGROUND, // runs on when it is not wanted, and its result is kept
    LANE_CHORE,      // outlives jobs_forget_all, and is never interrupted
} Lane;

typedef enum { JOB_QUEUED, JOB_RUNNING, JOB_DONE, JOB_FAILED, JOB_CANCELLED } JobState;

typedef struct Job Job;
typedef struct Jobs Jobs;

typedef struct {
    const char *title; // for the status line; nullptr for what the user need not see
    Lane lane;
    bool writes; // has an effect that the user would not want dropped unasked
    size_t request_size, result_size;
    bool (*run)(Job *job);     // on a worker; false if cancelled, or with `error` set
    void (*finish)(Job *job);  // optional: on the owner's thread, unless the job was forgotten
    void (*release)(Job *job); // optional: frees what the result points to
} JobKind;

struct Job {
    const JobKind *kind;
    JobState state;
    Runner runner;
    Error error;
    const void *request;
    void *result;       // starts zeroed; change it under job_lock if it is shown while running
    int64_t held_bytes; // what the result points to, for the cache's bound
};

// The calling thread becomes the owner. jobs_destroy cancels every job and waits for them.
Jobs *jobs_create(int32_t threads);
void jobs_destroy(Jobs *jobs);

// For jobs that start from now on. The device must outlive them.
void jobs_use_device(Jobs *jobs, struct Device *device);

// The job for a request, queued now if there is none. Requests are compared as bytes, so they must
// have no padding. A cancelled or failed job is tried again once a frame has gone by without it.
// The pointer holds until the next dispatch.
Job *jobs_want(Jobs *jobs, const JobKind *kind, const void *request);
Job *jobs_find(Jobs *jobs, const JobKind *kind, const void *request); // nullptr if there is none

// A job that is run once, for the sake of its `finish`, and is not kept.
Job *jobs_start(Jobs *jobs, const JobKind *kind, const void *request);

// Cancels a job and drops its result, without waiting.
void job_forget(Job *job);
void jobs_forget_kind(Jobs *jobs, const JobKind *kind);
void jobs_forget_all(Jobs *jobs);

// Cancels the jobs that the user can see at work. False if there was none.
bool jobs_interrupt(Jobs *jobs);

void jobs_collect(Jobs *jobs);
void jobs_dispatch(Jobs *jobs);

// The owner sleeps between these two, polling this descriptor, which is readable once a job ends.
int32_t jobs_sleep(Jobs *jobs);
void jobs_wake(Jobs *jobs);

typedef struct {
    const Job *foremost; // the one to show, once it has run long enough to notice; or nullptr
    int32_t active;      // queued or running
    bool winding_down;   // a forgotten job still runs, so what it uses must stay
    bool writing;
    double card_last_used; // as seconds_now counts; 0 if no job has used one
} JobsStatus;

JobsStatus jobs_status(const Jobs *jobs);

void job_lock(Job *job);
void job_unlock(Job *job);

bool job_is_active(const Job *job);
double job_seconds(const Job *job);
double job_share(const Job *job); // from 0 to 1; NaN while the total is unknown

double seconds_now(void);

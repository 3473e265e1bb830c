#include "model/job.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "model/support/memory.h"
#include "quant/basics.h"

constexpr int32_t CACHE_BYTES = 24 << 20;
constexpr int32_t CACHE_JOBS = 256;
constexpr int32_t LANE_THREADS = 3;
static const double NOTICEABLE_SECONDS = 0.15;

typedef struct Entry {
    Job job; // first, so that a job is its own entry
    Jobs *jobs;
    struct Entry *next;
    void *request;
    Progress progress;
    pthread_t thread;
    double started, ended;
    int64_t wanted; // the last frame that asked for it
    bool once, forgotten, returned, succeeded;
} Entry;

struct Jobs {
    pthread_mutex_t lock;
    int32_t alarm;
    Runner runner;
    Entry *entries; // oldest first
    int64_t frame;
    double card_last_used;
};

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

Jobs *jobs_create(int32_t threads) {
    Jobs *jobs = NEW(Jobs, 1);
    pthread_mutex_init(&jobs->lock, nullptr);
    pthread_mutex_lock(&jobs->lock);
    jobs->alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    jobs->runner.threads = threads;
    return jobs;
}

static void free_entry(Entry *entry) {
    if (entry->job.kind->release)
        entry->job.kind->release(&entry->job);
    free(entry->job.result);
    free(entry->request);
    free(entry);
}

void jobs_destroy(Jobs *jobs) {
    for (Entry *entry = jobs->entries; entry; entry = entry->next)
        entry->progress.cancelled = true;
    pthread_mutex_unlock(&jobs->lock);
    while (jobs->entries) {
        Entry *entry = jobs->entries;
        jobs->entries = entry->next;
        if (entry->job.state == JOB_RUNNING)
            pthread_join(entry->thread, nullptr);
        free_entry(entry);
    }
    close(jobs->alarm);
    pthread_mutex_destroy(&jobs->lock);
    free(jobs);
}

void jobs_use_device(Jobs *jobs, struct Device *device) {
    jobs->runner.device = device;
}

static void *work(void *argument) {
    Entry *entry = argument;
    // On Linux this lowers one thread and those it starts, so keys go first and the screen next.
    const int32_t politeness = entry->job.kind->lane == LANE_BACKGROUND ? 6 : 2;
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + politeness);
    const bool succeeded = entry->job.kind->run(&entry->job);
    job_lock(&entry->job);
    entry->succeeded = succeeded;
    entry->returned = true;
    entry->ended = seconds_now();
    job_unlock(&entry->job);
    eventfd_write(entry->jobs->alarm, 1);
    return nullptr;
}

static void launch(Entry *entry) {
    entry->job.runner.device = entry->jobs->runner.device;
    entry->started = entry->ended = seconds_now();
    entry->job.state = JOB_RUNNING;
    if (pthread_create(&entry->thread, nullptr, work, entry) != 0) {
        entry->job.state = JOB_FAILED;
        error_set(&entry->job.error, "cannot start a thread; try fewer --threads");
        if (entry->job.kind->finish)
            entry->job.kind->finish(&entry->job);
    }
}

static Entry *enqueue(Jobs *jobs, const JobKind *kind, const void *request) {
    Entry *entry = NEW(Entry, 1);
    entry->jobs = jobs;
    entry->request = memcpy(NEW(char, kind->request_size), request, kind->request_size);
    entry->job = (Job){.kind = kind,
                       .runner = {.threads = jobs->runner.threads, .progress = &entry->progress},
                       .request = entry->request,
                       .result = NEW(char, kind->result_size)};
    entry->wanted = jobs->frame;
    Entry **last = &jobs->entries;
    while (*last)
        last = &(*last)->next;
    return *last = entry;
}

Job *jobs_find(Jobs *jobs, const JobKind *kind, const void *request) {
    for (Entry *entry = jobs->entries; entry; entry = entry->next) {
        if (entry->job.kind == kind && !entry->forgotten &&
            memcmp(entry->request, request, kind->request_size) == 0) {
            entry->wanted = jobs->frame;
            return &entry->job;
        }
    }
    return nullptr;
}

Job *jobs_want(Jobs *jobs, const JobKind *kind, const void *request) {
    Job *job = jobs_find(jobs, kind, request);
    return job ? job : &enqueue(jobs, kind, request)->job;
}

Job *jobs_start(Jobs *jobs, const JobKind *kind, const void *request) {
    Entry *entry = enqueue(jobs, kind, request);
    entry->once = true;
    launch(entry);
    return &entry->job;
}

static void cancel(Entry *entry) {
    entry->progress.cancelled = true;
    if (entry->job.state == JOB_QUEUED)
        entry->job.state = JOB_CANCELLED;
}

void job_forget(Job *job) {
    Entry *entry = (Entry *)job;
    entry->forgotten = true;
    cancel(entry);
}

void jobs_forget_kind(Jobs *jobs, const JobKind *kind) {
    for (Entry *entry = jobs->entries; entry; entry = entry->next)
        if (entry->job.kind == kind)
            job_forget(&entry->job);
}

void jobs_forget_all(Jobs *jobs) {
    for (Entry *entry = jobs->entries; entry; entry = entry->next)
        if (entry->job.kind->lane != LANE_CHORE)
            job_forget(&entry->job);
}

static bool is_noticeable(const Entry *entry) {
    return entry->job.state == JOB_RUNNING && entry->job.kind->title &&
           !entry->progress.cancelled && job_seconds(&entry->job) >= NOTICEABLE_SECONDS;
}

bool jobs_interrupt(Jobs *jobs) {
    bool any = false;
    for (const Entry *entry = jobs->entries; entry; entry = entry->next) {
        const Lane lane = entry->job.kind->lane;
        any |= lane == LANE_SCREEN ? is_noticeable(entry)
                                   : lane == LANE_BACKGROUND && job_is_active(&entry->job) &&
                                         !entry->progress.cancelled;
    }
    for (Entry *entry = jobs->entries; any && entry; entry = entry->next)
        if (job_is_active(&entry->job) && entry->job.kind->lane != LANE_CHORE)
            cancel(entry);
    return any;
}

void jobs_collect(Jobs *jobs) {
    for (Entry *entry = jobs->entries; entry; entry = entry->next) {
        if (entry->job.state == JOB_RUNNING && entry->progress.used_gpu)
            jobs->card_last_used = seconds_now();
        if (entry->job.state != JOB_RUNNING || !entry->returned)
            continue;
        pthread_join(entry->thread, nullptr);
        entry->job.state = entry->succeeded            ? JOB_DONE
                           : entry->progress.cancelled ? JOB_CANCELLED
                                                       : JOB_FAILED;
        if (entry->job.kind->finish && !entry->forgotten)
            entry->job.kind->finish(&entry->job);
    }
}

static bool is_wanted(const Entry *entry) {
    return entry->wanted == entry->jobs->frame && !entry->forgotten;
}

// A lane runs one job at a time, but what is on screen does not wait behind what is not.
static bool may_launch(const Entry *queued) {
    int32_t running = 0;
    for (const Entry *entry = queued->jobs->entries; entry; entry = entry->next) {
        if (entry->job.state != JOB_RUNNING || entry->job.kind->lane != queued->job.kind->lane)
            continue;
        if (is_wanted(entry) || !is_wanted(queued))
            return false;
        running++;
    }
    return running < LANE_THREADS;
}

static void trim_cache(Jobs *jobs) {
    for (;;) {
        int64_t bytes = 0;
        int32_t count = 0;
        Entry *stalest = nullptr;
        for (Entry *entry = jobs->entries; entry; entry = entry->next) {
            const Job *job = &entry->job;
            if (job->state != JOB_DONE || job->kind->lane != LANE_SCREEN || entry->forgotten)
                continue;
            bytes += job->held_bytes + (int64_t)job->kind->result_size;
            count++;
            if (!is_wanted(entry) && (!stalest || entry->wanted < stalest->wanted))
                stalest = entry;
        }
        if (!stalest || (bytes <= CACHE_BYTES && count <= CACHE_JOBS))
            return;
        stalest->forgotten = true;
    }
}

static bool has_lapsed(const Entry *entry) {
    if (entry->once)
        return !job_is_active(&entry->job);
    if (is_wanted(entry) || entry->job.state == JOB_DONE)
        return false;
    return entry->job.kind->lane == LANE_SCREEN || !job_is_active(&entry->job);
}

void jobs_dispatch(Jobs *jobs) {
    trim_cache(jobs);
    for (Entry **link = &jobs->entries; *link;) {
        Entry *entry = *link;
        if (has_lapsed(entry))
            job_forget(&entry->job);
        if (entry->forgotten && entry->job.state != JOB_RUNNING) {
            *link = entry->next;
            free_entry(entry);
        } else {
            link = &entry->next;
        }
    }
    for (Entry *entry = jobs->entries; entry; entry = entry->next)
        if (entry->job.state == JOB_QUEUED && may_launch(entry))
            launch(entry);
    jobs->frame++;
}

int32_t jobs_sleep(Jobs *jobs) {
    pthread_mutex_unlock(&jobs->lock);
    return jobs->alarm;
}

void jobs_wake(Jobs *jobs) {
    eventfd_t rings = 0;
    eventfd_read(jobs->alarm, &rings);
    pthread_mutex_lock(&jobs->lock);
}

JobsStatus jobs_status(const Jobs *jobs) {
    JobsStatus status = {.card_last_used = jobs->card_last_used};
    const Entry *foremost = nullptr;
    for (const Entry *entry = jobs->entries; entry; entry = entry->next) {
        if (!job_is_active(&entry->job))
            continue;
        status.active++;
        status.winding_down |= entry->forgotten;
        status.writing |= entry->job.kind->writes && !entry->progress.cancelled;
        if (is_noticeable(entry) && (!foremost || entry->once || entry->wanted > foremost->wanted))
            foremost = entry;
    }
    status.foremost = foremost ? &foremost->job : nullptr;
    return status;
}

void job_lock(Job *job) {
    pthread_mutex_lock(&((Entry *)job)->jobs->lock);
}

void job_unlock(Job *job) {
    pthread_mutex_unlock(&((Entry *)job)->jobs->lock);
}

bool job_is_active(const Job *job) {
    return job->state == JOB_QUEUED || job->state == JOB_RUNNING;
}

double job_seconds(const Job *job) {
    const Entry *entry = (const Entry *)job;
    return (job->state == JOB_RUNNING ? seconds_now() : entry->ended) - entry->started;
}

double job_share(const Job *job) {
    const int64_t total = job->runner.progress->total;
    return total > 0 ? fmin(1, (double)job->runner.progress->done / (double)total) : NAN;
}

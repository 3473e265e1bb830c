#include "model/analysis/parallel.h"

#include <pthread.h>
#include <sched.h>

#include "model/support/memory.h"

typedef struct {
    pthread_t id;
    int32_t number;
    struct Crew *crew;
} Worker;

typedef struct Crew {
    const Runner *runner;
    const Tasks *tasks;
    Worker *workers;
    bool *finished; // by slot
    pthread_mutex_t lock;
    pthread_cond_t slot_freed;
    int64_t described, taken, committed;
    int32_t slots, hired;
    bool exhausted, committing;
} Crew;

int32_t default_thread_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

static void *work_until_done(void *argument);

// Threads start one for each task, so a small job starts few. One that cannot start is not missed.
static void hire_another(Crew *crew) {
    if (crew->hired == crew->runner->threads || crew->taken == crew->described)
        return;
    Worker *worker = &crew->workers[crew->hired];
    *worker = (Worker){.number = crew->hired, .crew = crew};
    if (pthread_create(&worker->id, nullptr, work_until_done, worker) == 0)
        crew->hired++;
}

// Describes tasks ahead while slots are free, and returns the slot of the next to work on, or -1.
static int32_t take_task(Crew *crew) {
    for (;;) {
        if (crew->runner->progress->cancelled)
            return -1;
        while (!crew->exhausted && crew->described < crew->taken + 2 &&
               crew->described < crew->committed + crew->slots) {
            crew->exhausted =
                !crew->tasks->next(crew->tasks->context, (int32_t)(crew->described % crew->slots));
            crew->described += !crew->exhausted;
        }
        if (crew->taken < crew->described)
            return (int32_t)(crew->taken++ % crew->slots);
        if (crew->exhausted)
            return -1;
        pthread_cond_wait(&crew->slot_freed, &crew->lock);
    }
}

// Whoever finishes the oldest task commits it, and all that waited for it.
static void commit_finished(Crew *crew) {
    if (crew->committing)
        return;
    crew->committing = true;
    for (int32_t slot; crew->finished[slot = (int32_t)(crew->committed % crew->slots)];) {
        // A task that was cancelled may have stopped halfway.
        if (crew->tasks->commit && !crew->runner->progress->cancelled) {
            pthread_mutex_unlock(&crew->lock);
            crew->tasks->commit(crew->tasks->context, slot);
            pthread_mutex_lock(&crew->lock);
        }
        crew->finished[slot] = false;
        crew->committed++;
        pthread_cond_broadcast(&crew->slot_freed);
    }
    crew->committing = false;
}

static void *work_until_done(void *argument) {
    const Worker *worker = argument;
    Crew *crew = worker->crew;
    pthread_mutex_lock(&crew->lock);
    for (int32_t slot; (slot = take_task(crew)) >= 0;) {
        hire_another(crew);
        pthread_mutex_unlock(&crew->lock);
        crew->tasks->work(crew->tasks->context, slot, worker->number);
        pthread_mutex_lock(&crew->lock);
        crew->finished[slot] = true;
        commit_finished(crew);
    }
    pthread_mutex_unlock(&crew->lock);
    return nullptr;
}

bool parallel_run(const Runner *runner, const Tasks *tasks) {
    Crew crew = {
        .runner = runner,
        .tasks = tasks,
        .workers = NEW(Worker, runner->threads),
        .finished = NEW(bool, runner->threads *SLOTS_PER_THREAD),
        // Tasks can be microseconds long, so spinning briefly beats sleeping.
        .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .slot_freed = PTHREAD_COND_INITIALIZER,
        .slots = runner->threads * SLOTS_PER_THREAD,
        .hired = 1,
    };
    crew.workers[0].crew = &crew;
    work_until_done(&crew.workers[0]);
    // No task is left to take, so no one hires any more.
    for (int32_t i = 1; i < crew.hired; i++)
        pthread_join(crew.workers[i].id, nullptr);
    free(crew.workers);
    free(crew.finished);
    return !runner->progress->cancelled;
}

typedef struct {
    void (*work)(void *context, int64_t index, int32_t thread);
    void *context;
    const Runner *runner;
    int64_t count, shares;
    _Atomic int64_t next;
} Loop;

static bool next_share(void *context, int32_t) {
    Loop *loop = context;
    return loop->shares++ < loop->runner->threads && loop->shares <= loop->count;
}

static void work_share(void *context, int32_t, int32_t thread) {
    Loop *loop = context;
    for (int64_t index; !loop->runner->progress->cancelled && (index = loop->next++) < loop->count;)
        loop->work(loop->context, index, thread);
}

bool parallel_for(const Runner *runner, int64_t count,
                  void (*work)(void *context, int64_t index, int32_t thread), void *context) {
    Loop loop = {.work = work, .context = context, .runner = runner, .count = count};
    return parallel_run(runner, &(Tasks){.next = next_share, .work = work_share, .context = &loop});
}

#include "tui/commands/output/meter.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "model/support/memory.h"
#include "tui/commands/output/console.h"
#include "tui/text.h"

constexpr int32_t BAR_CELLS = 24;
constexpr int32_t TICKS_PER_SECOND = 5;
constexpr int32_t NANOSECONDS = 1000000000;

struct Meter {
    const char *label;
    const Progress *progress;
    pthread_t thread;
    sem_t stop;
};

static void draw(const Meter *meter, double seconds) {
    const Progress *progress = meter->progress;
    const double share = (double)progress->done / (double)progress->total;
    if (!(share < 1)) {
        print_status("");
        return;
    }
    char bar[BAR_CELLS * sizeof "█"];
    char *end = bar;
    for (int32_t cell = 0; cell < BAR_CELLS; cell++)
        end = stpcpy(end, cell < (int32_t)(share * BAR_CELLS) ? "█" : "░");
    char *line = memory_printf("%s  %s %2d%%  %s/s  %s", meter->label, bar, (int32_t)(100 * share),
                               text_bytes((int64_t)((double)progress->bytes / seconds)).text,
                               progress->used_gpu ? "gpu" : "cpu");
    print_status(line);
    free(line);
}

static void *tick(void *context) {
    Meter *meter = context;
    struct timespec start;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (struct timespec now = start;; clock_gettime(CLOCK_MONOTONIC, &now)) {
        const int64_t later = now.tv_nsec + NANOSECONDS / TICKS_PER_SECOND;
        const struct timespec next = {now.tv_sec + later / NANOSECONDS, later % NANOSECONDS};
        if (sem_clockwait(&meter->stop, CLOCK_MONOTONIC, &next) == 0)
            return nullptr;
        draw(meter, (double)(next.tv_sec - start.tv_sec) +
                        (double)(next.tv_nsec - start.tv_nsec) / NANOSECONDS);
    }
}

Meter *meter_start(const char *label, const Runner *runner) {
    if (!isatty(STDERR_FILENO))
        return nullptr;
    Meter *meter = NEW(Meter, 1);
    *meter = (Meter){.label = label, .progress = runner->progress};
    sem_init(&meter->stop, 0, 0);
    if (pthread_create(&meter->thread, nullptr, tick, meter) == 0)
        return meter;
    free(meter);
    return nullptr;
}

void meter_stop(Meter *meter) {
    if (!meter)
        return;
    sem_post(&meter->stop);
    pthread_join(meter->thread, nullptr);
    sem_destroy(&meter->stop);
    print_status("");
    free(meter);
}

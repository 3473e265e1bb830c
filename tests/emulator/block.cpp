// Each wave runs as far as it can before the next starts, and so does each thread of a wave. A
// missing barrier therefore shows: some thread reads what another has not written yet.
#include "tests/emulator/block.h"

#include <algorithm>
#include <vector>

#include "tests/emulator/fibre.h"
#include "tests/emulator/platform.h"

namespace {

enum class Stop { Start, Exchange, Barrier, End };

struct Thread {
    Fibre fibre;
    Stop stop = Stop::Start;
    uint32_t exchanges = 0;
    char offered[2][EXCHANGE_LIMIT] = {}; // one may still be wanted while the next is written
};

struct Site {
    const char *file;
    int32_t line;
};

} // namespace

struct Processor::State {
    Settings settings;
    const std::function<void()> *kernel = nullptr;
    std::vector<Thread> threads;
    Fibre scheduler;
    int32_t block = 0, thread = 0;
    void *shared = nullptr;
    std::vector<Site> barriers; // as they were first met

    int32_t in_order(int32_t index, int32_t count) const {
        return settings.reverse ? count - 1 - index : index;
    }

    void stop_at(Stop stop) {
        threads[thread].stop = stop;
        fibre_switch(threads[thread].fibre, scheduler);
    }

    bool stopped_alike(int32_t first, int32_t count) const {
        return std::all_of(&threads[first], &threads[first] + count,
                           [&](const Thread &other) { return other.stop == threads[first].stop; });
    }

    bool run_wave(int32_t first);
    bool run_block();
};

namespace {

thread_local Processor::State *running;

// A fibre serves one processor all its life, though not always on the same thread.
void thread_main() {
    for (Processor::State *state = running;;) {
        (*state->kernel)();
        state->stop_at(Stop::End);
    }
}

} // namespace

// Up to a barrier or the end. Threads may end apart, but every one must come to each exchange.
bool Processor::State::run_wave(int32_t first) {
    do {
        for (int32_t i = 0; i < settings.wave; i++) {
            thread = first + in_order(i, settings.wave);
            fibre_switch(scheduler, threads[thread].fibre);
        }
        if (!stopped_alike(first, settings.wave))
            return false;
    } while (threads[first].stop == Stop::Exchange);
    return true;
}

bool Processor::State::run_block() {
    const auto count = static_cast<int32_t>(threads.size());
    const int32_t waves = count / settings.wave;
    do {
        for (int32_t i = 0; i < waves; i++)
            if (!run_wave(in_order(i, waves) * settings.wave))
                return false;
        if (!stopped_alike(0, count))
            return false;
    } while (threads[0].stop == Stop::Barrier);
    return true;
}

Processor::Processor(const Settings &settings) : state(std::make_unique<State>()) {
    state->settings = settings;
}

Processor::~Processor() {
    for (Thread &thread : state->threads)
        fibre_destroy(thread.fibre);
}

bool Processor::run(const std::function<void()> &kernel, int32_t blocks, int32_t threads,
                    size_t shared) {
    if (state->threads.empty()) {
        state->threads.resize(threads);
        for (Thread &thread : state->threads)
            fibre_create(thread.fibre, thread_main);
    }
    running = state.get();
    state->kernel = &kernel;
    std::vector<uint8_t> memory(shared);
    state->shared = memory.data();
    for (int32_t i = 0; i < blocks; i++) {
        std::fill(memory.begin(), memory.end(), 0x4b); // large, whether a count or a number
        state->block = state->in_order(i, blocks);
        if (!state->run_block())
            return false;
    }
    return true;
}

int32_t thread_index() {
    return running->thread;
}

int32_t block_index() {
    return running->block;
}

void *block_bytes() {
    return running->shared;
}

static bool is_dropped(Processor::State &state, Site site) {
    std::vector<Site> &met = state.barriers;
    const auto index =
        std::find_if(met.begin(), met.end(),
                     [&](Site other) {
                         return other.line == site.line && strcmp(other.file, site.file) == 0;
                     }) -
        met.begin();
    if (index == met.end() - met.begin())
        met.push_back(site);
    return index + 1 == state.settings.drop_barrier;
}

void block_barrier(const char *file, int32_t line) {
    if (!running->settings.drop_barrier || !is_dropped(*running, {file, line}))
        running->stop_at(Stop::Barrier);
}

// As on a card, `thread` counts modulo the size of the wave.
void exchange_bytes(void *value, size_t size, int32_t thread) {
    Processor::State &state = *running;
    const int32_t wave = state.settings.wave;
    Thread &mine = state.threads[state.thread];
    const Thread &other = state.threads[state.thread / wave * wave + thread % wave];
    const uint32_t turn = mine.exchanges++ % 2;
    memcpy(mine.offered[turn], value, size);
    state.stop_at(Stop::Exchange);
    memcpy(value, other.offered[turn], size);
}

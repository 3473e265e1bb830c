// A stream puts its work off until something waits for it. So a host that reuses a stage too soon,
// or reads a result too soon, gets a wrong answer here every time.
#include "tests/emulator/platform.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <new>

#include "tests/emulator/block.h"

struct EmulatedStream {
    explicit EmulatedStream(const Settings &settings) : processor(settings) {
    }

    Processor processor;
    std::deque<std::function<cudaError_t()>> pending;
    size_t finished = 0;
    cudaError_t failure = cudaSuccess;
};

struct EmulatedEvent {
    cudaStream_t stream;
    size_t after; // this much of the stream's work
};

namespace {

constexpr size_t TOTAL_BYTES = size_t{4096} << 20;
constexpr size_t RUNTIME_BYTES = size_t{4} << 20; // from the first stream until the card is left
constexpr size_t SHARED_LIMIT = size_t{64} << 10;
constexpr std::align_val_t ALIGNMENT{256};

struct Allocation {
    size_t size;
    bool on_card;
};

std::mutex card_lock; // over these
Settings settings;
std::map<const char *, Allocation> allocations;
size_t card_bytes, runtime_bytes;
int32_t launch_count, allocation_count;

Settings read_settings() {
    Settings read;
    const std::pair<const char *, int32_t *> names[] = {{"wave", &read.wave},
                                                        {"reverse", &read.reverse},
                                                        {"driver", &read.driver},
                                                        {"free", &read.free},
                                                        {"fail-launch", &read.fail_launch},
                                                        {"fail-allocation", &read.fail_allocation},
                                                        {"drop-barrier", &read.drop_barrier}};
    const char *text = getenv("QUANTSCOPE_EMULATE");
    for (const auto &[name, value] : names)
        if (const char *found = text ? strstr(text, name) : nullptr;
            found && found[strlen(name)] == '=')
            *value = static_cast<int32_t>(strtol(found + strlen(name) + 1, nullptr, 10));
    read.wave = read.wave == 64 ? 64 : 32;
    return read;
}

size_t free_bytes() {
    const size_t left = static_cast<size_t>(settings.free) << 20;
    return left - std::min(left, card_bytes + runtime_bytes);
}

cudaError_t allocate(void **bytes, size_t size, bool on_card) {
    const std::lock_guard<std::mutex> guard(card_lock);
    if (on_card && (++allocation_count == settings.fail_allocation || size > free_bytes()))
        return cudaErrorMemoryAllocation;
    *bytes = operator new(size, ALIGNMENT, std::nothrow);
    if (!*bytes)
        return cudaErrorMemoryAllocation;
    allocations[static_cast<const char *>(*bytes)] = {size, on_card};
    if (on_card) {
        memset(*bytes, 0x4b, size);
        card_bytes += size;
    }
    return cudaSuccess;
}

bool lies_in(const void *bytes, size_t size, bool on_card) {
    const std::lock_guard<std::mutex> guard(card_lock);
    const auto *first = static_cast<const char *>(bytes);
    auto found = allocations.upper_bound(first);
    if (found == allocations.begin())
        return false;
    --found;
    return found->second.on_card == on_card && first + size <= found->first + found->second.size;
}

bool launch_fails() {
    const std::lock_guard<std::mutex> guard(card_lock);
    return settings.fail_launch && ++launch_count >= settings.fail_launch;
}

cudaError_t run_until(cudaStream_t stream, size_t finished) {
    for (; stream->finished < finished; stream->finished++) {
        if (stream->failure == cudaSuccess)
            stream->failure = stream->pending.front()();
        stream->pending.pop_front();
    }
    return stream->failure;
}

} // namespace

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaErrorLaunchFailure: return "injected launch failure";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorDiverged: return "threads diverged around a barrier or an exchange";
    default: return "no detail";
    }
}

// The host asks this first whenever it opens a card, so a test may change the settings in between.
cudaError_t cudaGetDeviceCount(int32_t *count) {
    const std::lock_guard<std::mutex> guard(card_lock);
    settings = read_settings();
    launch_count = allocation_count = 0;
    if (settings.driver < 2)
        return settings.driver ? cudaErrorInsufficientDriver : cudaErrorNoDriver;
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int32_t) {
    const std::lock_guard<std::mutex> guard(card_lock);
    snprintf(properties->name, sizeof properties->name, "wave %d", settings.wave);
    properties->totalGlobalMem = TOTAL_BYTES;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int32_t card) {
    return card == 0 ? cudaSuccess : cudaErrorInvalidValue;
}

// On a real card this would pull the memory from under whoever still has some.
cudaError_t cudaDeviceReset() {
    const std::lock_guard<std::mutex> guard(card_lock);
    if (!allocations.empty())
        abort();
    runtime_bytes = 0;
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *, int32_t, int32_t value) {
    return static_cast<size_t>(value) <= SHARED_LIMIT ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    const std::lock_guard<std::mutex> guard(card_lock);
    *free = free_bytes();
    *total = TOTAL_BYTES;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **bytes, size_t size) {
    return allocate(bytes, size, true);
}

cudaError_t cudaHostAlloc(void **bytes, size_t size, uint32_t) {
    return allocate(bytes, size, false);
}

cudaError_t cudaFree(void *bytes) {
    const std::lock_guard<std::mutex> guard(card_lock);
    const Allocation allocation = allocations.extract(static_cast<const char *>(bytes)).mapped();
    card_bytes -= allocation.on_card ? allocation.size : 0;
    operator delete(bytes, ALIGNMENT);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *bytes) {
    return cudaFree(bytes);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, uint32_t) {
    const std::lock_guard<std::mutex> guard(card_lock);
    runtime_bytes = RUNTIME_BYTES;
    *stream = new EmulatedStream(settings);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return run_until(stream, stream->finished + stream->pending.size());
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, uint32_t) {
    *event = new EmulatedEvent{};
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    *event = {stream, stream->finished + stream->pending.size()};
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return event->stream ? run_until(event->stream, event->after) : cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    const bool upward = kind == cudaMemcpyHostToDevice;
    if (!lies_in(to, size, upward) || !lies_in(from, size, !upward))
        return cudaErrorInvalidValue;
    stream->pending.emplace_back([=] {
        memcpy(to, from, size);
        return cudaSuccess;
    });
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *bytes, int32_t value, size_t size, cudaStream_t stream) {
    if (!lies_in(bytes, size, true))
        return cudaErrorInvalidValue;
    stream->pending.emplace_back([=] {
        memset(bytes, value, size);
        return cudaSuccess;
    });
    return cudaSuccess;
}

cudaError_t enqueue_kernel(const std::function<void()> &kernel, int32_t blocks, int32_t threads,
                           size_t shared, cudaStream_t stream) {
    if (blocks < 1 || shared > SHARED_LIMIT)
        return cudaErrorInvalidValue;
    stream->pending.emplace_back([=] {
        if (launch_fails())
            return cudaErrorLaunchFailure;
        return stream->processor.run(kernel, blocks, threads, shared) ? cudaSuccess
                                                                      : cudaErrorDiverged;
    });
    return cudaSuccess;
}

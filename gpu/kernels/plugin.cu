// The plug-in: the kernels, and gpu/backend.h over the vendor's runtime.
#include "gpu/kernels/platform.cuh"

#include <new>

#include "gpu/backend.h"
#include "gpu/kernels/expand.cuh"
#include "gpu/kernels/stats.cuh"
#include "gpu/kernels/trellis.cuh"
#include "gpu/kernels/trial.cuh"

struct Stream {
    int32_t card;
    cudaError_t failure;
    cudaStream_t handle;
    cudaEvent_t marks[MARK_COUNT];
};

// Makes a call unless the stream has failed.
#define ATTEMPT(stream, call)                                                                      \
    ((stream)->failure = (stream)->failure == cudaSuccess ? (call) : (stream)->failure)

static Trouble trouble_of(cudaError_t error) {
    if (driver_is_absent(error))
        return TROUBLE_NO_DRIVER;
    if (kernels_are_absent(error))
        return TROUBLE_NO_KERNELS;
    switch (error) {
    case cudaSuccess: return TROUBLE_NONE;
    case cudaErrorInsufficientDriver: return TROUBLE_OLD_DRIVER;
    case cudaErrorNoDevice: return TROUBLE_NO_CARD;
    case cudaErrorMemoryAllocation: return TROUBLE_FULL;
    default: return TROUBLE_OTHER;
    }
}

static Outcome outcome_of(cudaError_t error) {
    return {trouble_of(error), cudaGetErrorString(error)};
}

static Outcome count_cards(int32_t *count) {
#if defined(__HIP__) && HIP_VERSION_MAJOR < 6
    // Its first call aborts the process if any card lacks kernels, even one built into the CPU.
    if (amd_driver_is_present())
        return {TROUBLE_OLD_ROCM, nullptr};
#endif
    return outcome_of(cudaGetDeviceCount(count));
}

// Allowing the trellis kernel its memory also shows whether there are kernels for the card.
static Outcome enter_card(int32_t card, CardFacts *facts) {
    Stream probe = {};
    cudaDeviceProp properties = {};
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    ATTEMPT(&probe, cudaGetDeviceProperties(&properties, card));
    ATTEMPT(&probe, cudaSetDevice(card));
    ATTEMPT(&probe, cudaFuncSetAttribute(reinterpret_cast<const void *>(trellis_kernel),
                                         cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         sizeof(TrellisMemory)));
    ATTEMPT(&probe, trim_runtime());
    ATTEMPT(&probe, cudaMemGetInfo(&free_bytes, &total_bytes));
    *facts = {
        {}, static_cast<int64_t>(free_bytes), static_cast<int64_t>(properties.totalGlobalMem)};
    memcpy(facts->name, properties.name, sizeof facts->name - 1);
    return outcome_of(probe.failure);
}

// This ends only our own process's use of the card.
static void leave_card(int32_t card) {
    if (cudaSetDevice(card) == cudaSuccess)
        (void)cudaDeviceReset();
}

static void stream_adopt(Stream *stream) {
    ATTEMPT(stream, cudaSetDevice(stream->card));
}

static Stream *stream_create(int32_t card) {
    Stream *stream = new (std::nothrow) Stream{card, cudaSuccess, {}, {}};
    if (!stream)
        return nullptr;
    stream_adopt(stream);
    ATTEMPT(stream, cudaStreamCreateWithFlags(&stream->handle, cudaStreamNonBlocking));
    for (cudaEvent_t &event : stream->marks)
        ATTEMPT(stream, cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return stream;
}

// Nothing can be done about a failure while cleaning up.
static void stream_destroy(Stream *stream) {
    if (stream->handle) {
        (void)cudaStreamSynchronize(stream->handle);
        (void)cudaStreamDestroy(stream->handle);
    }
    for (cudaEvent_t event : stream->marks)
        if (event)
            (void)cudaEventDestroy(event);
    delete stream;
}

static uint8_t *allocate(Stream *stream, MemoryKind kind, int64_t size) {
    void *bytes = nullptr;
    ATTEMPT(stream, kind == MEMORY_CARD ? cudaMalloc(&bytes, size)
                                        : cudaHostAlloc(&bytes, size, cudaHostAllocDefault));
    return stream->failure == cudaSuccess ? static_cast<uint8_t *>(bytes) : nullptr;
}

static void release(MemoryKind kind, uint8_t *bytes) {
    if (bytes)
        (void)(kind == MEMORY_CARD ? cudaFree(bytes) : cudaFreeHost(bytes));
}

static void upload(Stream *stream, uint8_t *to, const uint8_t *pinned, int64_t size) {
    ATTEMPT(stream, cudaMemcpyAsync(to, pinned, size, cudaMemcpyHostToDevice, stream->handle));
}

static void download(Stream *stream, uint8_t *pinned, const uint8_t *from, int64_t size) {
    ATTEMPT(stream, cudaMemcpyAsync(pinned, from, size, cudaMemcpyDeviceToHost, stream->handle));
}

static void clear(Stream *stream, uint8_t *bytes, int64_t size) {
    ATTEMPT(stream, cudaMemsetAsync(bytes, 0, size, stream->handle));
}

template <typename Memory, typename Parameter, typename Job>
static void start(Stream *stream, void (*kernel)(Parameter), int32_t blocks, const Job *job) {
    ATTEMPT(stream,
            kernel_launch(kernel, blocks, BLOCK_THREADS, sizeof(Memory), stream->handle, job));
}

static void launch(Stream *stream, const Launch *order) {
    const int32_t blocks = order->blocks;
    const Measuring *job = order->measuring;
    switch (order->kernel) {
    case KERNEL_EXPAND: return start<StripMemory>(stream, expand_kernel, blocks, order->expanding);
    case KERNEL_EXPAND_TRELLIS:
        return start<TrellisMemory>(stream, trellis_kernel, blocks, order->expanding);
    case KERNEL_RANGE: return start<RangeMemory>(stream, range_kernel, blocks, job);
    case KERNEL_STATS: return start<StatsMemory>(stream, stats_kernel, blocks, job);
    case KERNEL_COMPARE: return start<RowsMemory>(stream, compare_kernel, blocks, job);
    case KERNEL_TILE_AMAX: return start<TileAmaxMemory>(stream, tile_amax_kernel, blocks, job);
    case KERNEL_TRIAL:
        return start<RowsMemory>(
            stream, job->reference.form == FORM_NONE ? trial_kernel<false> : trial_kernel<true>,
            blocks, job);
    case KERNEL_FOLD: return start<FoldMemory>(stream, fold_kernel, blocks, job);
    }
}

static void mark(Stream *stream, int32_t index) {
    ATTEMPT(stream, cudaEventRecord(stream->marks[index], stream->handle));
}

static Outcome wait_for_mark(Stream *stream, int32_t index) {
    return outcome_of(ATTEMPT(stream, cudaEventSynchronize(stream->marks[index])));
}

extern "C" __attribute__((visibility("default"))) const Backend *quantscope_backend() {
    static const Backend backend = {BACKEND_ABI,   count_cards,    enter_card,   leave_card,
                                    stream_create, stream_destroy, stream_adopt, allocate,
                                    release,       upload,         download,     clear,
                                    launch,        mark,           wait_for_mark};
    return &backend;
}

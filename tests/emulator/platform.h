// The part of CUDA that the plug-in uses, on the CPU. See gpu/kernels/platform.cuh.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>

#define EMULATED
#define DEVICE static inline
#define KERNEL(resident) static void
#define JOB(Type) const Type &
#define UNROLLED
#define ROLLED

constexpr int32_t EXCHANGE_LIMIT = 128;

int32_t thread_index();
int32_t block_index();
void block_barrier(const char *file = __builtin_FILE(), int32_t line = __builtin_LINE());
void *block_bytes();
void exchange_bytes(void *value, size_t size, int32_t thread);

template <typename Memory> Memory &block_memory() {
    return *static_cast<Memory *>(block_bytes());
}

template <typename Value> Value value_of_thread(Value value, int32_t thread) {
    static_assert(sizeof value <= EXCHANGE_LIMIT);
    exchange_bytes(&value, sizeof value, thread);
    return value;
}

// Only one thread of a kernel runs at a time, so a missing atomic goes unnoticed.
inline void atomicAdd(uint32_t *total, uint32_t amount) {
    *total += amount;
}

inline void atomicMax(uint32_t *largest, uint32_t value) {
    *largest = value > *largest ? value : *largest;
}

#define __popc __builtin_popcount

enum cudaError_t {
    cudaSuccess,
    cudaErrorNoDriver,
    cudaErrorInsufficientDriver,
    cudaErrorNoDevice,
    cudaErrorMemoryAllocation,
    cudaErrorLaunchFailure,
    cudaErrorInvalidValue,
    cudaErrorDiverged,
};

enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };

enum {
    cudaEventDisableTiming,
    cudaFuncAttributeMaxDynamicSharedMemorySize,
    cudaHostAllocDefault,
    cudaStreamNonBlocking,
};

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem;
};

using cudaStream_t = struct EmulatedStream *;
using cudaEvent_t = struct EmulatedEvent *;

const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetDeviceCount(int32_t *count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int32_t card);
cudaError_t cudaSetDevice(int32_t card);
cudaError_t cudaDeviceReset();
cudaError_t cudaFuncSetAttribute(const void *kernel, int32_t attribute, int32_t value);
cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes);
cudaError_t cudaMalloc(void **bytes, size_t size);
cudaError_t cudaHostAlloc(void **bytes, size_t size, uint32_t flags);
cudaError_t cudaFree(void *bytes);
cudaError_t cudaFreeHost(void *bytes);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, uint32_t flags);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, uint32_t flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemsetAsync(void *bytes, int32_t value, size_t size, cudaStream_t stream);

cudaError_t enqueue_kernel(const std::function<void()> &kernel, int32_t blocks, int32_t threads,
                           size_t shared, cudaStream_t stream);

template <typename Job>
cudaError_t kernel_launch(void (*kernel)(const Job &), int32_t blocks, int32_t threads,
                          size_t shared, cudaStream_t stream, const Job *job) {
    return enqueue_kernel([kernel, copy = *job] { kernel(copy); }, blocks, threads, shared, stream);
}

inline cudaError_t trim_runtime() {
    return cudaSuccess;
}

inline bool driver_is_absent(cudaError_t error) {
    return error == cudaErrorNoDriver;
}

inline bool kernels_are_absent(cudaError_t) {
    return false;
}

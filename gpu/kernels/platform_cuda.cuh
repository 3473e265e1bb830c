#pragma once

#include <cuda_runtime.h>

#ifdef __CUDA_ARCH__
#define __builtin_ctzll(word) (__ffsll(static_cast<long long>(word)) - 1)
#endif

#define JOB(Type) const __grid_constant__ Type

__device__ __forceinline__ int32_t thread_index() {
    return static_cast<int32_t>(threadIdx.x);
}

__device__ __forceinline__ int32_t block_index() {
    return static_cast<int32_t>(blockIdx.x);
}

__device__ __forceinline__ void block_barrier() {
    __syncthreads();
}

__device__ __forceinline__ uint32_t word_of_thread(uint32_t word, int32_t thread) {
    return __shfl_sync(~0U, word, thread);
}

// The driver sets aside 1 KiB of stack for every thread that the card can hold, a quarter of a GiB
// in all. It raises a lower limit by itself if a kernel needs more.
static inline cudaError_t trim_runtime() {
    return cudaDeviceSetLimit(cudaLimitStackSize, 256);
}

// Without a driver the runtime says that the driver is too old.
static inline bool driver_is_absent(cudaError_t error) {
    int version = 0;
    return error == cudaErrorStubLibrary ||
           (error == cudaErrorInsufficientDriver && cudaDriverGetVersion(&version) == cudaSuccess &&
            version == 0);
}

static inline bool kernels_are_absent(cudaError_t error) {
    return error == cudaErrorNoKernelImageForDevice || error == cudaErrorUnsupportedPtxVersion;
}

// What differs between CUDA, HIP and the emulated device. The rest is written once, over this and
// over CUDA's names for the runtime.
//
// Threads exchange values only inside aligned groups of WAVE_LEAST, so results do not depend on
// whether a wave has 32 threads or 64. Every thread of a wave must take part in each exchange.
#pragma once

#include <stdint.h>

constexpr int32_t WAVE_LEAST = 32;

#if defined(__CUDACC__)
#include "gpu/kernels/platform_cuda.cuh"
#elif defined(__HIP__)
#include "gpu/kernels/platform_hip.cuh"
#else
#include "tests/emulator/platform.h"
#endif

#ifndef EMULATED
#define DEVICE __device__ __forceinline__
// `resident` is the least number of blocks that a multiprocessor should have registers for.
#define KERNEL(resident) static __global__ void __launch_bounds__(BLOCK_THREADS, resident)
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

// The memory that a block's threads share, which starts undefined. Its size comes with the launch.
template <typename Memory> DEVICE Memory &block_memory() {
    extern __shared__ __attribute__((aligned(16))) uint8_t shared_bytes[];
    return *reinterpret_cast<Memory *>(shared_bytes);
}

template <typename Value> DEVICE Value value_of_thread(Value value, int32_t thread) {
    uint32_t words[sizeof(Value) / 4];
    __builtin_memcpy(words, &value, sizeof value);
    UNROLLED for (uint32_t &word : words) word = word_of_thread(word, thread);
    __builtin_memcpy(&value, words, sizeof value);
    return value;
}

template <typename Job>
cudaError_t kernel_launch(void (*kernel)(Job), int32_t blocks, int32_t threads, size_t shared,
                          cudaStream_t stream, const Job *job) {
    void *arguments[] = {const_cast<Job *>(job)};
    return cudaLaunchKernel(reinterpret_cast<const void *>(kernel), dim3(blocks), dim3(threads),
                            arguments, shared, stream);
}
#endif

// Uses the compiler's built-ins, so that it needs no device library and suits any ROCm's headers.
#pragma once

// Debian's HIP 5.2 wants this macro, which clang has dropped. No kernel depends on its value.
#ifndef __AMDGCN_WAVEFRONT_SIZE
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif

#include <hip/hip_runtime.h>
#include <math.h>
#include <unistd.h>

#define fabs __builtin_fabs
#define fabsf __builtin_fabsf
#define fmaxf __builtin_fmaxf
#define fminf __builtin_fminf
#define sqrt __builtin_sqrt

#define JOB(Type) const Type

#define cudaDeviceProp hipDeviceProp_t
#define cudaDeviceReset hipDeviceReset
#define cudaError_t hipError_t
#define cudaErrorInsufficientDriver hipErrorInsufficientDriver
#define cudaErrorMemoryAllocation hipErrorOutOfMemory
#define cudaErrorNoDevice hipErrorNoDevice
#define cudaEvent_t hipEvent_t
#define cudaEventCreateWithFlags hipEventCreateWithFlags
#define cudaEventDestroy hipEventDestroy
#define cudaEventDisableTiming hipEventDisableTiming
#define cudaEventRecord hipEventRecord
#define cudaEventSynchronize hipEventSynchronize
#define cudaFree hipFree
#define cudaFreeHost hipHostFree
#define cudaFuncAttributeMaxDynamicSharedMemorySize hipFuncAttributeMaxDynamicSharedMemorySize
#define cudaFuncSetAttribute hipFuncSetAttribute
#define cudaGetDeviceCount hipGetDeviceCount
#define cudaGetDeviceProperties hipGetDeviceProperties
#define cudaGetErrorString hipGetErrorString
#define cudaHostAlloc hipHostMalloc
#define cudaHostAllocDefault hipHostMallocDefault
#define cudaLaunchKernel hipLaunchKernel
#define cudaMalloc hipMalloc
#define cudaMemcpyAsync hipMemcpyAsync
#define cudaMemcpyDeviceToHost hipMemcpyDeviceToHost
#define cudaMemcpyHostToDevice hipMemcpyHostToDevice
#define cudaMemGetInfo hipMemGetInfo
#define cudaMemsetAsync hipMemsetAsync
#define cudaSetDevice hipSetDevice
#define cudaStream_t hipStream_t
#define cudaStreamCreateWithFlags hipStreamCreateWithFlags
#define cudaStreamDestroy hipStreamDestroy
#define cudaStreamNonBlocking hipStreamNonBlocking
#define cudaStreamSynchronize hipStreamSynchronize
#define cudaSuccess hipSuccess

__device__ __forceinline__ int32_t thread_index() {
    return static_cast<int32_t>(__builtin_amdgcn_workitem_id_x());
}

__device__ __forceinline__ int32_t block_index() {
    return static_cast<int32_t>(__builtin_amdgcn_workgroup_id_x());
}

__device__ __forceinline__ void block_barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// The instruction takes a byte address, modulo the size of the wave.
__device__ __forceinline__ uint32_t word_of_thread(uint32_t word, int32_t thread) {
    return static_cast<uint32_t>(__builtin_amdgcn_ds_bpermute(4 * thread, static_cast<int>(word)));
}

static inline hipError_t trim_runtime() {
    return hipSuccess;
}

static inline bool amd_driver_is_present() {
    return access("/dev/kfd", F_OK) == 0;
}

// Without a driver the runtime says that there is no card.
static inline bool driver_is_absent(hipError_t error) {
    return error == hipErrorNoDevice && !amd_driver_is_present();
}

static inline bool kernels_are_absent(hipError_t error) {
    return error == hipErrorNoBinaryForGpu || error == hipErrorInvalidDeviceFunction ||
           error == hipErrorSharedObjectInitFailed;
}

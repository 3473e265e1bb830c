#include "quant/kernels.h"

#include <stdlib.h>

extern const Kernels kernels_portable;
#ifdef __x86_64__
extern const Kernels kernels_avx2, kernels_avx512;
#endif

static const Kernels *const tables[] = {
#ifdef __x86_64__
    &kernels_avx512,
    &kernels_avx2,
#endif
    &kernels_portable,
    &reference_kernels,
};

static int32_t unsupported_count(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return 2;
    if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl"))
        return 1;
#endif
    return 0;
}

int32_t kernels_count(void) {
    return COUNT_OF(tables) - unsupported_count();
}

const Kernels *kernels_at(int32_t index) {
    return tables[min_i64((int64_t)unsupported_count() + index, COUNT_OF(tables) - 1)];
}

const Kernels *kernels_best(void) {
    const char *wanted = getenv("QUANTSCOPE_KERNELS");
    for (int32_t i = 0; wanted && i < kernels_count(); i++)
        if (strcmp(kernels_at(i)->name, wanted) == 0)
            return kernels_at(i);
    return kernels_at(0);
}

// ggml_peer LIBRARY WORK ID THREADS ROWS BLOCKS BF16: prints the seconds that ggml takes for a
// matrix in memory, which is the last ROWS x 4096 values of each of the two files. ggml has no sums
// or histogram, so it is lent our kernels for them. The work `own-decode` is ours, to set beside
// it.
#include <dlfcn.h>

#include "model/analysis/parallel.h"
#include "quant/kernels.h"
#include "quant/super_block.h"
#include "tests/bench/tools/tool.h"

constexpr int32_t COLS = 4096;
constexpr int32_t TASK_VALUES = 64 * COLS;
constexpr int32_t ROUNDS = 3;

typedef enum { OWN_DECODE, DECODE, STATS, COMPARE, TRIAL } Work;

typedef struct {
    size_t (*quantise)(int id, const float *from, void *to, int64_t start, int64_t rows,
                       int64_t cols, const float *importance);
    void (*decode)(const void *from, float *to, int64_t count);
    void (*widen)(const void *from, float *to, int64_t count);
    const SuperBlockType *type;
    const Kernels *kernels;
    Work work;
    Slab slab;
    const uint8_t *bf16;
    uint32_t *keys; // for each thread
} Peer;

static void *symbol(void *library, const char *name) {
    void *address = dlsym(library, name);
    if (!address)
        errx(2, "%s", dlerror());
    return address;
}

static int64_t bytes_of(const Peer *peer, int64_t values) {
    return values / peer->type->length * peer->type->bytes;
}

static void add_run(const Peer *peer, int64_t at, Moments *moments, uint32_t *keys) {
    alignas(64) float values[RUN_VALUES + RUN_SLACK];
    alignas(64) float source[RUN_VALUES + RUN_SLACK];
    alignas(64) uint8_t encoded[2 * RUN_VALUES];
    if (peer->work == OWN_DECODE) {
        const Rect run = {at / COLS, at % COLS, 1, RUN_VALUES};
        peer->kernels->decode_super_block(&peer->slab, run, values, RUN_VALUES);
        return;
    }
    const bool compares = peer->work == COMPARE || peer->work == TRIAL;
    if (compares)
        peer->widen(peer->bf16 + 2 * at, source, RUN_VALUES);
    if (peer->work == TRIAL)
        peer->quantise((int)peer->type->id, source, encoded, 0, 1, RUN_VALUES, nullptr);
    peer->decode(peer->work == TRIAL ? encoded : peer->slab.bytes + bytes_of(peer, at), values,
                 RUN_VALUES);
    if (compares)
        peer->kernels->compare(values, source, RUN_VALUES);
    if (peer->work == STATS) {
        peer->kernels->moments(values, RUN_VALUES, moments);
        peer->kernels->count_keys(values, RUN_VALUES, keys);
    }
}

static void run_task(void *context, int64_t task, int32_t thread) {
    const Peer *peer = context;
    Moments moments = {};
    for (int64_t at = task * TASK_VALUES; at < (task + 1) * TASK_VALUES; at += RUN_VALUES)
        add_run(peer, at, &moments, peer->keys + (int64_t)thread * HISTOGRAM_KEYS);
}

static Work work_named(const char *name) {
    static const char *const names[] = {"own-decode", "decode", "stats", "compare", "trial"};
    for (int32_t work = 0; work < COUNT_OF(names); work++)
        if (strcmp(name, names[work]) == 0)
            return (Work)work;
    errx(2, "there is no work called %s", name);
}

static uint8_t *last_bytes(const char *path, int64_t count) {
    int64_t size;
    const int file = open_or_exit(path, &size);
    uint8_t *bytes = memory_aligned((size_t)count + SLAB_SLACK);
    read_or_exit(file, bytes, count, size - count);
    close(file);
    return bytes;
}

static void load_ggml(Peer *peer, const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        errx(2, "%s", dlerror());
    const char *(*type_name)(int id) = symbol(library, "ggml_type_name");
    char *decoder = memory_printf("dequantize_row_%s", type_name((int)peer->type->id));
    peer->decode = symbol(library, decoder);
    peer->quantise = symbol(library, "ggml_quantize_chunk");
    peer->widen = symbol(library, "ggml_bf16_to_fp32_row");
    free(decoder);
}

int main(int argc, char **argv) {
    if (argc != 8)
        errx(2, "usage: ggml_peer LIBRARY WORK ID THREADS ROWS BLOCKS BF16");
    Progress progress = {};
    const Runner runner = {.threads = (int32_t)strtol(argv[4], nullptr, 10), .progress = &progress};
    const int64_t rows = strtol(argv[5], nullptr, 10);
    Peer peer = {.work = work_named(argv[2]),
                 .type = super_block_type(strtol(argv[3], nullptr, 10)),
                 .kernels = kernels_best(),
                 .bf16 = last_bytes(argv[7], 2 * rows * COLS),
                 .keys = NEW(uint32_t, (int64_t)runner.threads *HISTOGRAM_KEYS)};
    load_ggml(&peer, argv[1]);
    const Scheme scheme = super_block_scheme(peer.type, rows, COLS);
    slab_plan(&peer.slab, &scheme, (Rect){0, 0, rows, COLS});
    peer.slab.bytes = last_bytes(argv[6], bytes_of(&peer, rows * COLS));
    double best = INFINITY;
    for (int32_t round = 0; round < ROUNDS; round++) {
        const double start = seconds_now();
        parallel_for(&runner, rows * COLS / TASK_VALUES, run_task, &peer);
        best = fmin(best, seconds_now() - start);
    }
    printf("%.9f\n", best);
    return 0;
}

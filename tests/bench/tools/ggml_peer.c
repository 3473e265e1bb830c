// ggml_peer LIBRARY stats|compare|trial ID THREADS ROWS BLOCKS BF16: prints the seconds that ggml
// takes for a matrix in memory, which is the last ROWS x 4096 values of each of the two files.
// ggml has no such sums, so it is lent our fastest.
#include <dlfcn.h>

#include "model/analysis/parallel.h"
#include "quant/kernels.h"
#include "quant/super_block.h"
#include "tests/bench/tools/tool.h"

enum { COLS = 4096, ROWS_PER_TASK = 64, ROUNDS = 3 };

typedef struct {
    size_t (*quantise)(int id, const float *from, void *to, int64_t start, int64_t rows,
                       int64_t cols, const float *importance);
    void (*decode)(const void *from, float *to, int64_t count);
    void (*widen)(const void *from, float *to, int64_t count);
    const SuperBlockType *type;
    bool compares, quantises;
    const uint8_t *blocks, *bf16;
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

static void run_task(void *context, int64_t task, int32_t thread) {
    (void)thread;
    const Peer *peer = context;
    const Kernels *kernels = kernels_best();
    _Alignas(64) float values[RUN_VALUES + RUN_SLACK];
    _Alignas(64) float source[RUN_VALUES + RUN_SLACK];
    _Alignas(64) uint8_t encoded[2 * RUN_VALUES];
    Moments moments = {0};
    const int64_t first = task * ROWS_PER_TASK * COLS;
    for (int64_t at = first; at < first + ROWS_PER_TASK * COLS; at += RUN_VALUES) {
        if (peer->compares)
            peer->widen(peer->bf16 + 2 * at, source, RUN_VALUES);
        if (peer->quantises)
            peer->quantise((int)peer->type->id, source, encoded, 0, 1, RUN_VALUES, NULL);
        peer->decode(peer->quantises ? encoded : peer->blocks + bytes_of(peer, at), values,
                     RUN_VALUES);
        if (peer->compares)
            kernels->compare(values, source, RUN_VALUES);
        else
            kernels->moments(values, RUN_VALUES, &moments);
    }
}

static uint8_t *last_bytes(const char *path, int64_t count) {
    int64_t size;
    const int file = open_or_exit(path, &size);
    uint8_t *bytes = memory_aligned((size_t)count);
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
        errx(2, "usage: ggml_peer LIBRARY stats|compare|trial ID THREADS ROWS BLOCKS BF16");
    Peer peer = {.type = super_block_type(strtol(argv[3], NULL, 10)),
                 .compares = strcmp(argv[2], "stats") != 0,
                 .quantises = strcmp(argv[2], "trial") == 0};
    load_ggml(&peer, argv[1]);
    Progress progress = {0};
    const Runner runner = {.threads = (int32_t)strtol(argv[4], NULL, 10), .progress = &progress};
    const int64_t rows = strtol(argv[5], NULL, 10);
    peer.blocks = last_bytes(argv[6], bytes_of(&peer, rows * COLS));
    peer.bf16 = last_bytes(argv[7], 2 * rows * COLS);
    double best = INFINITY;
    for (int32_t round = 0; round < ROUNDS; round++) {
        const double start = seconds_now();
        parallel_for(&runner, rows / ROWS_PER_TASK, run_task, &peer);
        best = fmin(best, seconds_now() - start);
    }
    printf("%.9f\n", best);
    return 0;
}

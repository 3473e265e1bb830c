// floor THREADS FILE...: reads the files and does nothing else. Each thread takes an equal stretch
// of each file. It uses none of the program's own reading or threading, whose cost is to show.
#include <pthread.h>

#include "tests/bench/tools/tool.h"

constexpr int32_t CHUNK = 256 << 10;

typedef struct {
    pthread_t thread;
    char **paths;
    int64_t index, count;
} Share;

static void *read_share(void *argument) {
    const Share *share = argument;
    uint8_t *buffer = memory_aligned(CHUNK);
    for (char **path = share->paths; *path; path++) {
        int64_t size;
        const int file = open_or_exit(*path, &size);
        const int64_t stretch = round_up(ceil_div(size, share->count), CHUNK);
        const int64_t end = min_i64(size, (share->index + 1) * stretch);
        for (int64_t offset = share->index * stretch; offset < end; offset += CHUNK)
            read_or_exit(file, buffer, min_i64(CHUNK, end - offset), offset);
        close(file);
    }
    free(buffer);
    return nullptr;
}

int main(int argc, char **argv) {
    const int64_t threads = argc > 2 ? strtol(argv[1], nullptr, 10) : 0;
    if (threads < 1)
        errx(2, "usage: floor THREADS FILE...");
    Share *shares = NEW(Share, threads);
    for (int64_t i = 0; i < threads; i++) {
        shares[i] = (Share){.paths = argv + 2, .index = i, .count = threads};
        if (i > 0 && pthread_create(&shares[i].thread, nullptr, read_share, &shares[i]) != 0)
            errx(2, "could not start a thread");
    }
    read_share(&shares[0]);
    for (int64_t i = 1; i < threads; i++)
        pthread_join(shares[i].thread, nullptr);
    free(shares);
    return 0;
}

#include "model/container/shard.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/container/names.h"
#include "model/support/memory.h"

typedef struct ShardFile {
    int descriptor; // -1 when there were too few to keep one: then each read opens the file
    struct stat status;
} ShardFile;

static _Atomic int64_t descriptors_kept;

// Shards may keep a quarter of the process's descriptors between them.
static bool reserve_descriptor(void) {
    struct rlimit limit = {};
    getrlimit(RLIMIT_NOFILE, &limit);
    if ((rlim_t)++descriptors_kept <= limit.rlim_cur / 4)
        return true;
    descriptors_kept--;
    return false;
}

// Looks before it opens, because merely opening a device can block or act.
static int open_regular(const char *path, struct stat *status, Error *error) {
    int descriptor = -1;
    if (stat(path, status) == 0) {
        if (!S_ISREG(status->st_mode))
            return error_set(error, "not a regular file"), -1;
        descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    }
    if (descriptor < 0)
        return error_set(error, "%s", strerror(errno)), -1;
    fstat(descriptor, status);
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_SEQUENTIAL); // doubles the kernel's read-ahead
    return descriptor;
}

bool shard_open(Shard *shard, const char *path, Error *error) {
    *shard = (Shard){.path = path, .name = after_last(path, '/'), .size = -1, .asked = true};
    ShardFile file = {};
    file.descriptor = open_regular(path, &file.status, error);
    if (file.descriptor < 0)
        return false;
    if (!reserve_descriptor()) {
        close(file.descriptor);
        file.descriptor = -1;
    }
    shard->size = file.status.st_size;
    shard->file = NEW(ShardFile, 1);
    *shard->file = file;
    return true;
}

void shard_close(Shard *shard) {
    if (shard->file && shard->file->descriptor >= 0) {
        close(shard->file->descriptor);
        descriptors_kept--;
    }
    free(shard->file);
    cJSON_Delete(shard->metadata);
}

static bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool read_fully(int descriptor, int64_t offset, int64_t size, uint8_t *into, Error *error) {
    for (int64_t done = 0; done < size;) {
        const ssize_t got = pread(descriptor, into + done, (size_t)(size - done), offset + done);
        if (got == 0)
            return error_set(error,
                             "it ends before byte %" PRId64 ", so it is truncated or has "
                             "shrunk since it was opened",
                             offset + size);
        if (got < 0 && errno != EINTR)
            return error_set(error, "%s (at byte %" PRId64 ")", strerror(errno), offset + done);
        done += max_i64(got, 0);
    }
    return true;
}

static bool reopen_and_read(const Shard *shard, int64_t offset, int64_t size, uint8_t *into,
                            Error *error) {
    struct stat status;
    const int descriptor = open_regular(shard->path, &status, error);
    if (descriptor < 0)
        return false;
    const bool done = shard->file && same_file(&status, &shard->file->status)
                          ? read_fully(descriptor, offset, size, into, error)
                          : error_set(error, "it was replaced since it was opened");
    close(descriptor);
    return done;
}

bool shard_read(const Shard *shard, int64_t offset, int64_t size, uint8_t *into, Error *error) {
    const bool done = shard->file && shard->file->descriptor >= 0
                          ? read_fully(shard->file->descriptor, offset, size, into, error)
                          : reopen_and_read(shard, offset, size, into, error);
    return done || error_set(error, "cannot read %s: %s", shard->name, error->message);
}

bool shard_changed(const Shard *shard) {
    struct stat now;
    const bool present = stat(shard->path, &now) == 0 && S_ISREG(now.st_mode);
    if (!present || !shard->file)
        return present != (shard->file != nullptr);
    const struct stat *then = &shard->file->status;
    return !same_file(&now, then) || now.st_size != then->st_size ||
           now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != then->st_mtim.tv_nsec;
}

char *shard_text(const Shard *shard, int64_t offset, int64_t size, Error *error) {
    char *text = NEW(char, size + 1);
    if (shard_read(shard, offset, size, (uint8_t *)text, error))
        return text;
    free(text);
    return nullptr;
}

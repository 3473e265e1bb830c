#include "model/writer/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/container/folder.h"

// No handler runs on SIGKILL, so another process cleans up: a shell that waits for its input to
// end. Its own session keeps the terminal's signals from it.
static int start_sweeper(Staging *staging, char *folder) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    char shell[] = "/bin/sh";
    char option[] = "-c";
    char script[] = "trap '' HUP INT TERM; read -r line; command -p rm -rf -- \"$0\"";
    char *const arguments[] = {shell, option, script, folder, nullptr};
    char *const environment[] = {nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    const int failure =
        posix_spawn(&staging->sweeper, shell, &actions, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    if (failure)
        close(ends[1]);
    staging->lifeline = ends[1];
    return failure;
}

bool staging_open(Staging *staging, const char *parent, Error *error) {
    char *hidden = memory_printf("%s/.quantscope-XXXXXX", parent);
    int failure = mkdtemp(hidden) ? start_sweeper(staging, hidden) : errno;
    if (failure) {
        rmdir(hidden);
    } else {
        // The hidden folder is private; the one inside it gets the user's usual permissions.
        staging->path = memory_printf("%s/files", hidden);
        failure = mkdir(staging->path, 0777) == 0 ? 0 : errno;
        if (failure)
            staging_close(staging);
    }
    free(hidden);
    return !failure || error_set(error, "cannot write in %s: %s", parent, strerror(failure));
}

void staging_close(Staging *staging) {
    close(staging->lifeline);
    while (waitpid(staging->sweeper, nullptr, 0) < 0 && errno == EINTR) {
    }
    free(staging->path);
    staging->path = nullptr;
}

bool path_is_free(const char *path, Error *error) {
    struct stat status;
    if (lstat(path, &status) == 0)
        return error_set(
            error, "%s exists already, and nothing is ever replaced; choose another name", path);
    return (errno == ENOENT && *path) ||
           error_set(error, "cannot make '%s': %s", path, strerror(errno));
}

static bool move(const char *from, const char *to, Error *error) {
    return rename(from, to) == 0 || error_set(error, "cannot make %s: %s", to, strerror(errno));
}

// Network file systems lack RENAME_NOREPLACE. A folder can replace only an empty one, so looking
// first is enough; a file claims its name.
bool path_publish(const char *from, const char *to, Error *error) {
    if (!path_is_free(to, error))
        return false;
    if (is_folder(from))
        return move(from, to, error);
    const int claim = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (claim < 0)
        return error_set(error, "cannot make %s: %s", to, strerror(errno));
    close(claim);
    const bool moved = move(from, to, error);
    if (!moved)
        unlink(to);
    return moved;
}

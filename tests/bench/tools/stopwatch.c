// stopwatch OUTPUT COMMAND...: runs a command into a file, and prints its exit status, its seconds
// and its peak memory in KiB. A child inherits its parent's peak, so the parent has to be small.
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "tests/bench/tools/tool.h"

int main(int argc, char **argv) {
    if (argc < 3)
        errx(2, "usage: stopwatch OUTPUT COMMAND...");
    const int output = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC, 0644);
    if (output < 0)
        err(2, "%s", argv[1]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    pid_t child;
    int status;
    struct rusage usage;
    const double start = seconds_now();
    if (posix_spawn(&child, argv[2], &actions, nullptr, argv + 2, environ) != 0 ||
        wait4(child, &status, 0, &usage) < 0)
        errx(2, "could not run %s", argv[2]);
    printf("%d %.9f %ld\n", WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
           seconds_now() - start, usage.ru_maxrss);
    posix_spawn_file_actions_destroy(&actions);
    return 0;
}

#include "tests/support/program.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/support/memory.h"
#include "tests/support/testing.h"

static Arena texts;
static cJSON *documents;

static const char *contents(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    char *text = ARENA_NEW(&texts, char, status.st_size + 1);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_int_equal(fread(text, 1, (size_t)status.st_size, file), status.st_size);
    fclose(file);
    return text;
}

pid_t program_start(const char *const *argv) {
    setenv("LC_ALL", "C.UTF-8", 1);
    const int flags = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, scratch_path(".out"), flags, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, scratch_path(".err"), flags, 0600);

    // A test that runs in the background would otherwise pass on its deafness to Ctrl-C.
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    const union {
        const char *const *given;
        char *const *unchanged;
    } words = {argv};
    pid_t process = 0;
    assert_int_equal(
        posix_spawnp(&process, argv[0], &actions, &attributes, words.unchanged, environ), 0);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return process;
}

Outcome program_wait(pid_t process) {
    int status = 0;
    assert_int_equal(waitpid(process, &status, 0), process);
    const char *out = contents(scratch_path(".out"));
    cJSON *json = cJSON_ParseWithOpts(out, nullptr, true);
    if (!documents)
        documents = cJSON_CreateArray();
    cJSON_AddItemToArray(documents, json);
    return (Outcome){.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                     .out = out,
                     .err = contents(scratch_path(".err")),
                     .json = json};
}

Outcome program_run(const char *const *argv) {
    return program_wait(program_start(argv));
}

Outcome shell(const char *format, ...) {
    char script[8192];
    va_list arguments;
    va_start(arguments, format);
    assert_in_range(vsnprintf(script, sizeof script, format, arguments), 0, sizeof script - 1);
    va_end(arguments);
    const char *whole = arena_printf(&texts, "PATH=\"${0%%/*}:$PATH\"\n%s", script);
    return program_run(
        (const char *const[]){"bash", "-o", "pipefail", "-c", whole, PROGRAM, nullptr});
}

const cJSON *json_at(const cJSON *json, const char *path) {
    char *rest = arena_text(&texts, path, strlen(path));
    while (rest && json) {
        const char *key = strsep(&rest, "/");
        json = cJSON_IsArray(json) ? cJSON_GetArrayItem(json, (int)strtol(key, nullptr, 10))
                                   : cJSON_GetObjectItemCaseSensitive(json, key);
    }
    if (!json)
        fail_msg("the JSON has no %s", path);
    return json;
}

double number_at(const cJSON *json, const char *path) {
    const cJSON *item = json_at(json, path);
    if (!cJSON_IsNumber(item))
        fail_msg("%s is no number", path);
    return cJSON_GetNumberValue(item);
}

const char *text_at(const cJSON *json, const char *path) {
    const cJSON *item = json_at(json, path);
    if (!cJSON_IsString(item))
        fail_msg("%s is no string", path);
    return cJSON_GetStringValue(item);
}

const cJSON *json_item_with(const cJSON *array, const char *key, const char *text) {
    const cJSON *item = nullptr;
    cJSON_ArrayForEach (item, array) {
        const char *value = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(item, key));
        if (value && strcmp(value, text) == 0)
            return item;
    }
    return nullptr;
}

void assert_status_at(Outcome outcome, int32_t expected, const char *file, int32_t line) {
    if (outcome.status == expected)
        return;
    print_error("exit status %d, not %d\n%.400s\n%.500s\n", outcome.status, expected, outcome.out,
                outcome.err);
    _fail(file, line);
}

void assert_contains_at(const char *text, const char *part, const char *file, int32_t line) {
    if (strstr(text, part))
        return;
    print_error("\"%s\" is not in:\n%.900s\n", part, text);
    _fail(file, line);
}

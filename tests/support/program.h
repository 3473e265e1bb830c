// Runs the real program, as a user would.
#pragma once

#include <cJSON.h>
#include <stdint.h>
#include <sys/types.h>

// Valid until the test program ends.
typedef struct {
    int32_t status; // the exit status, or 128 plus the signal that ended it
    const char *out, *err;
    const cJSON *json; // standard output, if it is exactly one JSON document; else nullptr
} Outcome;

// quantscope("ls", path, "--json"), in a UTF-8 locale and with no terminal.
#define quantscope(...) program_run((const char *const[]){PROGRAM, __VA_ARGS__, nullptr})

// `argv` ends with nullptr, and its first word is looked for on PATH.
Outcome program_run(const char *const *argv);

// The same in two steps, for one program at a time, so that a test can signal it.
pid_t program_start(const char *const *argv);
Outcome program_wait(pid_t process);

// Runs a bash script, with pipefail, in which `quantscope` is the program.
[[gnu::format(printf, 1, 2)]] Outcome shell(const char *format, ...);

// Follows keys and array indices between slashes, as in "weights/0/shape". These three fail the
// test if nothing of that type is there.
const cJSON *json_at(const cJSON *json, const char *path);
double number_at(const cJSON *json, const char *path);
const char *text_at(const cJSON *json, const char *path);

// The first item of an array whose `key` is this text; nullptr if there is none.
const cJSON *json_item_with(const cJSON *array, const char *key, const char *text);

// Prints what the program said if its status is another.
#define assert_status(outcome, expected) assert_status_at(outcome, expected, __FILE__, __LINE__)
void assert_status_at(Outcome outcome, int32_t expected, const char *file, int32_t line);

#define assert_contains(text, part) assert_contains_at(text, part, __FILE__, __LINE__)
void assert_contains_at(const char *text, const char *part, const char *file, int32_t line);

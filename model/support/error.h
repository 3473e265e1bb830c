// A failure, in words for the user: what, why, and what to do.
#pragma once

typedef struct {
    char message[768];
} Error;

// Sets the message and returns false, so that a caller can `return error_set(...)`.
[[gnu::format(printf, 2, 3)]] bool error_set(Error *error, const char *format, ...);

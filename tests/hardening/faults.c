// FAULT=allocation:N fails the Nth request for memory or a thread. FAULT=read:N fails the Nth read,
// and FAULT=shrink:N empties the file just before it. Standard error then has "[fault]".
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool strikes(const char *kind, int failure) {
    static _Atomic int64_t calls;
    const char *fault = getenv("FAULT");
    if (!fault || strncmp(fault, kind, strlen(kind)) != 0 ||
        ++calls != strtoll(fault + strlen(kind), nullptr, 10))
        return false;
    fputs("[fault]\n", stderr);
    errno = failure;
    return true;
}

// The linker sends calls of `name` to wrapped_name, and real_name is the library's.
#define WRAP(name)                                                                                 \
    typeof(name) real_##name __asm__("__real_" #name), wrapped_##name __asm__("__wrap_" #name)

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ALLOCATOR(Result, name, failure, parameters, arguments)                                    \
    WRAP(name);                                                                                    \
    Result wrapped_##name parameters {                                                             \
        return strikes("allocation:", ENOMEM) ? (failure) : real_##name arguments;                 \
    }
// NOLINTEND(bugprone-macro-parentheses)

typedef int Filter(const struct dirent64 *entry);
typedef int Order(const struct dirent64 **left, const struct dirent64 **right);

ALLOCATOR(void *, malloc, nullptr, (size_t size), (size))
ALLOCATOR(void *, calloc, nullptr, (size_t count, size_t size), (count, size))
ALLOCATOR(void *, aligned_alloc, nullptr, (size_t alignment, size_t size), (alignment, size))
ALLOCATOR(void *, reallocarray, nullptr, (void *old, size_t count, size_t size), (old, count, size))
ALLOCATOR(int, vasprintf, -1, (char **text, const char *format, va_list list), (text, format, list))
ALLOCATOR(FILE *, open_memstream, nullptr, (char **text, size_t *size), (text, size))
ALLOCATOR(int, scandir64, -1,
          (const char *path, struct dirent64 ***entries, Filter *filter, Order *order),
          (path, entries, filter, order))
ALLOCATOR(int, pthread_create, EAGAIN,
          (pthread_t * thread, const pthread_attr_t *options, void *(*run)(void *), void *argument),
          (thread, options, run, argument))

WRAP(pread64);
ssize_t wrapped_pread64(int file, void *into, size_t size, off64_t offset) {
    if (strikes("shrink:", 0)) {
        char path[64];
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
        if (truncate(path, 0) != 0)
            abort();
    }
    return strikes("read:", EIO) ? -1 : real_pread64(file, into, size, offset);
}

// A context only starts each fibre. Switches are jumps, since swapcontext makes a system call.
#include "tests/emulator/fibre.h"

#include <cstdlib>
#include <sanitizer/asan_interface.h>
#include <ucontext.h>

// AddressSanitizer must hear of each change of stack. These are null without it.
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber

#define UNCHECKED __attribute__((noinline, no_sanitize("address")))

namespace {

constexpr size_t STACK_SIZE = size_t{96} << 10;

struct Birth {
    Fibre *creator, *fibre;
    void (*entry)();
};

thread_local Birth birth;
thread_local Fibre *left_last;

UNCHECKED void leave(Fibre &from, const Fibre &to, void **frames) {
    left_last = &from;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(frames, to.stack, to.stack_size);
}

UNCHECKED void arrive(void *frames) {
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(frames, &left_last->stack, &left_last->stack_size);
}

UNCHECKED void jump(Fibre &to) {
    __builtin_longjmp(to.resume_at, 1);
}

UNCHECKED void begin() {
    arrive(nullptr);
    const Birth mine = birth;
    fibre_switch(*mine.fibre, *mine.creator);
    mine.entry();
}

UNCHECKED void enter(Fibre &creator, const ucontext_t &context) {
    void *frames = nullptr;
    leave(creator, *birth.fibre, &frames);
    if (!__builtin_setjmp(creator.resume_at))
        setcontext(&context);
    arrive(frames);
}

} // namespace

UNCHECKED void fibre_switch(Fibre &from, Fibre &to) {
    void *frames = nullptr;
    leave(from, to, &frames);
    if (!__builtin_setjmp(from.resume_at))
        jump(to);
    arrive(frames);
}

void fibre_create(Fibre &fibre, void (*entry)()) {
    ucontext_t context;
    getcontext(&context);
    fibre.stack = context.uc_stack.ss_sp = new char[STACK_SIZE];
    fibre.stack_size = context.uc_stack.ss_size = STACK_SIZE;
    context.uc_link = nullptr;
    makecontext(&context, begin, 0);
    Fibre creator;
    birth = {&creator, &fibre, entry};
    enter(creator, context);
    birth = {};
}

void fibre_destroy(Fibre &fibre) {
    delete[] static_cast<const char *>(fibre.stack);
}

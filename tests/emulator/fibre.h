// A stack of its own for a function that can be left and resumed.
#pragma once

#include <cstddef>

struct Fibre {
    void *resume_at[5] = {};
    const void *stack = nullptr; // for a thread's own stack, known once it has first been left
    size_t stack_size = 0;
};

// `entry` must never return. It first runs when the fibre is first switched to.
void fibre_create(Fibre &fibre, void (*entry)());
void fibre_destroy(Fibre &fibre);

// Returns when something switches back to `from`.
void fibre_switch(Fibre &from, Fibre &to);

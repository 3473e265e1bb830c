// How the emulated card behaves, from QUANTSCOPE_EMULATE in the environment: "wave=64,reverse=1".
#pragma once

#include <cstdint>

struct Settings {
    int32_t wave = 32;
    int32_t reverse = 0;         // runs blocks, waves and threads from the last to the first
    int32_t driver = 2;          // 0 for none, 1 for an old one
    int32_t free = 4096;         // MiB of the card's memory that other programs have left
    int32_t fail_launch = 0;     // this launch fails, counting from 1, and all work after it
    int32_t fail_allocation = 0; // this allocation finds the card full
    int32_t drop_barrier = 0; // this barrier of the source does nothing, counting as they are met
};

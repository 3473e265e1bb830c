// Runs a kernel's blocks on the calling thread, with a fibre for each of a block's threads.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "tests/emulator/settings.h"

class Processor {
  public:
    explicit Processor(const Settings &settings);
    ~Processor();

    // False if the threads of a wave parted ways around an exchange, or a block's around a barrier.
    bool run(const std::function<void()> &kernel, int32_t blocks, int32_t threads, size_t shared);

    struct State;

  private:
    std::unique_ptr<State> state;
};

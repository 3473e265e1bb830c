// libFuzzer's entry points. FUZZ_TARGET names the target.
#include <ctype.h>
#include <stdio.h>

#include "model/support/span.h"
#include "quant/random.h"
#include "tests/fuzz/harness/explore.h"
#include "tests/fuzz/harness/targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned int seed);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *name = getenv("FUZZ_TARGET");
    const FuzzTarget *target = name ? fuzz_target(name) : nullptr;
    require(target != nullptr, "FUZZ_TARGET is safetensors, folder, gguf or npy");
    if (target)
        target->run((Input){bytes, size, hash_bytes((const char *)bytes, size) % 8 == 0});
    return 0;
}

// The digits that start here, unless they are part of a word such as U8; else nothing.
static Span number_at(const char *text, size_t at) {
    const bool in_word = at > 0 && (isalnum((uint8_t)text[at - 1]) || text[at - 1] == '_');
    return (Span){text + at, in_word ? 0 : strspn(text + at, "0123456789")};
}

static uint64_t another_number(Random *random, uint64_t old) {
    const uint64_t power = (uint64_t)1 << random_below(random, 64);
    const uint64_t small = (uint64_t)random_below(random, 10);
    const uint64_t choices[] = {small, old * small, old / 2, old + 1, old - 1, power, power - 1};
    return choices[random_below(random, COUNT_OF(choices))];
}

// Changes one number, or all that equal it, or multiplies it and all that it divides, since extents
// must agree between tensors for a layout to go on. Returns the new size; 0 if there is no number.
static size_t change_numbers(uint8_t *bytes, size_t size, size_t room, Random *random) {
    char *text = memcpy(NEW(char, size + 1), bytes, size);
    size_t chosen = (size_t)random_below(random, (int64_t)size);
    while (chosen < size && number_at(text, chosen).length == 0)
        chosen++;
    const uint64_t old = strtoull(text + chosen, nullptr, 10);
    const uint64_t fresh = another_number(random, old);
    const int64_t reach = random_below(random, 3);
    size_t length = 0;
    for (size_t at = 0; chosen < size && at < size && length + 24 < room;) {
        const Span digits = number_at(text, at);
        const uint64_t value = digits.length ? strtoull(digits.text, nullptr, 10) : 0;
        const bool multiple =
            value && old && (value == old ? reach > 0 : reach > 1 && !(value % old));
        if (at == chosen || multiple) {
            length += (size_t)sprintf((char *)bytes + length, "%llu",
                                      (unsigned long long)(multiple ? value / old * fresh : fresh));
            at += digits.length;
        } else {
            bytes[length++] = (uint8_t)text[at++];
        }
    }
    free(text);
    return length;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned int seed) {
    Random random = {seed};
    const bool is_text = size > 0 && !memchr(bytes, 0, size);
    const size_t changed = is_text && seed % 2 ? change_numbers(bytes, size, room, &random) : 0;
    return changed ? changed : LLVMFuzzerMutate(bytes, size, room);
}

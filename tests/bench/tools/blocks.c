// blocks: lists GGUF's block types as id, name, length and bytes.
// blocks ID COUNT: writes random blocks of one, drawn until their values are of a weight's size.
#include "quant/random.h"
#include "quant/super_block_octet.h"
#include "tests/bench/tools/tool.h"

static bool is_plausible(const SuperBlockType *type, const uint8_t *block) {
    float largest = 0;
    for (int32_t i = 0; i < type->length; i++) {
        const Octet octet = super_block_octet(type->id, block, i);
        const float magnitude = fabsf(octet_value(&octet, i % OCTET));
        if (!(magnitude < 1) || octet.step == 0)
            return false;
        largest = fmaxf(largest, magnitude);
    }
    return largest > 0.02F;
}

static void write_blocks(const SuperBlockType *type, int64_t count) {
    Random random = {type->id};
    uint64_t words[64] = {};
    while (count > 0) {
        for (int32_t i = 0; i < ceil_div(type->bytes, 8); i++)
            words[i] = random_bits(&random);
        if (is_plausible(type, (const uint8_t *)words)) {
            fwrite(words, (size_t)type->bytes, 1, stdout);
            count--;
        }
    }
}

int main(int argc, char **argv) {
    if (argc == 3) {
        write_blocks(super_block_type(strtol(argv[1], nullptr, 10)), strtol(argv[2], nullptr, 10));
        return 0;
    }
    for (int32_t id = 0; id < GGML_ID_LIMIT; id++) {
        const SuperBlockType *type = super_block_type(id);
        if (type)
            printf("%d %s %d %d\n", id, type->name, type->length, type->bytes);
    }
    return 0;
}

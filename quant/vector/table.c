#include "quant/vector/declarations.h"
#include "quant/vector/product.h"
#include "quant/vector/super_block.h"
#include "quant/vector/trellis.h"

#define QUOTED(word) #word
#define NAME_OF(set) QUOTED(set)

const Kernels KERNEL(kernels) = {
    .name = NAME_OF(INSTRUCTION_SET),
    .counts_byte_pairs = LANES == 16,
    .decode_scaled = KERNEL(decode_scaled),
    .decode_trellis = KERNEL(trellis_decode),
    .decode_super_block = KERNEL(super_block_decode),
    .transpose = KERNEL(transpose),
    .range = KERNEL(range),
    .range_of_halves = KERNEL(range_of_halves),
    .moments = KERNEL(moments),
    .count_keys = KERNEL(count_keys),
    .add_counted = KERNEL(add_counted),
    .add_super_blocks = KERNEL(add_super_blocks),
    .count_nibbles = KERNEL(count_nibbles),
    .next_count = KERNEL(next_count),
    .cell_amax = KERNEL(cell_amax),
    .choose_scales = KERNEL(choose_scales),
    .quantise = KERNEL(quantise),
    .compare = KERNEL(compare),
    .equal_cells = KERNEL(equal_cells),
    .panel_product = KERNEL(panel_product),
};

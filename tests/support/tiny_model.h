// A model so small and regular that every figure on screen can be worked out by hand.
//
// Layers 0, 1, 2 and 10 each have an NVFP4 mlp.down_proj of 4 x 32. Every block holds the codes 0
// to f in order, under a whole scale of 1; but row 2's second block has 2. A block's squares sum to
// 2 x (0.25 + 1 + 2.25 + 4 + 9 + 16 + 36) = 137, and so a weight's to 11 x 137 = 1507.
//
// Each layer also has a self_attn.q_proj in BF16, but layer 2's is F32.
#pragma once

// These return a folder, which is written when first asked for.
const char *tiny_model(void);

// The same values in plain numbers, except that layer 1's down_proj has 4 for the 3 at [1,5].
const char *tiny_reference(void);

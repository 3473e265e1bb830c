// How an encoder chooses the scale of a block. A value w then becomes
//
//     round(w / divisor) x divisor,      divisor = scale x global
#pragma once

#include "quant/target.h"

// Block errors are summed over cells of 16 values as a tree of neighbours, ((0+1)+(2+3))+..., and
// a block of 32 then adds its two cells. Every back end keeps this order, so all choose alike.
constexpr int32_t CELL = 16;

RULE Reals one_if_zero(Reals tested, Reals otherwise) {
    return reals_choose(mask_equal(tested, reals_of(0)), reals_of(1), otherwise);
}

RULE Reals mx_scale(Reals amax, float largest, bool may_clip) {
    const Reals top = reals_binade(reals_of(largest));
    const Reals scale = reals_max(reals_binade(amax) / top, reals_of(0x1p-127F));
    const Reals roomy = reals_choose(mask_less(scale * largest, amax), scale * 2.0F, scale);
    return one_if_zero(amax, may_clip ? scale : roomy);
}

RULE Reals nv_scale(Reals amax, float global, float stretch) {
    const Reals ideal = amax / (6.0F * global);
    const Reals wanted = reals_max(one_if_zero(ideal, ideal) * stretch, reals_of(0x1p-9F));
    return round_to_grid(wanted, grid_of(ELEMENT_E4M3, 8), TIES_EVEN);
}

// `basis` is the block's amax over finite values, or for RULE_NV_FROM_MXFP4 the source's scale.
RULE Reals block_scale(const Encoder *encoder, Reals basis) {
    const float largest = grid_of(encoder->element, encoder->bits).largest;
    switch (encoder->rule) {
    case RULE_NONE: break;
    case RULE_AMAX: return one_if_zero(basis / largest, basis / largest);
    case RULE_MX_OCP: return mx_scale(basis, largest, true);
    case RULE_MX_NOCLIP:
    case RULE_MX_MSE: return mx_scale(basis, largest, false);
    case RULE_NV:
    case RULE_NV_FOUR_SIX: return nv_scale(basis, encoder->global, 1);
    case RULE_NV_FROM_MXFP4:
        return reals_min(reals_max(basis / encoder->global, reals_of(0x1p-9F)), reals_of(256));
    }
    return reals_of(1);
}

// Whether every scale is a power of two.
SHARED bool rule_is_mx(ScaleRule rule) {
    return rule == RULE_MX_OCP || rule == RULE_MX_NOCLIP || rule == RULE_MX_MSE;
}

SHARED bool rule_searches(ScaleRule rule) {
    return rule == RULE_MX_MSE || rule == RULE_NV_FOUR_SIX;
}

// The scale that a searching rule tries too. It wins only with a strictly smaller error.
RULE Reals rival_scale(const Encoder *encoder, Reals amax, Reals scale) {
    if (encoder->rule == RULE_MX_MSE)
        return reals_max(scale * 0.5F, reals_of(0x1p-127F));
    return nv_scale(amax, encoder->global, 1.5F);
}

// A power of two near 1 / divisor, which keeps squared errors inside float32 at any exponent.
// Both candidates use that of the first.
RULE Reals error_unit(Reals divisor) {
    const Reals bounded = reals_min(reals_max(divisor, reals_of(0x1p-126F)), reals_of(0x1p126F));
    return reals_from_bits(0x7f000000 - reals_bits(reals_binade(bounded)));
}

// Both searching rules are for E2M1.
RULE Reals search_error(Reals values, Reals divisor, Reals unit, Ties ties) {
    const Reals rounded = round_to_grid(values / divisor, grid_of(ELEMENT_E2M1, 4), ties);
    const Reals error = (rounded * divisor - values) * unit;
    return error * error;
}

// Zero is code 0, but on the exact route, whose codes stay as they are.
RULE Words encoder_code(const Encoder *encoder, Reals rounded) {
    const Reals element = encoder->rule == RULE_NV_FROM_MXFP4 ? rounded : rounded + 0.0F;
    return element_code(element, encoder->element, encoder->bits);
}

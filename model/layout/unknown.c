// What no layout recognises must still not pass for plain numbers.
#include <inttypes.h>

#include "model/layout/layouts.h"

static bool looks_like_scale(const char *part) {
    return !part_is_passive(part) &&
           (contains_any(part, WORDS("scale", "absmax", "codebook", "zero", "lut", "bitmask")) ||
            is_any(part, WORDS("s", "SCB", "sf", "amax", "alpha")));
}

static bool is_named_as_packed(const char *part) {
    return contains_any(part, WORDS("qweight", "packed", "compressed", "qdata", "W_q", "trellis",
                                    "quantized_weight_values", "escha_code", "q_weight"));
}

static bool may_be_codes(const ModulePart *part) {
    const Tensor *tensor = part->tensor;
    if (!tensor || tensor->shape.rank == 0 || looks_like_scale(part->part))
        return false;
    if (is_named_as_packed(part->part))
        return true;
    const bool narrow =
        (is_integer(tensor) && tensor->bits <= 32) || is_fp8(tensor) || tensor->bits < 8;
    return narrow && !same_text(tensor->dtype, "BOOL") &&
           !contains_any(part->part, WORDS("bias", "mask", "ids", "idx", "index", "shape"));
}

// The largest part that may be codes, or else the largest that looks like a scale.
static const ModulePart *largest(const Draft *draft, bool codes) {
    const ModulePart *best = nullptr;
    for (const ModulePart *at = draft->parts; at < draft->parts + draft->part_count; at++) {
        const bool fits = codes ? may_be_codes(at) : at->tensor && looks_like_scale(at->part);
        if (fits && (!best || at->tensor->bytes > best->tensor->bytes))
            best = at;
    }
    return best;
}

// Beside a `weight` of integers, a tensor of any name is likely to be needed to decode it.
static const ModulePart *any_companion(const Draft *draft, const Tensor *weight) {
    for (const ModulePart *at = draft->parts; at < draft->parts + draft->part_count; at++)
        if (at->tensor && at->tensor != weight && weight->shape.rank >= 2 &&
            !same_text(at->part, "bias") && !same_text(at->part, "comfy_quant") &&
            !part_is_passive(at->part) && (!is_fp8(weight) || starts_with(at->part, "weight")))
            return at;
    return nullptr;
}

static void describe(Draft *draft, const ModulePart *codes, const ModulePart *scale) {
    const int64_t bits = 8 * codes->tensor->bytes;
    const int64_t scales = scale ? shape_count(&scale->tensor->shape) : 0;
    Error guess = {"no tensor beside it looks like a scale"};
    if (scale)
        error_set(&guess, "%.100s (%s) looks like its scale", scale->part, scale->tensor->dtype);
    if (scales == 1) {
        error_set(&guess, "%s, one for the whole tensor", guess.message);
    } else if (scales > 0 && bits % scales == 0) {
        error_set(&guess, "%s, one for every %" PRId64 " bits of codes", guess.message,
                  bits / scales);
        const char *joint = ": blocks of ";
        for (int32_t width = 2; width <= 8; width++) {
            const int64_t block = bits / scales / width;
            if (block * width * scales != bits || block < 4 || (block & (block - 1)) != 0)
                continue;
            error_set(&guess, "%s%s%" PRId64 " at %d bits", guess.message, joint, block, width);
            joint = ", or ";
        }
    }
    const char *method = draft->settings->method;
    draft_decline(draft,
                  "its layout%s%.40s%s is not known. %.100s (%s) looks like packed codes; %s",
                  *method ? " (" : "", method, *method ? ")" : "", codes->part,
                  codes->tensor->dtype, guess.message);
}

// Companions whose codes are in a lost shard, or nowhere.
static bool draft_orphans(Draft *draft) {
    bool codes_promised = false;
    for (const ModulePart *at = draft->parts; at < draft->parts + draft->part_count; at++)
        codes_promised |=
            !at->tensor && part_enters_weight(at->part) && !looks_like_scale(at->part);
    for (const ModulePart *at = draft->parts; at < draft->parts + draft->part_count; at++) {
        const bool telling =
            starts_with(at->part, "weight_scale") ||
            is_any(at->part, WORDS("weight_global_scale", "qzeros", "weight.absmax", "suh", "svh",
                                   "escha_rin", "escha_rout"));
        if (!at->tensor)
            continue;
        if (telling ||
            (same_text(at->part, "scale") && at->tensor->element == ELEMENT_E8M0 &&
             draft->unlisted) ||
            (codes_promised && (part_enters_weight(at->part) || part_is_passive(at->part))))
            draft_claim(draft, at->tensor);
    }
    if (draft->weight.tensor_count == 0)
        return false;
    for (const ModulePart *at = draft->parts; at < draft->parts + draft->part_count; at++) {
        if (part_enters_weight(at->part))
            draft_claim(draft, at->tensor);
        if (same_text(at->part, "blocks"))
            draft->weight.name = draft->module;
    }
    draft->codes = nullptr;
    draft_need(draft, "weight");
    return true;
}

// Any tensor of small integers may be codes. It takes a name or a scale to make that likely.
static bool is_likely_packed(const Draft *draft, const ModulePart *codes, const ModulePart *scale) {
    if (is_named_as_packed(codes->part))
        return true;
    if (!scale || draft_find(draft, "weight"))
        return scale != nullptr;
    return *draft->module &&
           (codes->tensor->bytes >= scale->tensor->bytes || strstr(codes->part, "codes"));
}

bool draft_unknown(Draft *draft) {
    const Tensor *weight = draft_find(draft, "weight");
    if (draft->part_count > CLAIM_LIMIT || (weight && is_wide_float(weight)))
        return false;
    const ModulePart *codes = largest(draft, true);
    const ModulePart *scale = largest(draft, false);
    if (codes && !scale && codes->tensor == weight)
        scale = any_companion(draft, weight);
    if (!codes || !is_likely_packed(draft, codes, scale))
        return !weight && draft_orphans(draft);
    draft->codes = codes->tensor;
    draft->weight.name = codes->tensor == weight ? weight->name : nullptr;
    draft_claim(draft, codes->tensor);
    for (const ModulePart *at = draft->parts; at < draft->parts + draft->part_count; at++)
        if (!same_text(at->part, "bias") && (*draft->module || looks_like_scale(at->part)))
            draft_claim(draft, at->tensor);
    describe(draft, codes, scale);
    return true;
}

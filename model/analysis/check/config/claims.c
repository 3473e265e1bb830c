#include "model/analysis/check/config/claims.h"

#include "model/support/span.h"

Declared claims_about(Claims *claims, const Weight *weight) {
    const Span path = span_less(span_of(weight->name), ".weight");
    if (!claims->method || path.length >= MODULE_TEXT)
        return (Declared){.excused = true};
    char module[MODULE_TEXT];
    memcpy(module, path.text, path.length);
    module[path.length] = '\0';
    const bool plain = weight_is_plain(weight);
    const Match exclusion = patterns_match(&claims->excluded, module, plain);
    if (exclusion.sure)
        return (Declared){.exclusion = exclusion.pattern->text, .excused = true};
    const Match target = patterns_match(&claims->targets, module, !plain);
    const int32_t recipe = target.sure ? target.pattern->value : claims->usual;
    const bool doubtful = target.pattern && !target.sure && !plain;
    return (Declared){
        .recipe = recipe >= 0 && !doubtful ? &claims->recipes[recipe] : nullptr,
        .excused = exclusion.pattern != nullptr,
        .named = target.sure,
        .untargeted = claims->has_targets && recipe < 0 && !target.pattern,
    };
}

bool claims_are_sure(const Claims *claims) {
    return !claims->excluded.unsure && !claims->targets.unsure;
}

void claims_free(Claims *claims) {
    patterns_free(&claims->excluded);
    patterns_free(&claims->targets);
    free(claims->recipes);
}

#include "model/analysis/check/config/declaration.h"

#include "model/support/span.h"

Declared declaration_of(Declaration *declaration, const Weight *weight) {
    const Span path = span_less(span_of(weight->name), ".weight");
    if (!declaration->method || path.length >= MODULE_TEXT)
        return (Declared){.excused = true};
    char module[MODULE_TEXT];
    memcpy(module, path.text, path.length);
    module[path.length] = '\0';
    const bool plain = weight->scheme && scheme_is_plain(weight->scheme);
    const Match exclusion = patterns_match(&declaration->excluded, module, plain);
    if (exclusion.sure)
        return (Declared){.exclusion = exclusion.pattern->text, .excused = true};
    const Match target = patterns_match(&declaration->targets, module, !plain);
    const int32_t recipe = target.sure ? target.pattern->value : declaration->usual;
    const bool doubtful = target.pattern && !target.sure && !plain;
    return (Declared){
        .recipe = recipe >= 0 && !doubtful ? &declaration->recipes[recipe] : NULL,
        .excused = exclusion.pattern != NULL,
        .named = target.sure,
        .untargeted = declaration->has_targets && recipe < 0 && !target.pattern,
    };
}

bool declaration_is_sure(const Declaration *declaration) {
    return !declaration->excluded.unsure && !declaration->targets.unsure;
}

void declaration_release(Declaration *declaration) {
    patterns_free(&declaration->excluded);
    patterns_free(&declaration->targets);
    free(declaration->recipes);
}

// A scheme's arithmetic in words: in general, and for one traced value. Both follow the same steps.
#include "quant/phrase.h"
#include "quant/super_block.h"
#include "quant/trellis.h"

typedef struct {
    Phrase phrase;
    const Scheme *scheme;
    const ValueTrace *trace; // nullptr for the general formula
} Telling;

static void tell_plane(Telling *telling, PlaneRole role, const char *name) {
    const Plane *plane = &telling->scheme->planes[role];
    const FieldTrace *field = telling->trace ? &telling->trace->fields[role] : nullptr;
    Phrase *phrase = &telling->phrase;
    if (field && role != PLANE_CODES && field->bits > 8) {
        phrase_add(phrase, "%s ", name);
        phrase_add_number(phrase, field->value);
    } else if (field) {
        phrase_add_field(phrase, name, field);
    } else if (plane->element == ELEMENT_E8M0) {
        phrase_add(phrase, "2^(%s − 127)", name);
    } else if (plane->element == ELEMENT_TABLE) {
        phrase_add(phrase, "table[%s]", name);
    } else if (role != PLANE_CODES && (plane->bits > 8 || role == PLANE_ZEROS)) {
        phrase_add(phrase, "%s", name);
    } else if (plane->element == ELEMENT_UINT || plane->element == ELEMENT_INT) {
        phrase_add(phrase, "%s%d(%s)", element_name(plane->element), plane->bits, name);
    } else {
        phrase_add(phrase, "%s(%s)", element_name(plane->element), name);
    }
}

static void tell_constant(Telling *telling, const char *operation, float value) {
    phrase_add(&telling->phrase, " %s ", operation);
    phrase_add_number(&telling->phrase, value);
}

static void tell_element(Telling *telling) {
    const Scheme *scheme = telling->scheme;
    const bool has_zero = scheme_has(scheme, PLANE_ZEROS) && scheme->zero_rule != ZERO_IS_OFFSET;
    const bool bracketed = has_zero || scheme->code_bias != 0;
    phrase_add(&telling->phrase, "%s", bracketed ? "(" : "");
    tell_plane(telling, PLANE_CODES, "code");
    if (scheme->code_bias != 0)
        tell_constant(telling, "−", scheme->code_bias);
    if (has_zero && telling->trace)
        tell_constant(telling, "− zero", telling->trace->zero);
    else if (has_zero)
        phrase_add(&telling->phrase, " − %s",
                   scheme->zero_rule == ZERO_SUBTRACT ? "zero" : "(zero + 1)");
    phrase_add(&telling->phrase, "%s", bracketed ? ")" : "");
}

static void tell_scale(Telling *telling) {
    const Scheme *scheme = telling->scheme;
    const bool nested = scheme_has(scheme, PLANE_OUTER_SCALES);
    if (scheme_has(scheme, PLANE_SCALES)) {
        phrase_add(&telling->phrase, " %s %s", scheme->scale_divides ? "÷" : "×",
                   nested ? "(" : "");
        tell_plane(telling, PLANE_SCALES, "scale");
    }
    if (nested) {
        phrase_add(&telling->phrase, " × ");
        tell_plane(telling, PLANE_OUTER_SCALES, "outer");
        tell_constant(telling, "+", scheme->scale_offset);
        phrase_add(&telling->phrase, ")");
    }
    if (scheme_has(scheme, PLANE_GLOBAL)) {
        phrase_add(&telling->phrase, " %s ",
                   scheme->global_divides != scheme->scale_divides ? "÷" : "×");
        tell_plane(telling, PLANE_GLOBAL, "global");
    }
}

static void tell_scaled(Telling *telling) {
    const Scheme *scheme = telling->scheme;
    tell_element(telling);
    tell_scale(telling);
    if (scheme_has(scheme, PLANE_ZEROS) && scheme->zero_rule == ZERO_IS_OFFSET) {
        phrase_add(&telling->phrase, " + ");
        tell_plane(telling, PLANE_ZEROS, "offset");
    }
    if (scheme->gain != 0)
        tell_constant(telling, "×", scheme->gain);
    if (scheme->rotation)
        phrase_add(&telling->phrase, ", rotated in runs of %d", scheme->rotation);
}

static void tell_trellis(Telling *telling) {
    const char *codebook = codebook_name((Codebook)telling->scheme->variant);
    const ValueTrace *trace = telling->trace;
    if (!trace) {
        phrase_add(&telling->phrase, "hadamard(%s(state)) × input factor × output factor",
                   codebook);
        return;
    }
    const FieldTrace *state = &trace->fields[PLANE_CODES];
    phrase_add(&telling->phrase, "%s(state %04x) ", codebook, (unsigned)state->code);
    phrase_add_number(&telling->phrase, state->value);
    phrase_add(&telling->phrase, ", rotated in its 128×128 block");
    if (trace->scale != 0)
        tell_constant(telling, "to", (float)(trace->value / trace->scale));
    tell_constant(telling, "× factors", trace->scale);
}

static void tell_super_block(Telling *telling) {
    const ValueTrace *trace = telling->trace;
    if (!trace) {
        phrase_add(&telling->phrase, "%s", super_block_type(telling->scheme->variant)->formula);
    } else {
        const bool nested = trace->fields[PLANE_OUTER_SCALES].element != ELEMENT_NONE;
        tell_plane(telling, PLANE_CODES, "code");
        phrase_add(&telling->phrase, " × ");
        tell_plane(telling, PLANE_SCALES, "scale");
        if (nested)
            tell_constant(telling, "× d", (float)trace->fields[PLANE_OUTER_SCALES].value);
        if (trace->fields[PLANE_ZEROS].element != ELEMENT_NONE)
            tell_constant(telling, "+ minimum", (float)trace->fields[PLANE_ZEROS].value);
    }
    tell_scale(telling);
}

static void tell(Telling *telling) {
    switch (telling->scheme->kind) {
    case SCHEME_SCALED: tell_scaled(telling); break;
    case SCHEME_TRELLIS: tell_trellis(telling); break;
    case SCHEME_SUPER_BLOCK: tell_super_block(telling); break;
    }
}

void scheme_formula(const Scheme *scheme, char *text, size_t size) {
    Telling telling = {phrase_in(text, size), scheme, nullptr};
    phrase_add(&telling.phrase, "value = ");
    tell(&telling);
}

void trace_arithmetic(const Scheme *scheme, const ValueTrace *trace, char *text, size_t size) {
    Telling telling = {phrase_in(text, size), scheme, trace};
    tell(&telling);
    if (!scheme_is_plain(scheme))
        tell_constant(&telling, "=", (float)trace->value);
}

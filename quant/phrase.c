#include "quant/phrase.h"

#include <stdarg.h>
#include <stdio.h>

Phrase phrase_in(char *text, size_t size) {
    text[0] = '\0';
    return (Phrase){text, size, 0};
}

void phrase_add(Phrase *phrase, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase->text + phrase->length, phrase->size - phrase->length, format, arguments);
    va_end(arguments);
    phrase->length += strlen(phrase->text + phrase->length);
}

void phrase_add_number(Phrase *phrase, double value) {
    if (isnan(value))
        phrase_add(phrase, "NaN");
    else if (value == rint(value) && fabs(value) < 1e15)
        phrase_add(phrase, "%s%.0f", value < 0 ? "−" : "", fabs(value));
    else
        phrase_add(phrase, "%s%.6g", value < 0 ? "−" : "", fabs(value));
}

static void add_bits(Phrase *phrase, const FieldTrace *field) {
    const ElementFields parts = element_fields(field->element);
    phrase_add(phrase, "(");
    for (int32_t bit = field->bits - 1; bit >= 0; bit--) {
        const bool ends_part = bit == parts.mantissa + parts.exponent || bit == parts.mantissa;
        phrase_add(phrase, "%d%s", (int)(field->code >> bit & 1), ends_part ? "·" : "");
    }
    phrase_add(phrase, ") ");
}

void phrase_add_field(Phrase *phrase, const char *name, const FieldTrace *field) {
    phrase_add(phrase, "%s %0*llx ", name, (field->bits + 3) / 4, (unsigned long long)field->code);
    if (field->element == ELEMENT_E8M0 && !isnan(field->value)) {
        phrase_add(phrase, "2^");
        phrase_add_number(phrase, (double)field->code - 127);
        return;
    }
    if (element_fields(field->element).sign && field->bits <= 32)
        add_bits(phrase, field);
    else if (field->element == ELEMENT_UINT || field->element == ELEMENT_INT ||
             field->element == ELEMENT_TABLE)
        phrase_add(phrase, "→ ");
    phrase_add_number(phrase, field->value);
}

#include "model/writer/json_edit.h"

#include "model/support/memory.h"
#include "model/support/span.h"

static const char blanks[] = " \t\r\n";

static const char *past_string(const char *at) {
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return at + (*at != '\0');
}

// The comma or bracket that ends the member which starts here.
static const char *member_end(const char *at) {
    for (int64_t depth = 0; *at && (depth > 0 || (*at != ',' && *at != '}'));) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        at = *at == '"' ? past_string(at) : at + 1;
    }
    return at;
}

// From just after the comma or bracket before the member to the one after it; nullptr text if
// absent.
static Span find_member(const char *object, const char *key) {
    for (const char *at = object; at && (*at == '{' || *at == ',');) {
        const char *start = at + 1;
        const char *name = start + strspn(start, blanks);
        at = member_end(start);
        if (*name == '"' && at - name > 2 &&
            span_is((Span){name + 1, (size_t)(past_string(name) - name - 2)}, key))
            return (Span){start, (size_t)(at - start)};
    }
    return (Span){};
}

static const char *object_within(const char *text, const char *key) {
    const char *document = strchr(text, '{');
    if (!key)
        return document;
    const Span member = find_member(document, key);
    const char *colon = member.text ? strchr(member.text, ':') : nullptr;
    const char *value = colon ? colon + 1 + strspn(colon + 1, blanks) : nullptr;
    return value && *value == '{' ? value : nullptr;
}

static const char *before_blanks(const char *start, const char *at) {
    while (at > start && strchr(blanks, at[-1]))
        at--;
    return at;
}

void json_remove(char *text, const char *within, const char *key) {
    const Span member = find_member(object_within(text, within), key);
    if (!member.text)
        return;
    char *start = text + (member.text - text);
    const bool last = *span_end(member) != ',';
    const char *end = last ? before_blanks(start, span_end(member)) : span_end(member) + 1;
    memmove(start - (last && start[-1] == ','), end, strlen(end) + 1);
}

char *json_append(const char *text, const char *key, const char *value) {
    const char *closing = strchrnul(text, '{');
    while (*closing == '{' || *closing == ',')
        closing = member_end(closing + 1);
    const char *end = before_blanks(text, closing);
    return memory_printf("%.*s%s\n  \"%s\": %s\n}\n", (int)(end - text), text,
                         end > text && end[-1] == '{' ? "" : ",", key, value);
}

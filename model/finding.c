#include "model/finding.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

constexpr int32_t MESSAGE_LIMIT = 4096;

static const char *kept(Findings *findings, const char *text) {
    return text ? arena_text(&findings->texts, text, strlen(text)) : nullptr;
}

void findings_add(Findings *findings, Finding finding, const char *format, ...) {
    char message[MESSAGE_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    finding.message = kept(findings, message);
    finding.kind = kept(findings, finding.kind);
    finding.weight = kept(findings, finding.weight);
    finding.tensor = kept(findings, finding.tensor);
    finding.file = kept(findings, finding.file);
    finding.reading = kept(findings, finding.reading);
    RESERVE(findings->items, findings->count, findings->capacity);
    findings->items[findings->count++] = finding;
}

int64_t findings_count(const Findings *findings, Severity severity) {
    int64_t count = 0;
    for (int64_t i = 0; i < findings->count; i++)
        count += findings->items[i].severity == severity;
    return count;
}

void findings_free(Findings *findings) {
    free(findings->items);
    arena_free(&findings->texts);
    *findings = (Findings){};
}

const char *severity_name(Severity severity) {
    static const char *const names[] = {"note", "warning", "error"};
    return names[severity];
}

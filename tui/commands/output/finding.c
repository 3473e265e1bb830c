#include "tui/commands/output/finding.h"

void json_finding(Json *json, const Finding *finding) {
    json_object(json, NULL);
    json_text(json, "kind", finding->kind);
    json_text(json, "severity", severity_name(finding->severity));
    json_text_if_any(json, "weight", finding->weight);
    if (finding->has_expert)
        json_integer(json, "expert", finding->expert);
    json_text_if_any(json, "tensor", finding->tensor);
    json_text_if_any(json, "file", finding->file);
    if (finding->has_offset)
        json_integer(json, "offset", finding->offset);
    if (finding->has_index)
        json_shape(json, "index", &finding->index);
    if (finding->count)
        json_integer(json, "count", finding->count);
    json_text_if_any(json, "reading", finding->reading);
    if (finding->has_fitted)
        json_number(json, "fitted", finding->fitted);
    json_text(json, "message", finding->message);
    json_close(json);
}

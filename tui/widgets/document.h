// JSON as a list of lines, with the values in one column and long ones wrapped.
#pragma once

#include <cJSON.h>

#include "model/support/memory.h"
#include "tui/widgets/list.h"

typedef struct {
    const char *title;
    const cJSON *json; // an object; nullptr leaves the section out
} DocumentSection;

// Starts zeroed.
typedef struct {
    struct DocumentLine *lines;
    int64_t count, capacity;
    int32_t key_cols, cols;
    const cJSON *source; // its first section's
    List list;
    Arena arena;
} Document;

// Lays it out again only if the sections or the width have changed. False if it is empty.
bool document_draw(Document *document, Area area, const DocumentSection *sections, int32_t count);

void document_free(Document *document);

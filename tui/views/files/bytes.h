// The bytes of a file, in hex, coloured by what they are part of.
#pragma once

#include "tui/core/place.h"
#include "tui/widgets/canvas.h"

typedef enum {
    CONTENT_HEADER,
    CONTENT_QUANTISED,
    CONTENT_SCALES, // and every other companion
    CONTENT_PLAIN,
    CONTENT_UNCLAIMED, // by any tensor
    CONTENT_ABSENT,    // beyond the end of a file that is cut short
    CONTENT_KINDS,
} Content;

typedef struct {
    const char *name, *glyph;
    Style style;
} ContentLook;

extern const ContentLook content_looks[CONTENT_KINDS];

Content content_at(const Checkpoint *checkpoint, const Shard *shard, int64_t offset);

// How the bytes are laid out in an area.
typedef struct {
    Area area;
    int32_t width;  // bytes to a line
    int32_t digits; // of an offset
    int64_t top;    // the first line
} HexPage;

// Fills in all but `top`.
void hex_page_plan(HexPage *page, Area area, const Shard *shard);
void hex_page_draw(const HexPage *page, const Checkpoint *checkpoint, const Shard *shard,
                   int64_t cursor);
int64_t hex_page_offset_at(const HexPage *page, int32_t y, int32_t x); // -1 if no byte is there

// A page with this byte in its middle.
void bytes_draw_around(Area area, const Checkpoint *checkpoint, const Shard *shard, int64_t offset);

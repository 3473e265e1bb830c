#include "tui/views/files/bytes.h"

constexpr int32_t GROUP = 8;
constexpr int32_t WIDEST_LINE = 32;

const ContentLook content_looks[CONTENT_KINDS] = {
    [CONTENT_HEADER] = {"header", "▃", STYLE_ACCENT},
    [CONTENT_QUANTISED] = {"quantised", "▇", STYLE_COUNTERPART},
    [CONTENT_SCALES] = {"scales", "▅", STYLE_SCALE},
    [CONTENT_PLAIN] = {"plain", "▆", STYLE_MUTED},
    [CONTENT_UNCLAIMED] = {"unclaimed", "?", STYLE_WARNING},
    [CONTENT_ABSENT] = {"absent", "·", STYLE_ERROR},
};

Content content_at(const Checkpoint *checkpoint, const Shard *shard, int64_t offset) {
    if (offset >= shard->size)
        return CONTENT_ABSENT;
    if (offset < shard->data_start)
        return CONTENT_HEADER;
    const Tensor *tensor = tensor_at_byte(checkpoint, shard, offset);
    if (!tensor)
        return CONTENT_UNCLAIMED;
    const Weight *weight = tensor->weight >= 0 ? &checkpoint->weights[tensor->weight] : nullptr;
    if (weight && weight->tensor_count > 0 && weight->tensors[0] != tensor)
        return CONTENT_SCALES;
    return !weight || weight_is_plain(weight) ? CONTENT_PLAIN : CONTENT_QUANTISED;
}

// Where a byte's digits start, after the offset's; for the byte after the last, the line's text.
static int32_t column_of(const HexPage *page, int32_t byte) {
    return page->digits + 2 + 3 * byte + byte / GROUP;
}

void hex_page_plan(HexPage *page, Area area, const Shard *shard) {
    page->area = area;
    page->digits = clamp_i32(text_width(label_printf("%llx", llabs(shard->size)).text), 8, 16);
    page->width = WIDEST_LINE;
    while (page->width > 1 && column_of(page, page->width) + page->width > area.cols)
        page->width /= 2;
}

static void pen_byte(Pen hex, Pen *text, uint8_t byte, Style style) {
    const bool is_text = byte >= ' ' && byte <= '~';
    pen_text(&hex, byte || style == STYLE_CURSOR ? style : STYLE_FAINT, "%02x", byte);
    pen_text(text,
             style == STYLE_CURSOR ? style
             : is_text             ? STYLE_PLAIN
                                   : STYLE_FAINT,
             "%c", is_text ? byte : '.');
}

// A rule stands before the first byte of a tensor.
static void draw_line(const HexPage *page, Pen line, const Checkpoint *checkpoint,
                      const Shard *shard, int64_t start, const uint8_t *bytes, int64_t cursor) {
    const int32_t count = clamp_i32(shard->size - start, 0, page->width);
    const bool has_cursor = cursor >= start && cursor < start + page->width;
    Pen text = line;
    pen_text(&text, has_cursor ? STYLE_KEY : STYLE_MUTED, "%0*llx", page->digits,
             (unsigned long long)start);
    pen_skip(&text, column_of(page, page->width) - page->digits);
    for (int32_t i = 0; i < count; i++) {
        const Tensor *tensor = tensor_at_byte(checkpoint, shard, start + i);
        const Content content = content_at(checkpoint, shard, start + i);
        Pen hex = line;
        pen_skip(&hex, column_of(page, i) - 1);
        pen_text(&hex, STYLE_STRONG, tensor && tensor->offset == start + i ? "│" : " ");
        pen_byte(hex, &text, bytes[i],
                 start + i == cursor ? STYLE_CURSOR
                 : content == CONTENT_PLAIN || content == CONTENT_UNCLAIMED
                     ? STYLE_PLAIN
                     : content_looks[content].style);
    }
}

void hex_page_draw(const HexPage *page, const Checkpoint *checkpoint, const Shard *shard,
                   int64_t cursor) {
    const int64_t start = page->top * page->width;
    const int64_t size = max_i64(0, min_i64(shard->size - start, page->area.rows * page->width));
    uint8_t *bytes = NEW(uint8_t, size);
    Error error;
    if (size > 0 && !shard_read(shard, start, size, bytes, &error))
        draw_notice(page->area, STYLE_ERROR, "%s", error.message);
    else
        for (int32_t row = 0; row * page->width < size; row++)
            draw_line(page, pen_at(page->area, row), checkpoint, shard, start + row * page->width,
                      bytes + row * page->width, cursor);
    free(bytes);
}

int64_t hex_page_offset_at(const HexPage *page, int32_t y, int32_t x) {
    const int32_t col = x - page->area.x;
    for (int32_t i = 0; i < page->width && area_contains(page->area, y, x); i++)
        if (abs(col - column_of(page, i)) <= 1 || col == column_of(page, page->width) + i)
            return (page->top + y - page->area.y) * page->width + i;
    return -1;
}

void bytes_draw_around(Area area, const Checkpoint *checkpoint, const Shard *shard,
                       int64_t offset) {
    HexPage page;
    hex_page_plan(&page, area, shard);
    page.top = max_i64(0, min_i64(offset, shard->size) / page.width - area.rows / 2);
    hex_page_draw(&page, checkpoint, shard, offset);
}

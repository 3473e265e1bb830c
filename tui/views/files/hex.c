// The bytes of one shard, and what the one under the cursor is part of.
#include "model/support/partition.h"
#include "tui/views/common.h"
#include "tui/views/files/files.h"

constexpr int32_t LENGTH_BYTES = 8;
constexpr int32_t HEX_COLS = 76;
constexpr int32_t WIDE_HEX_COLS = 142;
constexpr int32_t LEAST_PANE_COLS = 36;

static Partition map_axis(const Files *files, const Shard *shard) {
    return (Partition){0, max_i64(1, shard_extent(shard)), max_i64(1, files->map.cols)};
}

static void draw_map(Browser *browser, const Shard *shard) {
    const Files *files = files_state(browser);
    pen_byte_map(pen_at(files->map, 0), browser, shard);
    Pen marker = pen_at(files->map, 1);
    pen_skip(&marker, (int32_t)partition_cell(map_axis(files, shard), files->offset));
    pen_text(&marker, STYLE_KEY, "▲");
}

static const char *untenanted(const Shard *shard, int64_t offset) {
    if (!shard->data_start)
        return "The header cannot be read, so nothing is known of this byte.";
    if (offset >= shard->data_start)
        return "No tensor claims this byte.";
    return !shard->gguf && offset < LENGTH_BYTES ? "The length of the header" : "The header";
}

static void draw_tenant(Pen pen, const Checkpoint *checkpoint, const Shard *shard, int64_t offset) {
    const Tensor *tensor = tensor_at_byte(checkpoint, shard, offset);
    const Style style = content_looks[content_at(checkpoint, shard, offset)].style;
    if (!tensor) {
        pen_text(&pen, style, "%s", untenanted(shard, offset));
        return;
    }
    pen_name(&pen, STYLE_STRONG, tensor->name);
    pen_fact(&pen, "", style, "%s", tensor->dtype);
    pen_fact(&pen, "", STYLE_MUTED, "%s", text_shape(&tensor->shape).text);
    pen_fact(&pen, "byte", STYLE_PLAIN, "%s of %s", text_integer(offset - tensor->offset).text,
             text_integer(tensor->bytes).text);
}

static void pen_value(Pen *pen, const Place *place) {
    const View view = view_of(place->weight, place->matrix);
    const Index index = place_index(place);
    float value = 0;
    Error error;
    Reader *reader = reader_create();
    if (view_decode(reader, &view, (Rect){place->row, place->col, 1, 1}, &value, &error))
        pen_fact(pen, "part of", style_of_sign(value), "%s = %.6g", text_index(&index).text, value);
    reader_destroy(reader);
}

static void draw_readout(Browser *browser, Area area, const Shard *shard) {
    const Session *session = browser->session;
    const int64_t offset = files_state(browser)->offset;
    const Finding *finding = flaws_gravest(
        flaws_within(files_flaws(browser, shard), shard, offset, offset + 1), session);
    draw_tenant(pen_next(&area), session->checkpoint, shard, offset);
    Pen pen = pen_next(&area);
    pen_text(&pen, STYLE_KEY, "0x%llx", (unsigned long long)offset);
    pen_text(&pen, STYLE_MUTED, " = %lld", (long long)offset);
    Place place = {};
    if (place_go_to_byte(&place, session, shard, offset) && !place.weight->problem)
        pen_value(&pen, &place);
    if (finding)
        pen_fact(&pen, "", STYLE_ERROR, "✗ %s", finding->kind);
    if (offset == shard->size - 1)
        pen_fact(&pen, "", shard->shortfall ? STYLE_ERROR : STYLE_MUTED, "the last byte");
    if (shard->data_start && offset >= shard->data_start)
        pen_fact(&pen, "after the header", STYLE_PLAIN, "+%lld",
                 (long long)(offset - shard->data_start));
}

void hex_draw(Browser *browser, Area area) {
    Files *files = files_state(browser);
    HexPage *page = &files->hex;
    const Shard *shard = files_shard(browser);
    if (shard->size <= 0) {
        draw_notice(area, STYLE_ERROR, "%s is %s.", shard->name, shard->size ? "missing" : "empty");
        return;
    }
    files->map = area_take_top(&area, area.rows > 8 ? 2 : 0);
    const Area readout = area_take_bottom(&area, 2);
    area_take_bottom(&area, area.rows > 20);
    const int32_t spare =
        area.cols - 4 - (area.cols > WIDE_HEX_COLS + 60 ? WIDE_HEX_COLS : HEX_COLS);
    if (spare >= LEAST_PANE_COLS && shard->data_start)
        tensors_draw(browser, area_take_pane(&area, spare), shard, files->offset);
    hex_page_plan(page, area, shard);
    // A step scrolls by a line, and a jump puts the cursor in the middle.
    const int64_t line = files->offset / page->width;
    if (line < page->top - 1 || line > page->top + area.rows)
        page->top = line - area.rows / 2;
    page->top = min_i64(max_i64(page->top, line + 1 - area.rows), line);
    page->top = max_i64(0, min_i64(page->top, ceil_div(shard->size, page->width) - area.rows));
    draw_map(browser, shard);
    hex_page_draw(page, browser->session->checkpoint, shard, files->offset);
    draw_readout(browser, readout, shard);
}

static void go_to(Browser *browser, int64_t offset) {
    files_go_to(browser, files_state(browser)->shards.cursor, offset);
}

void hex_move(Browser *browser, Move movement) {
    const Files *files = files_state(browser);
    const int64_t line = files->hex.width;
    const int64_t steps[] = {[MOVE_UP] = -line,
                             [MOVE_DOWN] = line,
                             [MOVE_LEFT] = -1,
                             [MOVE_RIGHT] = 1,
                             [MOVE_PAGE_UP] = -line * files->hex.area.rows,
                             [MOVE_PAGE_DOWN] = line * files->hex.area.rows,
                             [MOVE_FIRST] = -files->offset,
                             [MOVE_LAST] = INT64_MAX};
    go_to(browser, sum_saturating(files->offset, steps[movement]));
}

void hex_click(Browser *browser, int32_t y, int32_t x) {
    const Files *files = files_state(browser);
    const Shard *shard = files_shard(browser);
    const int64_t offset = hex_page_offset_at(&files->hex, y, x);
    if (shard && area_contains(files->map, y, x))
        go_to(browser, partition_edge(map_axis(files, shard), x - files->map.x));
    else if (offset >= 0)
        go_to(browser, offset);
}

void hex_step_tensor(Browser *browser) {
    const Checkpoint *checkpoint = browser->session->checkpoint;
    const Shard *shard = files_shard(browser);
    const int64_t offset = files_state(browser)->offset;
    const bool goes_on = browser_pressed(browser, "n");
    const int64_t index = goes_on ? tensors_up_to(checkpoint, shard, offset)
                                  : tensors_up_to(checkpoint, shard, offset - 1) - 1;
    if (index >= 0 && index < checkpoint->tensor_count && checkpoint->tensors[index].shard == shard)
        go_to(browser, checkpoint->tensors[index].offset);
    else
        browser_say(browser, STYLE_MUTED, "this file has no %s tensor",
                    goes_on ? "later" : "earlier");
}

bool hex_has_weight(Browser *browser) {
    const Files *files = files_state(browser);
    const Shard *shard = files_shard(browser);
    const Tensor *tensor =
        shard ? tensor_at_byte(browser->session->checkpoint, shard, files->offset) : nullptr;
    return files->page == PAGE_HEX && tensor && tensor->weight >= 0;
}

void hex_open_value(Browser *browser) {
    go_to(browser, files_state(browser)->offset);
    browser_show(browser, &block_view);
}

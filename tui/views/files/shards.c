// The list of shards: the status of each, and a map of its bytes.
#include "model/support/partition.h"
#include "tui/views/common.h"
#include "tui/views/files/files.h"

constexpr int32_t SIZE_COLS = 10;
constexpr int32_t STATUS_COLS = 18;
constexpr int32_t LEAST_MAP_COLS = 12;
constexpr int32_t DETAIL_ROWS = 7;
constexpr int32_t WIDE_TENSOR_COLS = 90;
constexpr int32_t WIDE_STATUS_COLS = 25;
constexpr int32_t WIDE_FROM_COLS = 110;

int64_t shard_extent(const Shard *shard) {
    return sum_saturating(max_i64(0, shard->size), shard->shortfall);
}

static void pen_content(Pen *pen, Content content) {
    pen_text(pen, content_looks[content].style, "%s", content_looks[content].glyph);
}

// A column shows the byte in its middle, but the first and the last show the file's ends.
void pen_byte_map(Pen pen, Browser *browser, const Shard *shard) {
    const Session *session = browser->session;
    const Flaws flaws = files_flaws(browser, shard);
    const Partition axis = {0, max_i64(1, shard_extent(shard)), pen_room(&pen)};
    for (int64_t col = 0; col < axis.cells; col++) {
        const int64_t start = partition_edge(axis, col);
        const int64_t end = partition_edge(axis, col + 1);
        const Finding *finding = flaws_gravest(flaws_within(flaws, shard, start, end), session);
        const int64_t sample = col == 0                ? start
                               : col == axis.cells - 1 ? end - 1
                                                       : start + (end - start) / 2;
        Pen cell = pen_take(&pen, 1);
        if (finding)
            pen_mark(&cell, mark_of_severity(finding->severity));
        else
            pen_content(&cell, content_at(session->checkpoint, shard, sample));
    }
}

void pen_shard_status(Pen *pen, Browser *browser, const Shard *shard) {
    const Finding *finding = flaws_gravest(files_flaws(browser, shard), browser->session);
    const Mark mark = shard->problem ? MARK_ERROR
                      : finding      ? mark_of_severity(finding->severity)
                                     : MARK_NONE;
    if (mark == MARK_NONE) {
        pen_text(pen, STYLE_GOOD,
                 browser->session->checked && shard->asked && !browser->session->source.glob_count
                     ? "✓ checked"
                     : "✓ header");
        return;
    }
    pen_mark(pen, mark);
    pen_text(pen, mark == MARK_ERROR ? STYLE_ERROR : STYLE_WARNING, "%s",
             shard->problem ? shard->problem : finding->kind);
}

static int32_t status_cols(int32_t cols) {
    return cols >= WIDE_FROM_COLS ? WIDE_STATUS_COLS : STATUS_COLS;
}

static void draw_row(Pen pen, Browser *browser, const Shard *shard, int32_t name_cols) {
    const int32_t cols = pen_room(&pen);
    pen_skip(&pen, 1);
    Pen name = pen_take(&pen, name_cols);
    pen_name(&name, STYLE_PLAIN, shard->name);
    pen_right(&pen, SIZE_COLS, STYLE_PLAIN, "%s",
              shard->size < 0 ? "" : text_bytes(shard->size).text);
    pen_skip(&pen, 2);
    Pen status = pen_take(&pen, status_cols(cols));
    pen_take_right(&status, 1);
    pen_shard_status(&status, browser, shard);
    pen_take_right(&pen, 1);
    pen_byte_map(pen, browser, shard);
}

static void draw_legend(Pen pen) {
    pen_skip(&pen, 1);
    for (int32_t content = 0; content < CONTENT_KINDS; content++) {
        pen_content(&pen, (Content)content);
        pen_text(&pen, STYLE_MUTED, " %s  ", content_looks[content].name);
    }
}

static int64_t count_tensors(const Checkpoint *checkpoint, const Shard *shard) {
    return tensors_up_to(checkpoint, shard, INT64_MAX) - tensors_up_to(checkpoint, shard, -1);
}

static void draw_tensor(Pen pen, const Session *session, const Tensor *tensor) {
    const Checkpoint *checkpoint = session->checkpoint;
    const Style style = content_looks[content_at(checkpoint, tensor->shard, tensor->offset)].style;
    pen_text(&pen, STYLE_MUTED, "%08llx ", (unsigned long long)tensor->offset);
    pen_mark(&pen, tensor->lost ? MARK_ERROR : MARK_NONE);
    if (pen_room(&pen) >= WIDE_TENSOR_COLS) {
        pen_left(&pen, 8, style, "%s", tensor->dtype);
        pen_right(&pen, 16, STYLE_MUTED, "%s", text_shape(&tensor->shape).text);
        pen_right(&pen, SIZE_COLS + 2, STYLE_PLAIN, "%s  ", text_bytes(tensor->bytes).text);
        pen_name(&pen, STYLE_PLAIN, tensor->name);
    } else {
        pen_name(&pen, style, tensor->name);
    }
}

void tensors_draw(Browser *browser, Area area, const Shard *shard, int64_t offset) {
    const Checkpoint *checkpoint = browser->session->checkpoint;
    const Tensor *current = tensor_at_byte(checkpoint, shard, offset);
    const int64_t first = tensors_up_to(checkpoint, shard, -1);
    const int64_t end = tensors_up_to(checkpoint, shard, INT64_MAX);
    if (first == end || area.rows < 3)
        return;
    draw_heading(&area, "Tensors");
    const int64_t top = tensors_up_to(checkpoint, shard, offset) - 1 - area.rows / 2;
    for (int64_t i = max_i64(first, min_i64(top, end - area.rows)); i < end && area.rows > 0; i++) {
        Pen pen = pen_next(&area);
        if (&checkpoint->tensors[i] == current)
            pen_backdrop(&pen, BACKDROP_BAND);
        draw_tensor(pen, browser->session, &checkpoint->tensors[i]);
    }
}

static void draw_detail(Browser *browser, Area area, const Shard *shard) {
    const Session *session = browser->session;
    const Flaws flaws = files_flaws(browser, shard);
    draw_heading(&area, "%s", shard->name);
    Pen pen = pen_next(&area);
    if (shard->size >= 0)
        pen_text(&pen, STYLE_PLAIN, "%s bytes", text_integer(shard->size).text);
    if (shard->shortfall)
        pen_fact(&pen, "of", STYLE_ERROR, "%s", text_integer(shard_extent(shard)).text);
    if (shard->data_start) {
        pen_fact(&pen, "", STYLE_ACCENT, shard->gguf ? "GGUF" : "safetensors");
        pen_fact(&pen, "tensors", STYLE_PLAIN, "%s",
                 text_integer(count_tensors(session->checkpoint, shard)).text);
        pen_fact(&pen, "data from", STYLE_PLAIN, "0x%llx", (unsigned long long)shard->data_start);
    }
    for (int64_t i = 0; i < flaws.count && area.rows > 0; i++) {
        const Finding *finding = &session->findings.items[flaws.items[i].finding];
        area_take_top(&area, area.rows > DETAIL_ROWS);
        Area text = area_take_top(&area, 1 + paragraph_rows(finding->message, area.cols - 2));
        pen = pen_next(&text);
        pen_mark(&pen, mark_of_severity(finding->severity));
        pen_text(&pen, STYLE_STRONG, "%s", finding->kind);
        if (finding->has_offset)
            pen_fact(&pen, "at", STYLE_ACCENT, "0x%llx", (unsigned long long)finding->offset);
        if (finding->weight)
            pen_fact(&pen, "in", STYLE_PLAIN, "%s", finding->weight);
        area_take_left(&text, 2);
        draw_paragraph(&text, STYLE_PLAIN, "%s", finding->message);
    }
    area_take_top(&area, 1);
    tensors_draw(browser, area, shard, files_state(browser)->offset);
}

void shards_draw(Browser *browser, Area area) {
    const Checkpoint *checkpoint = browser->session->checkpoint;
    List *list = &files_state(browser)->shards;
    Pen head = pen_next(&area);
    const int32_t rows = area.rows - (area.rows > 2 * DETAIL_ROWS ? DETAIL_ROWS + 2 : 0);
    const int64_t end =
        list_layout(list, area_take_top(&area, clamp_i32(checkpoint->shard_count, 0, rows)),
                    checkpoint->shard_count);
    int32_t name_cols = 4;
    for (int64_t line = list->top; line < end; line++)
        name_cols = clamp_i32(text_width(checkpoint->shards[line].name), name_cols,
                              area.cols - SIZE_COLS - status_cols(area.cols) - LEAST_MAP_COLS - 4);
    pen_left(&head, name_cols + 1, STYLE_HEADING, " FILE");
    pen_right(&head, SIZE_COLS, STYLE_HEADING, "SIZE");
    pen_left(&head, status_cols(area.cols) + 2, STYLE_HEADING, "  STATUS");
    pen_text(&head, STYLE_HEADING, "BYTES");
    for (int64_t line = list->top; line < end; line++)
        draw_row(list_pen(list, line), browser, &checkpoint->shards[line], name_cols);
    area_take_top(&area, area.rows > DETAIL_ROWS + 2);
    draw_legend(pen_next(&area));
    area_take_top(&area, 1);
    draw_detail(browser, area, files_shard(browser));
}

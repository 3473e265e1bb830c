#include "tui/views/findings/detail.h"

#include "model/analysis/check/check.h"
#include "tui/views/files/bytes.h"

constexpr int32_t LABEL_COLS = 9;

static Pen labelled(Area *area, const char *label) {
    Pen pen = pen_next(area);
    pen_left(&pen, LABEL_COLS, STYLE_MUTED, "%s", label);
    return pen;
}

static void draw_whereabouts(Area *area, const Finding *finding) {
    if (finding->weight || finding->tensor) {
        Pen pen = labelled(area, finding->tensor ? "tensor" : "weight");
        pen_name(&pen, STYLE_PLAIN, finding->tensor ? finding->tensor : finding->weight);
        if (finding->has_expert)
            pen_fact(&pen, "expert", STYLE_PLAIN, "%lld", (long long)finding->expert);
    }
    if (finding->file) {
        Pen pen = labelled(area, "file");
        pen_name(&pen, STYLE_PLAIN, finding->file);
        if (finding->has_offset)
            pen_fact(&pen, "byte", STYLE_ACCENT, "0x%llx", (unsigned long long)finding->offset);
    }
    if (finding->has_index) {
        Pen pen = labelled(area, "first at");
        pen_text(&pen, STYLE_PLAIN, "%s", text_index(&finding->index).text);
    }
    if (finding_has_reading(finding)) {
        Pen pen = labelled(area, "read as");
        pen_text(&pen, STYLE_GOOD, "%s", finding->reading);
        pen_fact(&pen, "", STYLE_ACCENT, "press a to apply it");
    }
}

const Shard *blamed_shard(const Session *session, const Finding *finding) {
    return finding->file ? shard_named(session->checkpoint, finding->file) : nullptr;
}

void detail_draw(Area area, const Session *session, const Finding *finding) {
    draw_paragraph(&area, STYLE_PLAIN, "%s", finding->message);
    area_take_top(&area, area.rows > 4);
    draw_whereabouts(&area, finding);
    const Shard *shard = blamed_shard(session, finding);
    if (shard && finding->has_offset && area.rows >= 4) {
        area_take_top(&area, 1);
        bytes_draw_around(area_take_top(&area, 7), session->checkpoint, shard, finding->offset);
    }
}

static int32_t coverage_rows(const char *list, int32_t cols) {
    return *list ? paragraph_rows(list, cols - LABEL_COLS - 3) : 0;
}

static void draw_covered(Area *area, const char *label, const char *list) {
    Area lines = area_take_top(area, coverage_rows(list, area->cols));
    Pen pen = pen_at(area_take_left(&lines, LABEL_COLS + 3), 0);
    pen_text(&pen, STYLE_HEADING, "%s", label);
    draw_paragraph(&lines, STYLE_MUTED, "%s", list);
}

void detail_draw_coverage(Area *area, const Job *job, int32_t rows_needed) {
    if (!job || job_is_active(job))
        return;
    const CheckSummary *summary = job->result;
    const int32_t rows =
        coverage_rows(summary->tested, area->cols) + coverage_rows(summary->untested, area->cols);
    if (rows + rows_needed >= area->rows)
        return;
    Area lines = area_take_bottom(area, rows);
    draw_covered(&lines, "Tested", summary->tested);
    draw_covered(&lines, "Not tested", summary->untested);
}

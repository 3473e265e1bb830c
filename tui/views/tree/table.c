// The columns of the tree.
#include "tui/views/common.h"
#include "tui/views/tree/tree.h"
#include "tui/widgets/chart.h"

constexpr int32_t BITS_COLS = 6;
constexpr int32_t SIZE_COLS = 10;
constexpr int32_t ERROR_COLS = 8;
constexpr int32_t LEAST_NAME_COLS = 27;
constexpr int32_t AMPLE_NAME_COLS = 34;
constexpr int32_t BAR_COLS = 12;
constexpr int32_t MEASURED_NODES = 512;

// Their widths; 0 for one that is left out.
typedef struct {
    int32_t name, format, shape, bits, size, error, bar;
} Columns;

static int32_t claim(int32_t *spare, int32_t cols) {
    cols = *spare >= cols ? cols : 0;
    *spare -= cols;
    return cols;
}

// The widest format and shape, which a few nodes are enough to tell.
static Columns measure_columns(const Outline *outline) {
    Columns widest = {.format = 7, .shape = 6};
    for (int32_t node = 1; node < outline->node_count && node < MEASURED_NODES; node++) {
        const Item *item = &outline->items[outline->nodes[node].first];
        widest.format = clamp_i32(1 + text_width(item->format), widest.format, 12);
        widest.shape = clamp_i32(1 + text_width(text_shape(item->shape).text), widest.shape, 20);
    }
    return widest;
}

static Columns plan_columns(const Tree *tree, int32_t cols) {
    int32_t spare = cols - LEAST_NAME_COLS;
    Columns columns = measure_columns(tree->outline);
    columns.format = claim(&spare, columns.format);
    columns.size = claim(&spare, SIZE_COLS);
    columns.error = tree->gauge != GAUGE_NONE && !tree->is_stored ? claim(&spare, ERROR_COLS) : 0;
    columns.shape = claim(&spare, columns.shape);
    columns.bits = claim(&spare, BITS_COLS);
    const int32_t beyond = spare + LEAST_NAME_COLS - AMPLE_NAME_COLS * (tree->is_flat ? 3 : 2) / 2;
    columns.bar = beyond >= 5 ? claim(&spare, clamp_i32(beyond, 0, BAR_COLS + spare / 3)) : 0;
    columns.name = LEAST_NAME_COLS + spare;
    return columns;
}

static void pen_head(Pen *pen, const Tree *tree, int32_t cols, const char *title, Sort sort) {
    const bool is_sorted = tree->sort == sort;
    pen_right(pen, cols, is_sorted ? STYLE_KEY : STYLE_HEADING, "%s%s", is_sorted ? "▾" : "",
              title);
}

static void draw_head(const Tree *tree, Pen pen, const Columns *columns) {
    Pen name = pen_take(&pen, columns->name);
    pen_text(&name, STYLE_HEADING, tree->is_stored ? "  STORED TENSOR" : "  NAME");
    if (tree->filter[0])
        pen_text(&name, STYLE_ACCENT, "  /%s  %s of %s", tree->filter,
                 text_integer(tree->branches[0].totals.count).text,
                 text_integer(tree->outline->item_count).text);
    pen_left(&pen, columns->format, STYLE_HEADING, tree->is_stored ? " DTYPE" : " FORMAT");
    pen_right(&pen, columns->shape, STYLE_HEADING, "SHAPE");
    pen_head(&pen, tree, columns->bits, "BITS", SORT_BITS);
    pen_head(&pen, tree, columns->size, "SIZE", SORT_SIZE);
    pen_head(&pen, tree, columns->error, "ERROR", SORT_ERROR);
}

static void draw_name(Tree *tree, Pen pen, const Row *row, const Totals *totals) {
    const bool opens = tree_row_opens(tree, row);
    const bool is_open = opens && tree_is_open(tree, row->node);
    const bool is_odd = totals->has_odd && (!is_open || tree->outline->nodes[row->node].is_leaf);
    if (totals->mark != MARK_NONE || is_odd) {
        Pen mark = pen_take_right(&pen, 2);
        if (totals->mark != MARK_NONE)
            pen_mark(&mark, totals->mark);
        else
            pen_text(&mark, STYLE_WARNING, "≠");
    }
    pen_repeat(&pen, STYLE_FAINT, theme_has_ramps() ? "│ " : "  ",
               clamp_i32(row->depth - 1, 0, pen_room(&pen) / 4));
    pen_left(&pen, 2, STYLE_MUTED, !opens || row->depth == 0 ? " " : is_open ? "▾" : "▸");
    pen_row_label(&pen, tree, row);
}

// A sum of which only a part has been measured is marked as approximate.
static void draw_error(Pen *pen, int32_t cols, const Totals *totals) {
    const double error = totals_error(totals);
    if (!totals->measured)
        pen_right(pen, cols, STYLE_FAINT, "·");
    else if (totals->measured < totals->count)
        pen_right(pen, cols, STYLE_MUTED, "≈%s", text_percent(error).text);
    else
        pen_right(pen, cols, error == 0 ? STYLE_MUTED : style_of_error(error), "%s",
                  text_percent(error).text);
}

static void draw_row(Tree *tree, Pen pen, const Columns *columns, const Row *row) {
    const Totals totals = tree_row_totals(tree, row);
    const OutlineNode *node = &tree->outline->nodes[row->node];
    const bool is_group = row->item < 0 && !node->is_leaf;
    const bool has_shape = !is_group && (totals.count == 1 || !node->is_mixed);
    const double bits = totals_bits(&totals);
    draw_name(tree, pen_take(&pen, columns->name), row, &totals);
    pen_left(&pen, columns->format, style_of_bits(bits), " %s",
             totals.format && !(is_group && tree_is_open(tree, row->node)) ? totals.format : "");
    pen_right(&pen, columns->shape, STYLE_MUTED, "%s",
              has_shape ? text_shape(tree->outline->items[totals.example].shape).text : "");
    pen_right(&pen, columns->bits, STYLE_PLAIN, "%s",
              (isfinite(bits) ? text_fixed(bits, bits < 9.995 ? 2 : 1) : (Label){"-"}).text);
    pen_right(&pen, columns->size, STYLE_PLAIN, "%s", text_bytes(totals.bytes).text);
    draw_error(&pen, columns->error, &totals);
    pen_skip(&pen, 1);
    const Totals *all = &tree->branches[0].totals;
    const double error = totals_error(&totals);
    if (columns->error)
        pen_bar(&pen, columns->bar - 1,
                style_of_error(error) != STYLE_PLAIN ? style_of_error(error)
                : is_group                           ? STYLE_FAINT
                                                     : STYLE_POSITIVE,
                error / fmin(1, all->worst_rel_rms));
    else
        pen_bar(&pen, columns->bar - 1, is_group ? STYLE_FAINT : style_of_bits(bits),
                (double)totals.bytes / (double)all->bytes);
}

void tree_draw_table(Tree *tree, Area area) {
    const Columns columns = plan_columns(tree, area.cols);
    draw_head(tree, pen_next(&area), &columns);
    const int64_t end = list_layout(&tree->list, area, tree->row_count);
    for (int64_t line = tree->list.top; line < end; line++)
        draw_row(tree, list_pen(&tree->list, line), &columns, &tree->rows[line]);
    if (tree->row_count == 0 && tree->filter[0])
        draw_notice(area, STYLE_MUTED, "Nothing matches. Esc clears the filter.");
    else if (tree->row_count == 0 && tree->session->findings.count > 0)
        draw_notice(area, STYLE_ERROR, "%s", tree->session->findings.items[0].message);
    else if (tree->row_count == 0)
        draw_notice(area, STYLE_MUTED, "This checkpoint holds no tensors.");
}

#include "tui/widgets/list.h"

#include "quant/basics.h"

int64_t move_along(Move movement, int64_t at, int64_t count, int64_t page) {
    switch (movement) {
    case MOVE_UP: at--; break;
    case MOVE_DOWN: at++; break;
    case MOVE_PAGE_UP: at -= max_i64(1, page); break;
    case MOVE_PAGE_DOWN: at += max_i64(1, page); break;
    case MOVE_FIRST: at = 0; break;
    case MOVE_LAST: at = count - 1; break;
    default: break;
    }
    return max_i64(0, min_i64(at, count - 1));
}

void list_move(List *list, Move movement, int64_t count) {
    list->cursor = move_along(movement, list->cursor, count, list->area.rows - 1);
}

bool list_click(List *list, int32_t y, int32_t x, int64_t count) {
    const int64_t line = list->top + y - list->area.y;
    if (!area_contains(list->area, y, x) || line >= count)
        return false;
    list->cursor = line;
    return true;
}

int64_t list_layout(List *list, Area area, int64_t count) {
    const int64_t margin = min_i64(2, max_i64(0, area.rows - 1) / 2);
    list->area = area;
    list->cursor = max_i64(0, min_i64(list->cursor, count - 1));
    list->top = max_i64(list->top, list->cursor + margin + 1 - area.rows);
    list->top = min_i64(list->top, min_i64(list->cursor - margin, count - area.rows));
    list->top = max_i64(list->top, 0);
    return min_i64(count, list->top + area.rows);
}

Pen list_pen(const List *list, int64_t line) {
    Pen pen = pen_at(list->area, (int32_t)(line - list->top));
    if (line == list->cursor)
        pen_backdrop(&pen, BACKDROP_SELECTED);
    return pen;
}

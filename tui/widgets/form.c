#include "tui/widgets/form.h"

constexpr int32_t LABEL_COLS = 14;
constexpr int32_t VALUE_COLS = 24;

void form_draw(List *list, Area *area, const Field *fields, int32_t count) {
    const int64_t end = list_layout(list, area_take_top(area, count), count);
    for (int64_t line = list->top; line < end; line++) {
        const Field *field = &fields[line];
        const bool shows_arrows = field->turns && line == list->cursor;
        Pen pen = list_pen(list, line);
        pen_left(&pen, LABEL_COLS, STYLE_MUTED, " %s", field->label);
        pen_text(&pen, STYLE_KEY, shows_arrows ? "◂ " : "  ");
        Pen value = pen_take(&pen, clamp_i32(text_width(field->value) + 2, VALUE_COLS, INT32_MAX));
        pen_name(&value, STYLE_STRONG, field->value);
        pen_text(&value, STYLE_KEY, shows_arrows ? " ▸" : "");
        pen_text(&pen, STYLE_MUTED, "%s", field->note);
    }
}

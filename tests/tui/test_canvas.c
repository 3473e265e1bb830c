// Draws with the widgets on a curses screen that goes nowhere, and reads it back.
#include <curses.h>
#include <locale.h>

#include "tests/support/testing.h"
#include "tui/widgets/chart.h"
#include "tui/widgets/prompt.h"

constexpr int32_t ROWS = 8;
constexpr int32_t COLS_USED = 40;

static Arena texts;

static int start_screen(void **) {
    setlocale(LC_ALL, "C.UTF-8");
    setenv("NO_COLOR", "1", 1);
    FILE *nowhere = fopen("/dev/null", "r+e");
    if (!newterm("xterm-256color", nowhere, nowhere))
        return 1;
    theme_start();
    return resizeterm(ROWS, COLS_USED) != OK;
}

static Area blank(int32_t rows, int32_t cols) {
    werase(stdscr);
    return (Area){0, 0, rows, cols};
}

// Without its trailing spaces.
static const char *line(int32_t row) {
    wchar_t characters[4 * COLS_USED];
    mvwinnwstr(stdscr, row, 0, characters, COUNT_OF(characters) - 1);
    char *text = arena_printf(&texts, "%ls", characters);
    for (size_t end = strlen(text); end > 0 && text[end - 1] == ' ';)
        text[--end] = '\0';
    return text;
}

TEST(text_is_clipped_by_columns_at_the_end_and_a_name_at_the_start) {
    Area area = blank(4, 6);
    Pen pen = pen_next(&area);
    pen_text(&pen, STYLE_PLAIN, "abcdef");
    pen_text(&pen, STYLE_PLAIN, "more");
    pen = pen_next(&area);
    pen_text(&pen, STYLE_PLAIN, "重み重み");
    pen = pen_next(&area);
    pen_name(&pen, STYLE_PLAIN, "layers.3.up");
    pen = pen_next(&area);
    pen_text(&pen, STYLE_PLAIN, "%s", "\033%n");
    assert_string_equal(line(0), "abcdef");
    assert_string_equal(line(1), "重み…");
    assert_string_equal(line(2), "….3.up");
    assert_string_equal(line(3), "\\x1b%n");
}

TEST(columns_keep_their_place_and_a_fact_is_whole_or_absent) {
    Pen pen = pen_at(blank(1, 20), 0);
    pen_left(&pen, 4, STYLE_PLAIN, "toolong");
    pen_right(&pen, 4, STYLE_PLAIN, "重");
    pen_fact(&pen, "cosine", STYLE_PLAIN, "0.99999");
    pen_fact(&pen, "rms", STYLE_PLAIN, "1.5");
    assert_string_equal(line(0), "too…  重  rms 1.5");
}

TEST(a_paragraph_wraps_at_spaces_then_at_dots) {
    static const char text[] = "one two model.layers.3.down_proj";
    Area area = blank(3, 10);
    draw_paragraph(&area, STYLE_PLAIN, text);
    assert_string_equal(line(0), "one two");
    assert_string_equal(line(1), "model.");
    assert_string_equal(line(2), "layers.3.…");
    assert_string_equal(line(3), "");
    assert_int_equal(paragraph_rows(text, 10), 4);
}

TEST(columns_rise_by_eighths_and_anything_above_zero_shows) {
    const Column columns[] = {{.height = 0},
                              {.height = 1e-9},
                              {.height = 0.25},
                              {.height = 1},
                              {.height = 0.5, .overlay = 1, .has_overlay = true},
                              {.height = 2}};
    draw_columns(blank(2, COUNT_OF(columns)), columns);
    assert_string_equal(line(0), "   █o↑");
    assert_string_equal(line(1), " ▁▄███");
}

static void draw_everything(Area area) {
    static const char text[] = "a name 重み重み that.is.much.too.long \033[2J";
    Prompt prompt = {};
    prompt_set(&prompt, text);
    prompt_suggest(&prompt, text, text);
    prompt_draw(&prompt, pen_at(area, area.rows - 1), area, text, text);
    prompt_clear_suggestions(&prompt);
    draw_box(area, 5, 30, text);
    draw_notice(area, STYLE_PLAIN, text);
    Area pane = area_take_pane(&area, 4);
    draw_heading(&pane, text);
    draw_paragraph(&pane, STYLE_PLAIN, text);
    Pen pen = pen_next(&area);
    pen_backdrop(&pen, BACKDROP_SELECTED);
    pen_right(&pen, 9, STYLE_PLAIN, text);
    pen_bar(&pen, 9, STYLE_PLAIN, INFINITY);
    pen = pen_next(&area);
    pen_shades(&pen, RAMP_ERROR, 0.5, NAN);
    pen_swatch(&pen, RAMP_ERROR, 1, text);
}

TEST(nothing_is_drawn_outside_an_area_of_any_size) {
    for (int32_t rows = 0; rows < ROWS - 1; rows++) {
        for (int32_t cols = 0; cols < COLS_USED - 2; cols++) {
            const Area area = area_inset(blank(rows + 2, cols + 2), 1, 1);
            draw_everything(area);
            for (int32_t y = 0; y < ROWS; y++)
                for (int32_t x = 0; x < COLS_USED; x++)
                    assert_true(area_contains(area, y, x) || mvwinch(stdscr, y, x) == ' ');
        }
    }
}

TEST(a_list_scrolls_to_keep_its_cursor_in_sight) {
    List list = {};
    const Area area = {3, 0, 10, 20};
    assert_int_equal(list_layout(&list, area, 1000000), 10);
    list_move(&list, MOVE_LAST, 1000000);
    assert_int_equal(list_layout(&list, area, 1000000), 1000000);
    assert_true(list_click(&list, 4, 5, 1000000));
    assert_int_equal(list.cursor, 999991);
    assert_int_equal(list_layout(&list, area, 3), 3);
    assert_int_equal(list.cursor, 2);
    assert_false(list_click(&list, 6, 5, 3));
}

TEST(the_prompt_edits_whole_characters_and_completes) {
    Prompt prompt = {};
    prompt_set(&prompt, "a.重みx");
    prompt_press(&prompt, "Left", false);
    prompt_press(&prompt, "Backspace", false);
    prompt_press(&prompt, "é", true);
    assert_string_equal(prompt.text, "a.重éx");
    prompt_press(&prompt, "^W", false);
    prompt_press(&prompt, "Delete", false);
    prompt_offer(&prompt, "a.重み", "");
    prompt_offer(&prompt, "a.重む", "");
    prompt_offer(&prompt, "other", "");
    assert_int_equal(prompt_press(&prompt, "Tab", false), PROMPT_EDITED);
    assert_string_equal(prompt.text, "a.重");
    prompt_press(&prompt, "Up", false);
    assert_int_equal(prompt_press(&prompt, "Enter", false), PROMPT_ACCEPTED);
    assert_string_equal(prompt.text, "a.重む");
    prompt_clear_suggestions(&prompt);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_clipped_by_columns_at_the_end_and_a_name_at_the_start),
        cmocka_unit_test(columns_keep_their_place_and_a_fact_is_whole_or_absent),
        cmocka_unit_test(a_paragraph_wraps_at_spaces_then_at_dots),
        cmocka_unit_test(columns_rise_by_eighths_and_anything_above_zero_shows),
        cmocka_unit_test(nothing_is_drawn_outside_an_area_of_any_size),
        cmocka_unit_test(a_list_scrolls_to_keep_its_cursor_in_sight),
        cmocka_unit_test(the_prompt_edits_whole_characters_and_completes),
    };
    return cmocka_run_group_tests(tests, start_screen, nullptr);
}

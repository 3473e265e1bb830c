#include "tui/commands/output/table.h"

#include <string.h>

#include "model/support/memory.h"
#include "tui/text.h"

constexpr int32_t GAP = 2;
constexpr int32_t WIDEST_COLUMN = 120; // a longer cell pushes the rest of its own row along
constexpr int32_t PRINTABLE_SIZE = 8 * WIDEST_COLUMN;
constexpr int32_t NARROWEST_TEXT = 28; // of a name that is cut, and of the room for a remark
constexpr int32_t REMARK_INDENT = 4;   // of one that has no such room, on a line of its own
// A longer table is printed in batches, whose columns can only widen.
constexpr int32_t BATCH_ROWS = 20000;

typedef enum { CELL_TEXT, CELL_REMARK, CELL_END } CellKind;

typedef struct {
    const char *text;
    int32_t width;
    Style style;
    CellKind kind;
} Cell;

struct Table {
    Column columns[TABLE_COLUMN_LIMIT];
    int32_t column_count;
    int32_t widths[TABLE_COLUMN_LIMIT]; // of the cells; 0 while a column is empty
    int32_t shown[TABLE_COLUMN_LIMIT];  // the widths under the last heading; 0 if left out
    int32_t cut;                        // the column whose longer cells lose their beginning, or -1
    int32_t dropped;                    // spare columns that had no room
    int32_t column;                     // of the next cell
    Cell *cells;
    int64_t cell_count, cell_capacity, row_count;
    Arena texts;
};

Table *table_create(const Column *columns, int32_t count) {
    Table *table = NEW(Table, 1);
    table_add_columns(table, columns, count);
    return table;
}

void table_add_columns(Table *table, const Column *columns, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        table->columns[table->column_count++] = columns[i];
}

static Cell add_cell(Table *table, CellKind kind, Style style, const char *text) {
    char printable[PRINTABLE_SIZE];
    const Cell cell = {.text = arena_text(&table->texts, text, strlen(text)),
                       .width = text_printable(text, printable, sizeof printable),
                       .style = style,
                       .kind = kind};
    RESERVE(table->cells, table->cell_count, table->cell_capacity);
    return table->cells[table->cell_count++] = cell;
}

void table_cell(Table *table, Style style, const char *text) {
    const int32_t width = add_cell(table, CELL_TEXT, style, text).width;
    int32_t *widest = &table->widths[table->column++];
    if (width > *widest)
        *widest = width < WIDEST_COLUMN ? width : WIDEST_COLUMN;
}

static int32_t total_width(const Table *table, const int32_t *widths) {
    int32_t total = -GAP;
    for (int32_t i = 0; i < table->column_count; i++)
        total += widths[i] ? widths[i] + GAP : 0;
    return total;
}

static bool drop_spare_column(const Table *table, int32_t *widths) {
    int32_t chosen = -1;
    for (int32_t i = 0, highest = 1; i < table->column_count; i++)
        if (widths[i] && table->columns[i].spare >= highest)
            highest = table->columns[chosen = i].spare;
    if (chosen >= 0)
        widths[chosen] = 0;
    return chosen >= 0;
}

// Returns the width of the whole table.
static int32_t choose_widths(Table *table, int32_t *widths) {
    for (int32_t i = 0; i < table->column_count; i++) {
        const int32_t title = (int32_t)strlen(table->columns[i].title);
        widths[i] = table->widths[i] && title > table->widths[i] ? title : table->widths[i];
    }
    const int32_t room = console_width();
    table->dropped = 0;
    while (total_width(table, widths) > room && drop_spare_column(table, widths))
        table->dropped++;
    int32_t widest = 0;
    for (int32_t i = 0; i < table->column_count; i++)
        widest = widths[i] > widths[widest] ? i : widest;
    const int32_t total = total_width(table, widths);
    const bool cuts = total > room && widths[widest] - (total - room) >= NARROWEST_TEXT;
    table->cut = cuts ? widest : -1;
    widths[widest] -= cuts ? total - room : 0;
    return total < room ? total : room;
}

// Names differ at their ends.
static void print_ending(const Cell *cell, int32_t width) {
    char printable[PRINTABLE_SIZE];
    const char *text = cell->text;
    if (strlen(text) > WIDEST_COLUMN)
        text += strlen(text) - WIDEST_COLUMN;
    while ((*text & 0xc0) == 0x80 || text_printable(text, printable, sizeof printable) >= width)
        text++;
    print_text(STYLE_FAINT, "…");
    print_text(cell->style, text);
}

static void print_remark(const Cell *cell, int32_t start) {
    const int32_t room = console_width() - start;
    if (cell->width > room && room < NARROWEST_TEXT) {
        print_newline();
        start = REMARK_INDENT;
    }
    print_pad(start);
    print_wrapped(cell->style, start, "%s", cell->text);
}

// Prints the row that starts at `cell`, and returns the start of the next.
static const Cell *print_row(const Table *table, const Cell *cell) {
    int32_t start = 0;
    for (int32_t i = 0; cell->kind == CELL_TEXT; i++, cell++) {
        const int32_t width = table->shown[i];
        if (!width)
            continue;
        const int32_t slack = width - cell->width;
        if (*cell->text)
            print_pad(start + (table->columns[i].right && slack > 0 ? slack : 0));
        if (slack < 0 && i == table->cut)
            print_ending(cell, width);
        else if (*cell->text)
            print_text(cell->style, cell->text);
        if (slack < 0 && i != table->cut)
            print_text(STYLE_PLAIN, "  ");
        start += width + GAP;
    }
    if (cell->kind == CELL_REMARK)
        print_remark(cell, start);
    else
        print_newline();
    return cell + 1;
}

static void print_heading(const Table *table, int32_t width) {
    Cell titles[TABLE_COLUMN_LIMIT + 1];
    for (int32_t i = 0; i < table->column_count; i++) {
        const char *title = table->columns[i].title;
        titles[i] = (Cell){title, (int32_t)strlen(title), STYLE_STRONG, CELL_TEXT};
    }
    titles[table->column_count] = (Cell){.kind = CELL_END};
    print_row(table, titles);
    if (console_width() == INT32_MAX)
        return; // a rule would only be in the way of grep and sort
    char *rule = NEW(char, (size_t)width * sizeof "─" + 1);
    for (char *end = rule; width > 0; width--)
        end = stpcpy(end, "─");
    print_line(STYLE_FAINT, "%s", rule);
    free(rule);
}

static void print_batch(Table *table) {
    int32_t widths[TABLE_COLUMN_LIMIT] = {};
    const int32_t total = choose_widths(table, widths);
    bool other_columns = false;
    for (int32_t i = 0; i < table->column_count; i++) {
        other_columns |= !widths[i] != !table->shown[i];
        table->shown[i] = widths[i];
    }
    if (other_columns)
        print_heading(table, total);
    for (const Cell *cell = table->cells; table->row_count > 0; table->row_count--)
        cell = print_row(table, cell);
    table->cell_count = 0;
    arena_free(&table->texts);
}

static void end_row(Table *table, CellKind kind, Style style, const char *text) {
    add_cell(table, kind, style, text);
    table->column = 0;
    if (++table->row_count == BATCH_ROWS)
        print_batch(table);
}

void table_end_row(Table *table) {
    end_row(table, CELL_END, STYLE_PLAIN, "");
}

void table_remark(Table *table, Style style, const char *text) {
    end_row(table, CELL_REMARK, style, text);
}

int32_t table_finish(Table *table) {
    if (table->row_count)
        print_batch(table);
    const int32_t dropped = table->dropped;
    free(table->cells);
    free(table);
    return dropped;
}

// Aligned columns on standard output, in bounded memory. A column with nothing in it is left out.
// Where dropping the spare ones is not enough for the terminal, names lose their beginning.
#pragma once

#include "tui/commands/output/console.h"

constexpr int32_t TABLE_COLUMN_LIMIT = 24;

typedef struct {
    const char *title;
    bool right; // aligned to the right, as numbers are
    // 0 if it is always shown. A narrow terminal loses the highest first, and of equals the last.
    int32_t spare;
} Column;

typedef struct Table Table;

// Both borrow the titles. Columns are added before the first cell.
Table *table_create(const Column *columns, int32_t count);
void table_add_columns(Table *table, const Column *columns, int32_t count);

// Adds the next cell of the row.
void table_cell(Table *table, Style style, const char *text);
void table_end_row(Table *table);

// Ends the row with a text that runs across the remaining columns.
void table_remark(Table *table, Style style, const char *text);

// Prints what is left and frees the table. One without rows prints nothing. Returns how
// many columns the terminal had no room for.
int32_t table_finish(Table *table);

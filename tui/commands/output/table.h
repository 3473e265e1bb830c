// Aligned columns on standard output, in bounded memory. A column with nothing in it is left out.
#pragma once

#include <stdbool.h>

#include "tui/commands/output/console.h"

enum { TABLE_COLUMN_LIMIT = 24 };

typedef struct {
    const char *title;
    bool right; // aligned to the right, as numbers are
    bool spare; // left out, the last first, where the terminal is too narrow
} Column;

typedef struct Table Table;

// Borrows the columns.
Table *table_create(const Column *columns, int32_t count);

// Adds the next cell of the row.
void table_cell(Table *table, Style style, const char *text);
void table_end_row(Table *table);

// Ends the row with a text that runs across the remaining columns.
void table_remark(Table *table, Style style, const char *text);

// Prints what is left and frees the table. One without rows prints nothing.
void table_finish(Table *table);

// A cursor in a list that scrolls.
#pragma once

#include "tui/widgets/canvas.h"

typedef enum {
    MOVE_UP,
    MOVE_DOWN,
    MOVE_LEFT,
    MOVE_RIGHT,
    MOVE_PAGE_UP,
    MOVE_PAGE_DOWN,
    MOVE_FIRST,
    MOVE_LAST,
} Move;

// Starts zeroed.
typedef struct {
    int64_t cursor, top;
    Area area; // where it was last drawn
} List;

// Where a vertical move leads from `at`, among `count` lines of which `page` show at once.
int64_t move_along(Move movement, int64_t at, int64_t count, int64_t page);

void list_move(List *list, Move movement, int64_t count);

// Moves the cursor to the line under the mouse. False if there is none.
bool list_click(List *list, int32_t y, int32_t x, int64_t count);

// Scrolls to the cursor, and returns the end of the lines that show: draw `top` up to that.
int64_t list_layout(List *list, Area area, int64_t count);

// A pen for a line that shows, with the cursor's backdrop if it is there.
Pen list_pen(const List *list, int64_t line);

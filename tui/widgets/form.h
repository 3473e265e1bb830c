// A few settings, one to a line, with a cursor.
#pragma once

#include "tui/widgets/list.h"

typedef struct {
    const char *label;
    const char *value;
    const char *note;
    bool turns; // left and right step through its choices
} Field;

// Takes a line for each field from the top of the area.
void form_draw(List *list, Area *area, const Field *fields, int32_t count);

// The choice after or before this one, going round.
static inline int32_t form_turn(int32_t choice, int32_t step, int32_t count) {
    return (choice + step + count) % count;
}

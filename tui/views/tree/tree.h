// The tree view's state, shared by its parts.
#pragma once

#include "tui/core/state.h"

typedef enum { SORT_NAME, SORT_SIZE, SORT_BITS, SORT_ERROR, SORT_COUNT } Sort;

// The sums of some items.
typedef struct {
    int32_t count, measured;
    int32_t example; // the first item
    int32_t worst;   // the measured item with the largest error
    int64_t values, bytes;
    double aa, ar, dd, rr; // as in ErrorSums, over the measured items
    double worst_rel_rms;
    const char *format; // nullptr if they differ
    Mark mark;
    bool has_odd;
} Totals;

// The numbers that a fold stands for under some node: "{0..23}".
typedef struct {
    char text[76];
    int32_t count;
} Numbers;

typedef struct {
    Totals totals;    // of the items that pass the filter
    Numbers *numbers; // for each fold; nullptr until it is needed
    bool is_toggled;  // a group is open, and a folded leaf closed, unless this is set
} Branch;

// The formats under a node, the largest first.
typedef struct {
    int32_t node, count;
    Totals shares[64];
} FormatMix;

// A row shows a chain of nodes from `top` down to `node`, or else one item.
typedef struct {
    int32_t top, node;
    int32_t item; // -1 for a chain
    int32_t depth;
} Row;

typedef struct {
    char filter[PROMPT_LIMIT];
    Sort sort;
    bool is_flat, is_stored;
    List list;

    // All that follows belongs to one session, and is nullptr until it is needed.
    const Session *session;
    Gauge gauge;
    const Outline *outline;
    Outline *tensors;
    Branch *branches;
    bool *passes; // for each item
    Arena numbers;
    FormatMix mix; // that was last shown
    Row *rows;
    int64_t row_count, row_capacity;
    int32_t item; // that the cursor's row stands for; -1 if there is none

    bool needs_filtering;
    int64_t version; // of what the totals were summed from
    double next_summing;
    Gauge surveyed; // the last gauge that the tree has started measuring for
    bool was_off_root;
} Tree;

// rows.c
void tree_update(Tree *tree, const Browser *browser);
void tree_drop(Tree *tree);
void tree_list_rows(Tree *tree);
Totals tree_row_totals(const Tree *tree, const Row *row);
bool tree_is_open(const Tree *tree, int32_t node);
bool tree_row_opens(const Tree *tree, const Row *row);
const Row *tree_cursor(const Tree *tree); // nullptr if there is no row

// Puts the cursor on the row that stands for an item, first opening its leaf if asked.
void tree_reveal(Tree *tree, int32_t item, bool opens_leaf);

// labels.c
const Numbers *tree_numbers(Tree *tree, int32_t node, int32_t fold);
Label tree_path(Tree *tree, int32_t top, int32_t node);
void pen_row_label(Pen *pen, Tree *tree, const Row *row);

// table.c and pane.c
void tree_draw_table(Tree *tree, Area area);
void tree_draw_pane(Tree *tree, Browser *browser, Area *area);

static inline double totals_bits(const Totals *totals) {
    return 8 * (double)totals->bytes / (double)totals->values;
}

static inline double totals_error(const Totals *totals) {
    return totals->measured ? relative_rms(totals->dd, totals->rr) : NAN;
}

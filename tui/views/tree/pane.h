// The side pane, which explains and measures whatever the cursor rests on. In a narrow window it is
// a strip of a few lines beneath the tree.
#pragma once

#include "tui/views/tree/tree.h"

// weight_pane.c
void pane_draw_weight(Area pane, Browser *browser, const Weight *weight);
void strip_draw_weight(Area strip, Browser *browser, const Weight *weight);

// group_pane.c
void pane_draw_group(Area pane, Tree *tree, int32_t node);
void strip_draw_group(Area strip, Tree *tree, int32_t node);

// pane.c: each takes lines from the top.
void pane_gap(Area *pane); // only if there is room to spare
void pane_error_figures(Area *pane, const ErrorFigures *figures);
void pane_findings(Area *pane, const Finding *findings, int64_t count); // the first few

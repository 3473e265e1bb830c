// The views. To add one, write its file, declare it here and give it a row in views.c.
#pragma once

#include "tui/core/state.h"

extern const BrowserView tree_view;
extern const BrowserView block_view;
extern const BrowserView histogram_view;
extern const BrowserView heatmap_view;
extern const BrowserView transcode_view;
extern const BrowserView error_map_view;
extern const BrowserView help_view;

// Those that have a tab, in order.
extern const BrowserView *const tabbed_views[];
extern const int32_t tabbed_view_count;

// What the transcode view is trying, and the target under its cursor.
Scope transcode_scope(Browser *browser);
Gauge transcode_gauge(Browser *browser);

// The views. To add one, write its file, declare it here and give it a row in views.c.
#pragma once

#include "tui/core/state.h"

extern const BrowserView tree_view;
extern const BrowserView block_view;
extern const BrowserView histogram_view;
extern const BrowserView heatmap_view;
extern const BrowserView transcode_view;
extern const BrowserView error_map_view;
extern const BrowserView findings_view;
extern const BrowserView files_view;
extern const BrowserView help_view;
extern const BrowserView picker_view;
extern const BrowserView probe_view;
extern const BrowserView write_view;

// Those that have a tab, in order.
extern const BrowserView *const tabbed_views[];
extern const int32_t tabbed_view_count;

// What the transcode view is trying, and the target under its cursor.
Scope transcode_scope(Browser *browser);
Gauge transcode_gauge(Browser *browser);

typedef enum { PAGE_SHARDS, PAGE_HEX, PAGE_METADATA, PAGE_CONFIG, PAGE_COUNT } FilesPage;

void files_show(Browser *browser, FilesPage page);

// Lists the checkpoints in a folder that holds several; with nullptr, all that there are to choose.
void picker_show(Browser *browser, const char *folder);

#include "tui/views/views.h"

const BrowserView *const tabbed_views[] = {
    &tree_view,      &block_view,     &histogram_view, &heatmap_view,
    &transcode_view, &error_map_view, &findings_view,  &files_view,
};

const int32_t tabbed_view_count = COUNT_OF(tabbed_views);

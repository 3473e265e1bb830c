// What the pages of the files view share.
#pragma once

#include "model/session/flaws.h"
#include "tui/views/files/bytes.h"
#include "tui/views/views.h"
#include "tui/widgets/document.h"

typedef struct {
    FilesPage page;
    List shards;    // its cursor chooses the shard of every page
    int64_t offset; // of the hex page's cursor
    HexPage hex;
    Area map; // the hex page's
    Document metadata, config;
    Flaws flaws;
    int64_t flaws_version; // of the findings that they were gathered from; 0 for none
} Files;

Files *files_state(Browser *browser);
const Shard *files_shard(Browser *browser); // nullptr if the checkpoint has none
Flaws files_flaws(Browser *browser, const Shard *shard);

// The other views follow.
void files_go_to(Browser *browser, int64_t shard, int64_t offset);

// shards.c
void shards_draw(Browser *browser, Area area);
void pen_shard_status(Pen *pen, Browser *browser, const Shard *shard);

// What lies where in a shard, over the rest of the line.
void pen_byte_map(Pen pen, Browser *browser, const Shard *shard);

// The shard's tensors in the order of the file, around the one at an offset, which is marked.
void tensors_draw(Browser *browser, Area area, const Shard *shard, int64_t offset);

// The bytes that a shard should have: more than it has, if it is cut short.
int64_t shard_extent(const Shard *shard);

// hex.c
void hex_draw(Browser *browser, Area area);
void hex_move(Browser *browser, Move movement);
void hex_click(Browser *browser, int32_t y, int32_t x);
void hex_step_tensor(Browser *browser);
void hex_open_value(Browser *browser);
bool hex_has_weight(Browser *browser);

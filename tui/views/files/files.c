// The checkpoint as files: its shards, their bytes, their metadata, and the config.
#include "tui/views/files/files.h"

#include "tui/views/common.h"

static const char *const page_names[PAGE_COUNT] = {"shards", "hex", "metadata", "config"};

Files *files_state(Browser *browser) {
    return browser_state(browser, &files_view);
}

const Shard *files_shard(Browser *browser) {
    const Checkpoint *checkpoint = browser->session->checkpoint;
    const int64_t index = min_i64(files_state(browser)->shards.cursor, checkpoint->shard_count - 1);
    return index < 0 ? nullptr : &checkpoint->shards[index];
}

Flaws files_flaws(Browser *browser, const Shard *shard) {
    Files *files = files_state(browser);
    if (files->flaws_version != browser->session->findings_version) {
        free(files->flaws.items);
        files->flaws = flaws_gather(browser->session);
        files->flaws_version = browser->session->findings_version;
    }
    return flaws_of(files->flaws, shard);
}

static void aim(Browser *browser, int64_t index, int64_t offset) {
    Files *files = files_state(browser);
    files->shards.cursor =
        max_i64(0, min_i64(index, browser->session->checkpoint->shard_count - 1));
    const Shard *shard = files_shard(browser);
    files->offset = shard ? max_i64(0, min_i64(offset, shard->size - 1)) : 0;
}

void files_go_to(Browser *browser, int64_t shard, int64_t offset) {
    aim(browser, shard, offset);
    if (files_shard(browser))
        place_go_to_byte(&browser->place, browser->session, files_shard(browser),
                         files_state(browser)->offset);
}

void files_show(Browser *browser, FilesPage page) {
    browser_show(browser, &files_view);
    files_state(browser)->page = page;
}

static void draw_title(Browser *browser, Pen pen) {
    const FilesPage current = files_state(browser)->page;
    const Checkpoint *checkpoint = browser->session->checkpoint;
    const Shard *shard = files_shard(browser);
    Pen pages = pen_take_right(&pen, 31);
    for (int32_t page = 0; page < PAGE_COUNT; page++)
        pen_choice(&pages, page_names[page], current == (FilesPage)page);
    pen_take_right(&pen, 1);
    if (shard && (current == PAGE_HEX || current == PAGE_METADATA)) {
        pen_name(&pen, STYLE_STRONG, shard->name);
        pen_skip(&pen, 2);
        pen_shard_status(&pen, browser, shard);
        return;
    }
    int64_t bytes = 0;
    int64_t damaged = 0;
    for (int64_t i = 0; i < checkpoint->shard_count; i++) {
        bytes = sum_saturating(bytes, max_i64(0, checkpoint->shards[i].size));
        damaged += checkpoint->shards[i].problem != nullptr;
    }
    pen_text(&pen, STYLE_STRONG, "%s file%s", text_integer(checkpoint->shard_count).text,
             checkpoint->shard_count == 1 ? "" : "s");
    pen_fact(&pen, "", STYLE_PLAIN, "%s", text_bytes(bytes).text);
    if (damaged)
        pen_fact(&pen, "", STYLE_ERROR, "%s damaged", text_integer(damaged).text);
}

static void draw_metadata(Browser *browser, Area area) {
    const Shard *shard = files_shard(browser);
    if (!document_draw(&files_state(browser)->metadata, area,
                       &(DocumentSection){nullptr, shard->metadata}, 1))
        draw_notice(area, STYLE_MUTED,
                    shard->data_start ? "Its header has no metadata."
                                      : "Its header cannot be read.");
}

static void draw_config(Browser *browser, Area area) {
    const Checkpoint *checkpoint = browser->session->checkpoint;
    const DocumentSection sections[] = {{"config.json", checkpoint->config},
                                        {"The quantiser's own file", checkpoint->side_config}};
    if (!document_draw(&files_state(browser)->config, area, sections, COUNT_OF(sections)))
        draw_notice(area, STYLE_MUTED,
                    files_shard(browser)->gguf ? "A GGUF file keeps its settings in its metadata."
                                               : "There is no readable config.json.");
}

static void draw(Browser *browser, Area area) {
    static void (*const pages[PAGE_COUNT])(Browser *, Area) = {shards_draw, hex_draw, draw_metadata,
                                                               draw_config};
    draw_title(browser, pen_next(&area));
    area_take_top(&area, area.rows > 22);
    if (files_shard(browser))
        pages[files_state(browser)->page](browser, area);
    else
        draw_notice(area, STYLE_MUTED, "The checkpoint names no files.");
}

// A shard opens at its gravest flaw, if it has one.
static int64_t first_offset(Browser *browser, const Shard *shard) {
    const Finding *finding = flaws_gravest(files_flaws(browser, shard), browser->session);
    return finding && finding->has_offset ? finding->offset : 0;
}

static void choose_shard(Browser *browser, int64_t index) {
    aim(browser, index, 0);
    if (files_shard(browser))
        files_go_to(browser, index, first_offset(browser, files_shard(browser)));
}

static Document *shown_document(Files *files) {
    return files->page == PAGE_METADATA ? &files->metadata : &files->config;
}

static void move(Browser *browser, Move movement) {
    Files *files = files_state(browser);
    if (files->page == PAGE_HEX) {
        hex_move(browser, movement);
    } else if (files->page == PAGE_SHARDS) {
        list_move(&files->shards, movement, browser->session->checkpoint->shard_count);
        choose_shard(browser, files->shards.cursor);
    } else {
        list_move(&shown_document(files)->list, movement, shown_document(files)->count);
    }
}

static void click(Browser *browser, int32_t y, int32_t x) {
    Files *files = files_state(browser);
    if (files->page == PAGE_HEX)
        hex_click(browser, y, x);
    else if (files->page != PAGE_SHARDS)
        list_click(&shown_document(files)->list, y, x, shown_document(files)->count);
    else if (list_click(&files->shards, y, x, browser->session->checkpoint->shard_count))
        choose_shard(browser, files->shards.cursor);
}

static void step_shard(Browser *browser) {
    choose_shard(browser,
                 files_state(browser)->shards.cursor + (browser_pressed(browser, "]") ? 1 : -1));
}

static void turn_page(Browser *browser) {
    Files *files = files_state(browser);
    const int32_t step = browser_pressed(browser, "f") ? 1 : PAGE_COUNT - 1;
    files->page = (FilesPage)(((int32_t)files->page + step) % PAGE_COUNT);
}

static void open_hex(Browser *browser) {
    Files *files = files_state(browser);
    files_go_to(browser, files->shards.cursor, files->offset);
    files->page = PAGE_HEX;
}

static void close_page(Browser *browser) {
    files_state(browser)->page = PAGE_SHARDS;
}

// It opens at the byte of the place. But a damaged file is what one comes to the list for.
static void enter(Browser *browser) {
    Files *files = files_state(browser);
    const Checkpoint *checkpoint = browser->session->checkpoint;
    int64_t offset = 0;
    const Shard *shard = place_byte(&browser->place, &offset);
    aim(browser, shard ? shard - checkpoint->shards : 0, offset);
    if (browser->place.shard && browser_pressed(browser, "Enter"))
        files->page = PAGE_HEX;
    if (browser->place.shard || files->page != PAGE_SHARDS)
        return;
    for (int64_t i = checkpoint->shard_count - 1; i >= 0; i--)
        if (files_flaws(browser, &checkpoint->shards[i]).count > 0)
            aim(browser, i, first_offset(browser, &checkpoint->shards[i]));
}

static void reset(Browser *browser) {
    Files *files = files_state(browser);
    document_free(&files->metadata);
    document_free(&files->config);
    free(files->flaws.items);
    *files = (Files){.page = browser->view == &files_view ? files->page : PAGE_SHARDS};
}

static bool is_listing(Browser *browser) {
    return files_shard(browser) && files_state(browser)->page == PAGE_SHARDS;
}

static bool is_hex(Browser *browser) {
    return files_shard(browser) && files_state(browser)->page == PAGE_HEX;
}

// Esc goes straight back to a finding that led here.
static bool closes_page(Browser *browser) {
    return files_state(browser)->page != PAGE_SHARDS &&
           browser_previous_view(browser) != &findings_view;
}

static bool has_others(Browser *browser) {
    return browser->session->checkpoint->shard_count > 1;
}

static const Action actions[] = {
    {"Enter", "bytes", "show this file's bytes", open_hex, is_listing, nullptr},
    {"Enter", "value", "open the value that this byte is part of", hex_open_value, hex_has_weight,
     nullptr},
    {"f", "page", "show the shards, hex, metadata or config", turn_page, nullptr, "F"},
    {"n N", "tensor", "go to the next or previous tensor", hex_step_tensor, is_hex, nullptr},
    {"[ ]", "file", "the previous or next file", step_shard, has_others, nullptr},
    {"Esc", nullptr, "back to the list of shards", close_page, closes_page, nullptr},
};

const BrowserView files_view = {.title = "Files",
                                .keys = "8",
                                .state_size = sizeof(Files),
                                .shows_bytes = true,
                                .enter = enter,
                                .draw = draw,
                                .move = move,
                                .click = click,
                                .reset = reset,
                                .actions = actions,
                                .action_count = COUNT_OF(actions)};

// The tree view: its cursor and its keys.
#include "tui/views/tree/tree.h"

#include <stdio.h>

#include "model/session/survey.h"
#include "tui/views/views.h"

static Tree *tree_of(Browser *browser) {
    Tree *tree = browser_state(browser, &tree_view);
    tree_update(tree, browser);
    return tree;
}

static const Weight *weight_of_item(const Tree *tree, int32_t index) {
    const Item *item = &tree->outline->items[index];
    if (!item->tensor || (item->weight && item->weight->scheme && item->weight->tensor_count == 1))
        return item->weight;
    return checkpoint_stored_weight(tree->session->checkpoint, item->tensor);
}

static void choose_item(Browser *browser, Tree *tree, int32_t item) {
    const Weight *weight = weight_of_item(tree, item);
    tree->item = item;
    if (browser->place.weight != weight)
        browser->place = place_of_weight(browser->session, weight);
}

// A row of many items stands for a damaged one, or else for one in the layer last looked at.
static int32_t representative(const Tree *tree, const Row *row) {
    const Totals totals = tree_row_totals(tree, row);
    const OutlineNode *node = &tree->outline->nodes[row->node];
    const int32_t *layers = tree->outline->numbers[0];
    const int32_t current = tree->item;
    if (totals.count == 1)
        return totals.example;
    if (current >= node->first && current < node->first + node->count && tree->passes[current] &&
        (totals.mark == MARK_NONE || !node->is_leaf))
        return current;
    for (int32_t item = totals.example; item < node->first + node->count; item++) {
        const Weight *weight = tree->outline->items[item].weight;
        if (tree->passes[item] &&
            (totals.mark != MARK_NONE ? weight && session_mark(tree->session, weight) == totals.mark
                                      : current < 0 || !layers || layers[item] == layers[current]))
            return item;
    }
    return totals.example;
}

static void follow_cursor(Browser *browser, Tree *tree) {
    const Row *row = tree_cursor(tree);
    if (row)
        choose_item(browser, tree, representative(tree, row));
}

static int32_t item_of_place(const Tree *tree, const Place *place) {
    const Weight *owner = place_owner(place, tree->session);
    const Tensor *tensor =
        place->weight && place->weight->tensor_count ? place->weight->tensors[0] : nullptr;
    for (int32_t i = 0; i < tree->outline->item_count; i++) {
        const Item *item = &tree->outline->items[i];
        if (tree->is_stored ? item->tensor == tensor : item->weight == owner)
            return i;
    }
    return -1;
}

static void set_filter(Tree *tree, const char *text) {
    tree->needs_filtering |= strcmp(tree->filter, text) != 0;
    snprintf(tree->filter, sizeof tree->filter, "%s", text);
}

// Moves the cursor to the place, if another view has moved that.
static void enter(Browser *browser) {
    Tree *tree = tree_of(browser);
    const bool is_new = tree->item < 0;
    const int32_t item = item_of_place(tree, &browser->place);
    if (!is_new)
        tree->surveyed = browser->gauge;
    if (item < 0) {
        follow_cursor(browser, tree);
        return;
    }
    if (!tree->passes[item])
        set_filter(tree, "");
    tree_update(tree, browser);
    if (item != tree->item && (!is_new || tree->was_off_root))
        tree_reveal(tree, item, false);
    tree->item = item;
    if (browser->place.weight != weight_of_item(tree, item))
        choose_item(browser, tree, item);
}

static Selection cursor_selection(Browser *browser, const Tree *tree, const Row *row) {
    const OutlineNode *node = &tree->outline->nodes[row->node];
    if (row->item < 0 && row->node == 0 && !tree->filter[0])
        return browser->session->selection;
    const Weight **weights = NEW(const Weight *, node->count);
    int64_t count = 0;
    for (int32_t i = 0; i < tree->outline->item_count; i++) {
        const int32_t index = tree->outline->as_given[i];
        const Weight *weight = tree->outline->items[index].weight;
        const bool is_under = row->item >= 0
                                  ? index == row->item
                                  : index >= node->first && index < node->first + node->count;
        if (is_under && tree->passes[index] && weight &&
            (count == 0 || weights[count - 1] != weight))
            weights[count++] = weight;
    }
    const Selection selection = session_select(browser->session, weights, count);
    free(weights);
    return selection;
}

static void leave(Browser *browser) {
    Tree *tree = tree_of(browser);
    const Row *row = tree_cursor(tree);
    browser->scope = (Scope){};
    if (!row)
        return;
    const Label path = tree_path(tree, 0, row->node);
    browser->scope.name = tree->filter[0] ? label_printf("%s /%s", path.text, tree->filter) : path;
    browser->scope.selection = cursor_selection(browser, tree, row);
}

static void measure(Browser *browser) {
    leave(browser);
    if (browser->scope.selection.count > 0 && browser->gauge != GAUGE_NONE)
        survey_want(browser->jobs, browser->session, browser->scope.selection, browser->gauge);
}

static void draw(Browser *browser, Area area) {
    Tree *tree = tree_of(browser);
    if (tree->surveyed != browser->gauge)
        measure(browser);
    tree->surveyed = browser->gauge;
    tree_draw_pane(tree, browser, &area);
    tree_draw_table(tree, area);
}

static void reset(Browser *browser) {
    Tree *tree = browser_state(browser, &tree_view);
    tree->was_off_root = tree->list.cursor > 0;
    tree->surveyed = GAUGE_NONE;
    tree->list.cursor = 0;
    tree_drop(tree);
}

static void toggle(Browser *browser) {
    Tree *tree = tree_of(browser);
    const Row *row = tree_cursor(tree);
    if (row && row->depth > 0 && tree_row_opens(tree, row)) {
        tree->branches[row->node].is_toggled ^= true;
        tree_list_rows(tree);
    }
}

static bool is_closed(const Tree *tree, const Row *row) {
    return tree_row_opens(tree, row) && !tree_is_open(tree, row->node);
}

// Each press goes one step toward the block view of the weight that the row stands for.
static void go_in(Browser *browser) {
    Tree *tree = tree_of(browser);
    const Row *row = tree_cursor(tree);
    if (!row)
        return;
    if (!tree_row_opens(tree, row))
        browser_show(browser, &block_view);
    else
        tree_reveal(tree, representative(tree, row), tree->outline->nodes[row->node].is_leaf);
    if (browser->view == &tree_view)
        choose_item(browser, tree, tree->item);
}

static void move(Browser *browser, Move movement) {
    Tree *tree = tree_of(browser);
    const Row *row = tree_cursor(tree);
    if (!row)
        return;
    const bool opens = tree_row_opens(tree, row) && row->depth > 0;
    if (opens && movement == (is_closed(tree, row) ? MOVE_RIGHT : MOVE_LEFT)) {
        toggle(browser);
    } else if (movement == MOVE_LEFT) {
        while (tree->list.cursor > 0 && tree_cursor(tree)->depth >= row->depth)
            tree->list.cursor--;
    } else {
        const bool descends = movement == MOVE_RIGHT && tree_row_opens(tree, row);
        list_move(&tree->list, descends ? MOVE_DOWN : movement, tree->row_count);
    }
    follow_cursor(browser, tree);
}

// A click on the cursor's own row opens it.
static void click(Browser *browser, int32_t y, int32_t x) {
    Tree *tree = tree_of(browser);
    const int64_t was = tree->list.cursor;
    if (!list_click(&tree->list, y, x, tree->row_count))
        return;
    follow_cursor(browser, tree);
    if (was == tree->list.cursor)
        tree_row_opens(tree, tree_cursor(tree)) ? toggle(browser) : go_in(browser);
}

// The rows follow at the next frame, so a burst of typing filters only once.
static void filter_as_typed(Browser *browser, Prompt *prompt) {
    set_filter(browser_state(browser, &tree_view), prompt->text);
}

static void accept_filter(Browser *browser, const char *text) {
    Tree *tree = tree_of(browser);
    if (*text && tree->row_count > 0) {
        tree_reveal(tree, tree->branches[0].totals.example, false);
        choose_item(browser, tree, tree->item);
    }
}

static void clear_filter(Browser *browser) {
    set_filter(browser_state(browser, &tree_view), "");
    Tree *tree = tree_of(browser);
    if (tree->item >= 0)
        tree_reveal(tree, tree->item, false);
}

static void ask_filter(Browser *browser) {
    static const Question question = {.label = "/",
                                      .hint = "words in the name, a glob, or a format",
                                      .suggest = filter_as_typed,
                                      .accept = accept_filter,
                                      .dismiss = clear_filter};
    browser_ask(browser, &question, "");
}

static bool is_notable(const Tree *tree, int32_t item) {
    const Weight *weight = tree->outline->items[item].weight;
    return tree->filter[0] ? tree->passes[item]
                           : weight && session_mark(tree->session, weight) != MARK_NONE;
}

static void step(Browser *browser) {
    Tree *tree = tree_of(browser);
    const int32_t count = tree->outline->item_count;
    const int32_t stride = browser_pressed(browser, "n") ? 1 : count - 1;
    for (int32_t tried = 0, item = (int32_t)max_i64(0, tree->item); tried < count; tried++) {
        item = (item + stride) % count;
        if (is_notable(tree, item)) {
            tree_reveal(tree, item, true);
            choose_item(browser, tree, item);
            return;
        }
    }
    browser_say(browser, STYLE_MUTED, "there is no match or damaged weight to step to");
}

static void next_sort(Browser *browser) {
    static const char *const names[SORT_COUNT] = {"name", "size", "bits", "error"};
    Tree *tree = tree_of(browser);
    tree->sort =
        (Sort)((tree->sort + 1) % (browser->gauge == GAUGE_NONE ? SORT_ERROR : SORT_COUNT));
    tree_list_rows(tree);
    browser_say(browser, STYLE_MUTED, "sorted by %s", names[tree->sort]);
}

static void toggle_flat(Browser *browser) {
    Tree *tree = tree_of(browser);
    tree->is_flat ^= true;
    if (tree->list.cursor > 0 && tree->item >= 0)
        tree_reveal(tree, tree->item, false);
    else
        tree_list_rows(tree);
}

static void toggle_stored(Browser *browser) {
    reset(browser);
    Tree *tree = browser_state(browser, &tree_view);
    tree->is_stored ^= true;
    tree->surveyed = browser->gauge;
    enter(browser);
}

static bool has_filter(Browser *browser) {
    return ((const Tree *)browser_state(browser, &tree_view))->filter[0];
}

static bool has_gauge(Browser *browser) {
    return browser->gauge != GAUGE_NONE;
}

static const Action actions[] = {
    {"Enter", "open", "go in, down to a block of values", go_in, nullptr, nullptr},
    {"/", "filter", "filter as you type", ask_filter, nullptr, nullptr},
    {"Esc", "clear", "clear the filter", clear_filter, has_filter, nullptr},
    {"t", "transcode", "try every target on this row's weights", browser_show_pressed, nullptr,
     nullptr},
    {"c", "compare", "compare this row with a reference", browser_ask_reference, nullptr, nullptr},
    {"e", "error map", "map the error of the whole model", browser_show_pressed, nullptr, nullptr},
    {"!", "check", "check every byte", browser_show_pressed, nullptr, nullptr},
    {"m", "measure", "measure this row's error", measure, has_gauge, nullptr},
    {"s", "sort", "sort by name, size, bits or error", next_sort, nullptr, nullptr},
    {"f", "flat", "a folded tree, or a flat list", toggle_flat, nullptr, nullptr},
    {"T", "tensors", "weights, or the tensors as stored", toggle_stored, nullptr, nullptr},
    {"Space", nullptr, "open or close this row", toggle, nullptr, nullptr},
    {"n N", nullptr, "the next match, or damaged weight", step, nullptr, nullptr},
};

const BrowserView tree_view = {.title = "Tree",
                               .keys = "1",
                               .state_size = sizeof(Tree),
                               .enter = enter,
                               .leave = leave,
                               .draw = draw,
                               .move = move,
                               .click = click,
                               .reset = reset,
                               .actions = actions,
                               .action_count = COUNT_OF(actions)};

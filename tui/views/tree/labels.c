// What the rows of the tree are called.
#include <stdio.h>

#include "tui/views/tree/tree.h"

constexpr int32_t LISTED_RUNS = 4;
constexpr int32_t LISTED_BELOW = 1 << 22;

// "7", "{0..23}", "{0,1,5..9}", or with too many runs "{0,3,6,9,…}".
static void write_runs(Numbers *numbers, const bool *present, int32_t highest) {
    char runs[LISTED_RUNS * 24] = "";
    size_t used = 0;
    for (int32_t first = 0, listed = 0; first <= highest; first++) {
        if (!present[first])
            continue;
        int32_t last = first;
        while (last < highest && present[last + 1])
            last++;
        numbers->count += last - first + 1;
        if (listed < LISTED_RUNS)
            used += (size_t)snprintf(runs + used, sizeof runs - used,
                                     last == first       ? ",%d"
                                     : last == first + 1 ? ",%d,%d"
                                                         : ",%d..%d",
                                     first, last);
        else if (listed == LISTED_RUNS)
            used += (size_t)snprintf(runs + used, sizeof runs - used, ",…");
        listed++;
        first = last;
    }
    snprintf(numbers->text, sizeof numbers->text, numbers->count == 1 ? "%.70s" : "{%.70s}",
             runs + 1);
}

static Numbers count_numbers(const Tree *tree, const OutlineNode *node, const int32_t *of_item) {
    int32_t highest = 0;
    int32_t lowest = INT32_MAX;
    for (int32_t item = node->first; item < node->first + node->count; item++) {
        if (tree->passes[item]) {
            highest = of_item[item] > highest ? of_item[item] : highest;
            lowest = of_item[item] < lowest ? of_item[item] : lowest;
        }
    }
    Numbers numbers = {};
    if (highest >= LISTED_BELOW) {
        snprintf(numbers.text, sizeof numbers.text, lowest == highest ? "%d" : "{%d,…,%d}", lowest,
                 highest);
        return numbers;
    }
    bool *present = NEW(bool, highest + 1);
    for (int32_t item = node->first; item < node->first + node->count; item++)
        if (tree->passes[item])
            present[of_item[item]] = true;
    write_runs(&numbers, present, highest);
    free(present);
    return numbers;
}

const Numbers *tree_numbers(Tree *tree, int32_t node, int32_t fold) {
    const OutlineNode *outlined = &tree->outline->nodes[node];
    Branch *branch = &tree->branches[node];
    if (!branch->numbers) {
        branch->numbers = ARENA_NEW(&tree->numbers, Numbers, outlined->folds);
        for (int32_t i = 0; i < outlined->folds; i++)
            branch->numbers[i] = count_numbers(tree, outlined, tree->outline->numbers[i]);
    }
    return &branch->numbers[fold];
}

static int32_t without_weight_suffix(const Tree *tree, const char *label) {
    const char *dot = strrchr(label, '.');
    const bool has_suffix = !tree->is_stored && dot && strcmp(dot, ".weight") == 0;
    return (int32_t)strnlen(label, has_suffix ? (size_t)(dot - label) : PROMPT_LIMIT);
}

// Names the parts from `top` down to `part`, with the numbers that they have under `node`.
static void write_path(Tree *tree, int32_t top, int32_t part, int32_t node, Label *path) {
    const OutlineNode *outlined = &tree->outline->nodes[part];
    const bool has_more = part != top && outlined->parent > 0;
    if (has_more)
        write_path(tree, top, outlined->parent, node, path);
    const char *text =
        outlined->is_fold ? tree_numbers(tree, node, outlined->folds - 1)->text : outlined->label;
    *path = label_printf("%s%s%.*s", path->text, has_more ? "." : "",
                         without_weight_suffix(tree, text), text);
}

Label tree_path(Tree *tree, int32_t top, int32_t node) {
    Label path = label_printf("%s", node == 0 ? tree->session->checkpoint->name : "");
    if (node > 0)
        write_path(tree, top, node, node, &path);
    return path;
}

// Under its folded row an item needs only its numbers: "layers.3 experts.17".
static void pen_instance(Pen *pen, const char *name, int32_t folds) {
    const char *number = nullptr;
    for (int32_t fold = 0; fold < folds && (number = name_number_text(name, fold)); fold++) {
        const char *dot = number > name ? memrchr(name, '.', (size_t)(number - name - 1)) : nullptr;
        const char *part = dot ? dot + 1 : name;
        pen_text(pen, STYLE_MUTED, "%.*s", (int)(number - part), part);
        pen_text(pen, STYLE_PLAIN, "%.*s", (int)strcspn(number, "."), number);
        pen_skip(pen, 1);
    }
}

// What only some layers or experts have says which: "in 0..6", or with several folds "experts 3".
static void pen_subsets(Pen *pen, Tree *tree, const Row *row, int32_t above) {
    const OutlineNode *nodes = tree->outline->nodes;
    const int32_t parent = nodes[row->top].parent;
    if (above <= 0)
        return;
    pen_subsets(pen, tree, row, nodes[above].parent);
    if (!nodes[above].is_fold)
        return;
    const Numbers *own = tree_numbers(tree, row->node, nodes[above].folds - 1);
    if (own->count == tree_numbers(tree, parent, nodes[above].folds - 1)->count)
        return;
    const char *runs = own->text + (own->text[0] == '{');
    pen_text(pen, STYLE_MUTED, " %s ",
             nodes[parent].folds > 1 ? nodes[nodes[above].parent].label : "in");
    pen_text(pen, nodes[row->node].is_odd ? STYLE_WARNING : STYLE_ACCENT, "%.*s",
             (int)strcspn(runs, "}"), runs);
}

void pen_row_label(Pen *pen, Tree *tree, const Row *row) {
    const OutlineNode *nodes = tree->outline->nodes;
    if (row->item >= 0) {
        const char *name = tree->outline->items[row->item].name;
        if (nodes[row->node].folds > 0)
            pen_instance(pen, name, nodes[row->node].folds);
        else
            pen_name(pen, STYLE_PLAIN, name);
        return;
    }
    const Style style = nodes[row->node].is_leaf ? STYLE_PLAIN : STYLE_STRONG;
    const Label path = tree_path(tree, row->top, row->node);
    if (text_width(path.text) > pen_room(pen)) {
        pen_name(pen, style, path.text);
        return;
    }
    for (const char *text = path.text; *text;) {
        const size_t length =
            *text == '{' ? strcspn(text, "}") + (strchr(text, '}') != nullptr) : strcspn(text, "{");
        pen_text(pen, *text == '{' ? STYLE_ACCENT : style, "%.*s", (int)length, text);
        text += length;
    }
    pen_subsets(pen, tree, row, nodes[row->top].parent);
}

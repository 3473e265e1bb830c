#include "model/session/outline.h"

#include "model/support/name_table.h"
#include "model/support/span.h"

constexpr int32_t DEPTH_LIMIT = 24;
constexpr int32_t TWIN_LIMIT = 8;

// In a pattern these stand for a number and for the end of a whole name.
static const char FOLD_MARK = '\x01';
static const char LEAF_MARK = '\x02';

typedef struct {
    Outline *outline;
    int64_t node_capacity;
    NameTable paths; // from a pattern, or the start of one, to its node
    Arena keys;
    char *pattern;
    int64_t pattern_capacity;
    int32_t folds;       // in the pattern
    bool glues_suffixes; // ".weight" and ".bias" stay with the part before them
} Builder;

const char *name_number_text(const char *name, int32_t fold) {
    for (Span part = span_until(name, '.');; part = span_until(span_end(part) + 1, '.')) {
        if (span_number(part) >= 0 && fold-- == 0)
            return part.text;
        if (!*span_end(part))
            return nullptr;
    }
}

static size_t write_pattern(Builder *builder, const char *name) {
    RESERVE(builder->pattern, (int64_t)strlen(name) + 2, builder->pattern_capacity);
    char *end = builder->pattern;
    builder->folds = 0;
    for (Span part = span_until(name, '.');; part = span_until(span_end(part) + 1, '.')) {
        if (span_number(part) >= 0 && builder->folds < FOLD_LIMIT) {
            *end++ = FOLD_MARK;
            builder->folds++;
        } else {
            end = mempcpy(end, part.text, part.length);
        }
        if (!*span_end(part))
            break;
        *end++ = '.';
    }
    end[0] = LEAF_MARK;
    end[1] = '\0';
    return (size_t)(end - builder->pattern);
}

static int32_t add_node(Builder *builder, OutlineNode node) {
    Outline *outline = builder->outline;
    RESERVE(outline->nodes, outline->node_count, builder->node_capacity);
    node.child = node.sibling = node.twin = -1;
    node.count = 0;
    outline->nodes[outline->node_count] = node;
    return outline->node_count++;
}

// The node of the pattern's first `end` bytes, whose last part begins at `start`.
static int32_t node_for(Builder *builder, int32_t parent, size_t start, size_t end, bool is_leaf) {
    char *pattern = builder->pattern;
    const size_t key_length = end + is_leaf;
    const char after = pattern[key_length];
    pattern[key_length] = '\0';
    int64_t node = name_table_find(&builder->paths, pattern);
    pattern[key_length] = after;
    if (node >= 0 && builder->outline->nodes[node].is_leaf == is_leaf)
        return (int32_t)node;
    const int32_t folds = builder->outline->nodes[parent].folds;
    // A name may hold the mark itself; then there is no number to fold.
    const bool is_fold = end - start == 1 && pattern[start] == FOLD_MARK && folds < builder->folds;
    const char *label = arena_text(&builder->outline->arena, pattern + start, end - start);
    node = add_node(builder, (OutlineNode){.label = is_fold ? "" : label,
                                           .parent = parent,
                                           .folds = folds + is_fold,
                                           .is_fold = is_fold,
                                           .is_leaf = is_leaf});
    name_table_add(&builder->paths, arena_text(&builder->keys, pattern, key_length), node);
    return (int32_t)node;
}

static bool is_glued(const Builder *builder, size_t start, size_t end) {
    const char *rest = builder->pattern + end;
    return builder->glues_suffixes && builder->pattern[start] != FOLD_MARK &&
           (strcmp(rest, ".weight\x02") == 0 || strcmp(rest, ".bias\x02") == 0);
}

static int32_t first_leaf_for(Builder *builder, const char *name) {
    const size_t length = write_pattern(builder, name);
    const int64_t known = name_table_find(&builder->paths, builder->pattern);
    if (known >= 0 && builder->outline->nodes[known].is_leaf)
        return (int32_t)known;
    int32_t parent = 0;
    size_t start = 0;
    for (int32_t depth = 0; depth < DEPTH_LIMIT; depth++) {
        const size_t end = start + span_until(builder->pattern + start, '.').length;
        if (end > length || is_glued(builder, start, end))
            break;
        parent = node_for(builder, parent, start, end, false);
        start = end + 1;
    }
    return node_for(builder, parent, start, length, true);
}

// Until the items are put in order, a leaf's `first` is the first item that it was given.
static int32_t leaf_for(Builder *builder, int32_t index) {
    Outline *outline = builder->outline;
    const Item *item = &outline->items[index];
    int32_t leaf = first_leaf_for(builder, item->name);
    for (int32_t twins = 1; outline->nodes[leaf].count > 0; twins++) {
        const Item *example = &outline->items[outline->nodes[leaf].first];
        if (strcmp(example->format, item->format) == 0 && shape_equal(example->shape, item->shape))
            return leaf;
        if (twins == TWIN_LIMIT) {
            outline->nodes[leaf].is_mixed = true;
            return leaf;
        }
        if (outline->nodes[leaf].twin < 0) {
            const int32_t twin = add_node(builder, outline->nodes[leaf]);
            outline->nodes[leaf].twin = twin;
        }
        leaf = outline->nodes[leaf].twin;
    }
    outline->nodes[leaf].first = index;
    return leaf;
}

static void mark_odd_twins(OutlineNode *nodes, int32_t first) {
    int32_t most = 0;
    for (int32_t leaf = first; leaf >= 0; leaf = nodes[leaf].twin)
        most = nodes[leaf].count > most ? nodes[leaf].count : most;
    for (int32_t leaf = first; leaf >= 0; leaf = nodes[leaf].twin)
        nodes[leaf].is_odd = nodes[leaf].count < most;
}

// Links children in the order in which they appeared, but twins together, and sums the counts.
static void link_nodes(Outline *outline) {
    OutlineNode *nodes = outline->nodes;
    bool *follows_twin = NEW(bool, outline->node_count);
    for (int32_t node = 1; node < outline->node_count; node++)
        if (nodes[node].twin >= 0)
            follows_twin[nodes[node].twin] = true;
    for (int32_t node = outline->node_count - 1; node > 0; node--) {
        OutlineNode *parent = &nodes[nodes[node].parent];
        parent->count += nodes[node].count;
        if (follows_twin[node])
            continue;
        mark_odd_twins(nodes, node);
        int32_t last = node;
        for (; nodes[last].twin >= 0; last = nodes[last].twin)
            nodes[last].sibling = nodes[last].twin;
        nodes[last].sibling = parent->child;
        parent->child = node;
    }
    free(follows_twin);
}

// Reorders the items so that each node's follow each other.
static void order_items(Outline *outline, const int32_t *leaves) {
    OutlineNode *nodes = outline->nodes;
    for (int32_t node = 0; node < outline->node_count; node++) {
        int32_t first = nodes[node].first;
        for (int32_t child = nodes[node].child; child >= 0; child = nodes[child].sibling) {
            nodes[child].first = first;
            first += nodes[child].count;
        }
    }
    int32_t *placed = NEW(int32_t, outline->node_count);
    Item *ordered = NEW(Item, outline->item_count);
    outline->as_given = ARENA_NEW(&outline->arena, int32_t, outline->item_count);
    for (int32_t item = 0; item < outline->item_count; item++) {
        outline->as_given[item] = nodes[leaves[item]].first + placed[leaves[item]]++;
        ordered[outline->as_given[item]] = outline->items[item];
    }
    free(placed);
    free(outline->items);
    outline->items = ordered;
}

static void read_numbers(Outline *outline) {
    for (int32_t item = 0; item < outline->item_count; item++) {
        const char *rest = outline->items[item].name;
        for (int32_t fold = 0; fold < FOLD_LIMIT && (rest = name_number_text(rest, 0)); fold++) {
            if (!outline->numbers[fold])
                outline->numbers[fold] = ARENA_NEW(&outline->arena, int32_t, outline->item_count);
            const Span number = span_until(rest, '.');
            outline->numbers[fold][item] = span_number(number);
            rest = span_end(number);
        }
    }
}

static Outline *build(Item *items, int32_t count, bool glues_suffixes) {
    Outline *outline = NEW(Outline, 1);
    *outline = (Outline){.items = items, .item_count = count};
    Builder builder = {.outline = outline, .glues_suffixes = glues_suffixes};
    add_node(&builder, (OutlineNode){.label = "", .parent = -1});
    int32_t *leaves = NEW(int32_t, count);
    for (int32_t item = 0; item < count; item++) {
        leaves[item] = leaf_for(&builder, item);
        outline->nodes[leaves[item]].count++;
    }
    link_nodes(outline);
    order_items(outline, leaves);
    read_numbers(outline);
    free(leaves);
    free(builder.pattern);
    name_table_free(&builder.paths);
    arena_free(&builder.keys);
    return outline;
}

Outline *outline_of_weights(const Selection *selection) {
    Item *items = NEW(Item, selection->count);
    for (int64_t i = 0; i < selection->count; i++) {
        const Weight *weight = selection->weights[i];
        items[i] = (Item){.name = weight->name,
                          .format = weight->format,
                          .shape = &weight->shape,
                          .values = shape_count(&weight->shape),
                          .bytes = weight_bytes(weight),
                          .weight = weight};
    }
    return build(items, (int32_t)selection->count, true);
}

static Item item_of_tensor(const Tensor *tensor, const Weight *weight) {
    return (Item){.name = tensor->name,
                  .format = tensor->dtype,
                  .shape = &tensor->shape,
                  .values = shape_count(&tensor->shape),
                  .bytes = tensor->bytes,
                  .weight = weight,
                  .tensor = tensor};
}

Outline *outline_of_tensors(const Selection *selection, const Weight *weights,
                            const Tensor *tensors, int64_t tensor_count) {
    Item *items = NEW(Item, tensor_count);
    int32_t count = 0;
    for (int64_t i = 0; i < selection->count; i++) {
        const Weight *weight = selection->weights[i];
        for (int32_t part = 0; part < weight->tensor_count && count < tensor_count; part++)
            if (weight->tensors[part]->weight == weight - weights)
                items[count++] = item_of_tensor(weight->tensors[part], weight);
    }
    for (int64_t i = 0; i < tensor_count && count < tensor_count; i++)
        if (tensors[i].weight < 0)
            items[count++] = item_of_tensor(&tensors[i], nullptr);
    return build(items, count, false);
}

void outline_destroy(Outline *outline) {
    if (!outline)
        return;
    free(outline->items);
    free(outline->nodes);
    arena_free(&outline->arena);
    free(outline);
}

int32_t outline_leaf_of(const Outline *outline, int32_t item) {
    int32_t node = 0;
    while (!outline->nodes[node].is_leaf) {
        node = outline->nodes[node].child;
        while (item >= outline->nodes[node].first + outline->nodes[node].count)
            node = outline->nodes[node].sibling;
    }
    return node;
}

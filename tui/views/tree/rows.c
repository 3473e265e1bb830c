// From the outline to the rows on screen: filtering, summing, sorting and folding.
#include <fnmatch.h>

#include "tui/views/tree/tree.h"

constexpr int32_t TERM_LIMIT = 16;

// Summing a huge model again for every weight that is measured may take only this share of the
// time.
static const double SUMMING_SHARE = 0.05;

typedef struct {
    double key;
    int32_t rank; // by name
    Row row;
} SortedRow;

void tree_drop(Tree *tree) {
    outline_destroy(tree->tensors);
    free(tree->branches);
    free(tree->passes);
    free(tree->rows);
    arena_free(&tree->numbers);
    tree->outline = tree->tensors = nullptr;
    tree->branches = nullptr;
    tree->passes = nullptr;
    tree->rows = nullptr;
    tree->row_count = tree->row_capacity = 0;
}

static void load_outline(Tree *tree) {
    const Session *session = tree->session;
    const Checkpoint *checkpoint = session->checkpoint;
    if (tree->is_stored)
        tree->tensors = outline_of_tensors(&session->selection, checkpoint->weights,
                                           checkpoint->tensors, checkpoint->tensor_count);
    tree->outline = tree->is_stored ? tree->tensors : session->outline;
    tree->branches = NEW(Branch, tree->outline->node_count);
    tree->passes = NEW(bool, tree->outline->item_count);
    tree->item = -1;
    tree->needs_filtering = true;
}

// Every word must be in the name, or be the format. A word with a * or ? is a glob.
static void filter(Tree *tree) {
    char words[PROMPT_LIMIT];
    const char *terms[TERM_LIMIT];
    const char *globs[TERM_LIMIT];
    int32_t count = 0;
    arena_free(&tree->numbers);
    char *rest = memcpy(words, tree->filter, sizeof words);
    for (const char *word; count < TERM_LIMIT && (word = strtok_r(rest, " ", &rest)); count++) {
        terms[count] = word;
        globs[count] = strpbrk(word, "*?") ? arena_printf(&tree->numbers, "*%s*", word) : nullptr;
    }
    for (int32_t i = 0; i < tree->outline->item_count; i++) {
        const Item *item = &tree->outline->items[i];
        bool passes = true;
        for (int32_t term = 0; term < count && passes; term++)
            passes = globs[term] ? fnmatch(globs[term], item->name, FNM_CASEFOLD) == 0
                                 : strcasestr(item->name, terms[term]) ||
                                       strcasecmp(item->format, terms[term]) == 0;
        tree->passes[i] = passes;
    }
    for (int32_t node = 0; node < tree->outline->node_count; node++)
        tree->branches[node] = (Branch){};
    tree->mix.count = 0;
}

static Totals totals_of_item(const Tree *tree, int32_t index) {
    const Item *item = &tree->outline->items[index];
    Totals totals = {.count = 1,
                     .example = index,
                     .worst = index,
                     .values = item->values,
                     .bytes = item->bytes,
                     .format = item->format};
    if (!item->weight)
        return totals;
    totals.mark = session_mark(tree->session, item->weight);
    const Score *score = ledger_score(&tree->session->ledger, tree->gauge, item->weight);
    if (score->state == SCORE_MEASURED && !tree->is_stored) {
        totals.measured = 1;
        totals.dd = score->dd;
        totals.rr = score->rr;
        totals.aa = score->rr > 0 ? score->rr * score->norm_ratio * score->norm_ratio : score->dd;
        totals.ar = score->rr > 0 ? score->rr * score->norm_ratio * score->cosine : 0;
        totals.worst_rel_rms = score->worst_rel_rms;
    }
    if (score->state == SCORE_UNREADABLE || score->non_finite)
        totals.mark = totals.mark == MARK_NONE ? MARK_WARNING : totals.mark;
    return totals;
}

static void add_totals(Totals *into, const Totals *from) {
    if (from->count == 0 || into->count == 0) {
        *into = from->count ? *from : *into;
        return;
    }
    if (from->measured && (!into->measured || from->worst_rel_rms > into->worst_rel_rms)) {
        into->worst = from->worst;
        into->worst_rel_rms = from->worst_rel_rms;
    }
    if (into->format != from->format &&
        (!into->format || !from->format || strcmp(into->format, from->format) != 0))
        into->format = nullptr;
    into->example = from->example < into->example ? from->example : into->example;
    into->count += from->count;
    into->measured += from->measured;
    into->values = sum_saturating(into->values, from->values);
    into->bytes = sum_saturating(into->bytes, from->bytes);
    into->aa += from->aa;
    into->ar += from->ar;
    into->dd += from->dd;
    into->rr += from->rr;
    into->mark = from->mark > into->mark ? from->mark : into->mark;
    into->has_odd |= from->has_odd;
}

static void sum(Tree *tree) {
    const Outline *outline = tree->outline;
    for (int32_t node = 0; node < outline->node_count; node++)
        tree->branches[node].totals = (Totals){};
    for (int32_t node = outline->node_count - 1; node > 0; node--) {
        const OutlineNode *leaf = &outline->nodes[node];
        Totals *totals = &tree->branches[node].totals;
        for (int32_t item = leaf->first; leaf->is_leaf && item < leaf->first + leaf->count;
             item++) {
            if (tree->passes[item]) {
                const Totals one = totals_of_item(tree, item);
                add_totals(totals, &one);
            }
        }
        totals->has_odd |= leaf->is_odd;
        add_totals(&tree->branches[leaf->parent].totals, totals);
    }
}

Totals tree_row_totals(const Tree *tree, const Row *row) {
    return row->item >= 0 ? totals_of_item(tree, row->item) : tree->branches[row->node].totals;
}

bool tree_is_open(const Tree *tree, int32_t node) {
    return tree->branches[node].is_toggled == tree->outline->nodes[node].is_leaf;
}

bool tree_row_opens(const Tree *tree, const Row *row) {
    return row->item < 0 &&
           (!tree->outline->nodes[row->node].is_leaf || tree->branches[row->node].totals.count > 1);
}

const Row *tree_cursor(const Tree *tree) {
    return tree->list.cursor < tree->row_count ? &tree->rows[tree->list.cursor] : nullptr;
}

static int compare_rows(const void *left, const void *right) {
    const SortedRow *a = left;
    const SortedRow *b = right;
    return a->key != b->key ? (a->key < b->key) - (a->key > b->key) : a->rank - b->rank;
}

// The largest first, and what has no such figure last.
static void sort_rows(const Tree *tree, Row *rows, int64_t count) {
    if (tree->sort == SORT_NAME || count < 2)
        return;
    SortedRow *sorted = NEW(SortedRow, count);
    for (int64_t i = 0; i < count; i++) {
        const Totals totals = tree_row_totals(tree, &rows[i]);
        const double key = tree->sort == SORT_SIZE   ? (double)totals.bytes
                           : tree->sort == SORT_BITS ? totals_bits(&totals)
                                                     : totals_error(&totals);
        sorted[i] = (SortedRow){isnan(key) ? -1 : key, (int32_t)i, rows[i]};
    }
    qsort(sorted, (size_t)count, sizeof *sorted, compare_rows);
    for (int64_t i = 0; i < count; i++)
        rows[i] = sorted[i].row;
    free(sorted);
}

static void append(Tree *tree, Row row) {
    RESERVE(tree->rows, tree->row_count, tree->row_capacity);
    tree->rows[tree->row_count++] = row;
}

static void list_items(Tree *tree, int32_t node, int32_t depth) {
    const OutlineNode *leaf = &tree->outline->nodes[node];
    const int64_t start = tree->row_count;
    for (int32_t item = leaf->first; item < leaf->first + leaf->count; item++)
        if (tree->passes[item])
            append(tree, (Row){node, node, item, depth});
    if (tree->row_count > start)
        sort_rows(tree, tree->rows + start, tree->row_count - start);
}

// Follows a node down for as long as one child has all that passes the filter.
static int32_t chain_end(const Tree *tree, int32_t node) {
    const OutlineNode *nodes = tree->outline->nodes;
    int32_t child = nodes[node].child;
    while (child >= 0 && tree->branches[child].totals.count == 0)
        child = nodes[child].sibling;
    const bool has_all =
        child >= 0 && tree->branches[child].totals.count == tree->branches[node].totals.count;
    return has_all ? chain_end(tree, child) : node;
}

static void list_branch(Tree *tree, Row row) {
    const OutlineNode *nodes = tree->outline->nodes;
    append(tree, row);
    if (!tree_is_open(tree, row.node) || !tree_row_opens(tree, &row))
        return;
    if (nodes[row.node].is_leaf) {
        list_items(tree, row.node, row.depth + 1);
        return;
    }
    Row *children = nullptr;
    int64_t count = 0;
    int64_t capacity = 0;
    for (int32_t child = nodes[row.node].child; child >= 0; child = nodes[child].sibling) {
        if (tree->branches[child].totals.count > 0) {
            RESERVE(children, count, capacity);
            children[count++] = (Row){child, chain_end(tree, child), -1, row.depth + 1};
        }
    }
    sort_rows(tree, children, count);
    for (int64_t i = 0; i < count; i++)
        list_branch(tree, children[i]);
    free(children);
}

static void list_flat(Tree *tree) {
    for (int32_t i = 0; i < tree->outline->item_count; i++)
        if (tree->passes[tree->outline->as_given[i]])
            append(tree, (Row){0, 0, tree->outline->as_given[i], 1});
    sort_rows(tree, tree->rows + 1, tree->row_count - 1);
}

void tree_list_rows(Tree *tree) {
    const Row *cursor = tree_cursor(tree);
    const Row was = cursor ? *cursor : (Row){.item = -1};
    tree->row_count = 0;
    if (tree->branches[0].totals.count == 0)
        return;
    if (tree->is_flat) {
        append(tree, (Row){.item = -1});
        list_flat(tree);
    } else {
        list_branch(tree, (Row){.item = -1});
    }
    tree->list.cursor = 0;
    for (int64_t i = 0; i < tree->row_count; i++)
        if (tree->rows[i].node == was.node && tree->rows[i].item == was.item)
            tree->list.cursor = i;
}

void tree_reveal(Tree *tree, int32_t item, bool opens_leaf) {
    const OutlineNode *nodes = tree->outline->nodes;
    const int32_t leaf = outline_leaf_of(tree->outline, item);
    for (int32_t node = nodes[leaf].parent; node >= 0; node = nodes[node].parent)
        tree->branches[node].is_toggled = false;
    tree->branches[leaf].is_toggled |= opens_leaf;
    tree_list_rows(tree);
    for (int64_t i = 0; i < tree->row_count; i++)
        if (tree->rows[i].item < 0 ? tree->rows[i].node == leaf : tree->rows[i].item == item)
            tree->list.cursor = i;
    tree->item = item;
}

void tree_update(Tree *tree, const Browser *browser) {
    tree->session = browser->session;
    if (!tree->outline)
        load_outline(tree);
    const int64_t version = tree->session->ledger.version + tree->session->findings_version;
    const bool is_due = seconds_now() >= tree->next_summing || !jobs_status(browser->jobs).active;
    if (!tree->needs_filtering && tree->gauge == browser->gauge &&
        (version == tree->version || !is_due))
        return;
    const double start = seconds_now();
    tree->gauge = browser->gauge;
    tree->version = version;
    if (tree->needs_filtering)
        filter(tree);
    sum(tree);
    if (tree->needs_filtering || tree->sort == SORT_ERROR)
        tree_list_rows(tree);
    tree->needs_filtering = false;
    tree->next_summing = start + (seconds_now() - start) / SUMMING_SHARE;
}

// The architecture that a list of names spells out: a tree of their dotted parts, in which every
// number is folded, so that all layers and all experts share one branch.
#pragma once

#include <stdckdint.h>

#include "model/support/memory.h"
#include "model/weight.h"

constexpr int32_t FOLD_LIMIT = 4;

// A weight, or a stored tensor.
typedef struct {
    const char *name;
    const char *format;
    const Shape *shape;
    int64_t values, bytes;
    const Weight *weight; // for a tensor, the weight it belongs to, or nullptr
    const Tensor *tensor; // nullptr for a weight
} Item;

// A leaf holds the items of one name, format and shape. The same name in another format or shape
// makes a twin leaf, which follows it.
typedef struct {
    const char *label;
    int32_t parent, child, sibling; // -1 for none
    int32_t first, count;           // its items, and those of its descendants
    int32_t folds;                  // the numbers in the path down to here, this one included
    int32_t twin;                   // the next leaf of the same name, or -1
    bool is_fold, is_leaf;
    bool is_odd;   // a twin that has fewer items than another
    bool is_mixed; // the last twin of too many, which takes every other format and shape
} OutlineNode;

// Node 0 is the root, and a parent comes before its children.
typedef struct {
    Item *items;
    int32_t item_count;
    int32_t *as_given;            // the items in their first order, which is that of their names
    int32_t *numbers[FOLD_LIMIT]; // of each item that has this fold; nullptr if none has
    OutlineNode *nodes;
    int32_t node_count;
    Arena arena;
} Outline;

Outline *outline_of_weights(const Selection *selection);
Outline *outline_of_tensors(const Selection *selection, const Weight *weights,
                            const Tensor *tensors, int64_t tensor_count);
void outline_destroy(Outline *outline);

// Where a name has the number of the given fold, counting folds from 0; nullptr if it has none.
const char *name_number_text(const char *name, int32_t fold);

// The leaf that holds an item.
int32_t outline_leaf_of(const Outline *outline, int32_t item);

// A damaged header may declare sizes whose sum has no int64_t.
static inline int64_t sum_saturating(int64_t a, int64_t b) {
    int64_t sum = 0;
    return ckd_add(&sum, a, b) ? INT64_MAX : sum;
}

// Natural order: layers.2 before layers.10.
#include "model/container/limits.h"
#include "model/opening/opening.h"

typedef struct {
    const char *key;
    int64_t weight;
} Entry;

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

// The name with '0' and a length before each number, so that strcmp orders keys naturally.
static const char *key_of(Arena *arena, const char *name) {
    char key[3 * (NAME_LIMIT + 16)];
    char *out = key;
    while (*name) {
        if (!is_digit(*name)) {
            *out++ = *name++;
            continue;
        }
        while (name[0] == '0' && is_digit(name[1]))
            name++;
        char *length = out + 1;
        *out = '0';
        for (out += 2; is_digit(*name);)
            *out++ = *name++;
        *length = (char)min_i64(out - length, INT8_MAX);
    }
    return arena_text(arena, key, (size_t)(out - key));
}

static int by_key(const void *left, const void *right) {
    const Entry *a = left;
    const Entry *b = right;
    const int order = strcmp(a->key, b->key);
    return order ? order : (a->weight > b->weight) - (a->weight < b->weight);
}

// Follows each cycle of the permutation, so that no second array of weights is needed.
static void rearrange(Weight *weights, Entry *entries, int64_t count) {
    for (int64_t start = 0; start < count; start++) {
        if (entries[start].weight == start)
            continue;
        const Weight first = weights[start];
        for (int64_t at = start, from = 0; entries[at].weight != at; at = from) {
            from = entries[at].weight;
            weights[at] = from == start ? first : weights[from];
            entries[at].weight = at;
        }
    }
}

void order_weights(Checkpoint *checkpoint) {
    const int64_t count = checkpoint->weight_count;
    Arena keys = {};
    Entry *entries = NEW(Entry, count);
    for (int64_t i = 0; i < count; i++)
        entries[i] = (Entry){key_of(&keys, checkpoint->weights[i].name), i};
    qsort(entries, (size_t)count, sizeof *entries, by_key);
    arena_free(&keys);
    rearrange(checkpoint->weights, entries, count);
    free(entries);
    name_table_reserve(&checkpoint->weight_names, count);
    for (int64_t i = 0; i < count; i++) {
        const Weight *weight = &checkpoint->weights[i];
        name_table_add(&checkpoint->weight_names, weight->name, i);
        for (int32_t t = 0; t < weight->tensor_count; t++)
            checkpoint->tensors[weight->tensors[t] - checkpoint->tensors].weight = (int32_t)i;
    }
}

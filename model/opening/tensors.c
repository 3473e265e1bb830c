// One table of the shards' tensors, held against the index.
#include <inttypes.h>

#include "model/container/names.h"
#include "model/opening/opening.h"

constexpr int32_t RUNS_FOLLOWED = 4;

static const Shard *shard_of_entry(const Opening *opening, const IndexEntry *entry) {
    return entry->file < 0 ? nullptr
                           : &opening->checkpoint->shards[opening->shard_of_file[entry->file]];
}

static const Shard *indexed_shard(const Opening *opening, NameTable *entries, const char *name) {
    const ShardIndex *index = &opening->index;
    for (int64_t i = entries->count ? -1 : index->entry_count - 1; i >= 0; i--)
        name_table_add(entries, index->entries[i].tensor, i);
    const int64_t entry = name_table_find(entries, name);
    return entry < 0 ? nullptr : shard_of_entry(opening, &index->entries[entry]);
}

static void report_duplicate(Checkpoint *checkpoint, const Tensor *used, const Tensor *other,
                             bool by_index) {
    const Finding finding = {.kind = "duplicate-tensor",
                             .severity = SEVERITY_WARNING,
                             .tensor = other->name,
                             .file = other->shard->name,
                             .has_offset = true,
                             .offset = other->offset};
    findings_add(&checkpoint->findings, finding,
                 "%s is stored twice. %s the copy in %s, not the one in %s; a loader may take "
                 "either. Files from two saves were probably mixed.",
                 used->name, by_index ? "The index selects" : "No index decides, so this uses",
                 used->shard->name, other->shard->name);
}

// Of two copies the index's is used, or else the later, which is the one that loaders keep.
static Tensor *settle_duplicate(Opening *opening, NameTable *entries, Tensor *earlier,
                                Tensor *later) {
    const Shard *selected = indexed_shard(opening, entries, later->name);
    const bool keeps_earlier = selected && earlier->shard == selected && later->shard != selected;
    Tensor *used = keeps_earlier ? earlier : later;
    Tensor *other = keeps_earlier ? later : earlier;
    other->weight = TENSOR_SHADOWED;
    report_duplicate(opening->checkpoint, used, other,
                     selected && used->shard == selected && other->shard != selected);
    return used;
}

void name_unshadowed(Checkpoint *checkpoint) {
    name_table_free(&checkpoint->tensor_names);
    for (int64_t i = 0; i < checkpoint->tensor_count; i++)
        if (checkpoint->tensors[i].weight != TENSOR_SHADOWED)
            name_table_add(&checkpoint->tensor_names, checkpoint->tensors[i].name, i);
}

static void name_tensors(Opening *opening) {
    Checkpoint *checkpoint = opening->checkpoint;
    Tensor *tensors = checkpoint->tensors;
    NameTable entries = {};    // these two are filled only if there is a duplicate
    Tensor **in_use = nullptr; // by the place of a name's first copy
    name_table_reserve(&checkpoint->tensor_names, checkpoint->tensor_count);
    for (int64_t i = 0; i < checkpoint->tensor_count; i++) {
        const int64_t first = name_table_add(&checkpoint->tensor_names, tensors[i].name, i);
        if (first == i)
            continue;
        in_use = in_use ? in_use : NEW(Tensor *, checkpoint->tensor_count);
        in_use[first] = settle_duplicate(
            opening, &entries, in_use[first] ? in_use[first] : &tensors[first], &tensors[i]);
    }
    if (in_use)
        name_unshadowed(checkpoint);
    free((void *)in_use);
    name_table_free(&entries);
}

static void report_misplaced(Opening *opening, const char *name, const Shard *promised,
                             const Tensor *found) {
    const Finding finding = {.kind = "index-mismatch",
                             .severity = SEVERITY_ERROR,
                             .tensor = name,
                             .file = promised->name};
    findings_add(&opening->checkpoint->findings, finding,
                 "The index places %.300s in %s, but it is %s%s. Loading fails or leaves it "
                 "uninitialised. The index and the shards come from different saves.",
                 name, promised->name, found ? "in " : "in no shard",
                 found ? found->shard->name : "");
}

static void report_unlisted(Opening *opening, const Tensor *tensor) {
    const Finding finding = {.kind = "index-mismatch",
                             .severity = SEVERITY_WARNING,
                             .tensor = tensor->name,
                             .file = tensor->shard->name};
    findings_add(&opening->checkpoint->findings, finding,
                 "%s is stored in %s but is not in the index, so loaders that follow the index "
                 "skip it. The index is older than the shard, or was edited.",
                 tensor->name, tensor->shard->name);
}

static void add_lost(Opening *opening, LostTensor lost) {
    RESERVE(opening->lost, opening->lost_count, opening->lost_capacity);
    opening->lost[opening->lost_count++] = lost;
}

// An index is sorted by name and a shard by dtype and name, so a few runs of tensors take turns.
// Following them spares most of the hash table's cache misses.
typedef struct {
    int64_t next[RUNS_FOLLOWED];
    int32_t oldest;
} Runs;

static const Tensor *find_indexed(const Checkpoint *checkpoint, Runs *runs, const char *name) {
    for (int64_t *next = runs->next; next < runs->next + RUNS_FOLLOWED; next++) {
        const Tensor *guess = &checkpoint->tensors[*next];
        if (*next < checkpoint->tensor_count && guess->weight != TENSOR_SHADOWED &&
            same_text(guess->name, name))
            return ++*next, guess;
    }
    const Tensor *found = checkpoint_tensor(checkpoint, name);
    if (found) {
        runs->next[runs->oldest] = found - checkpoint->tensors + 1;
        runs->oldest = (runs->oldest + 1) % RUNS_FOLLOWED;
    }
    return found;
}

static void check_index(Opening *opening) {
    Checkpoint *checkpoint = opening->checkpoint;
    Runs runs = {};
    bool *listed = NEW(bool, checkpoint->tensor_count);
    for (int64_t i = 0; i < opening->index.entry_count; i++) {
        const IndexEntry *entry = &opening->index.entries[i];
        const Shard *promised = shard_of_entry(opening, entry);
        const int64_t place = promised ? promised - checkpoint->shards : 0;
        const Tensor *found = find_indexed(checkpoint, &runs, entry->tensor);
        if (found)
            listed[found - checkpoint->tensors] = true;
        else
            add_lost(opening, (LostTensor){entry->tensor, promised});
        if (promised && (!found || found->shard != promised) && !opening->members[place].incomplete)
            report_misplaced(opening, entry->tensor, promised, found);
    }
    for (int64_t i = 0; i < checkpoint->tensor_count; i++)
        if (!listed[i] && checkpoint->tensors[i].weight != TENSOR_SHADOWED)
            report_unlisted(opening, &checkpoint->tensors[i]);
    free(listed);
}

void index_tensors(Opening *opening) {
    Checkpoint *checkpoint = opening->checkpoint;
    name_tensors(opening);
    if (opening->index_name)
        check_index(opening);
    checkpoint->incomplete = opening->unreadable || opening->lost_count > 0;
}

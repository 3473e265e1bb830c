// Which files make up the checkpoint.
#include <unistd.h>

#include "model/container/folder.h"
#include "model/container/limits.h"
#include "model/container/names.h"
#include "model/discover.h"
#include "model/opening/opening.h"

#define USUAL_INDEX "model.safetensors.index.json"

static const char *path_of(Opening *opening, const char *name) {
    return arena_printf(&opening->checkpoint->arena, "%s/%s", opening->checkpoint->folder, name);
}

static const char *folder_of(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? arena_text(arena, path, (size_t)max_i64(slash - path, 1)) : ".";
}

static void add_member(Opening *opening, NameTable *seen, const char *path, bool asked) {
    if (name_table_add(seen, path, opening->member_count) < opening->member_count)
        return;
    RESERVE(opening->members, opening->member_count, opening->member_capacity);
    opening->members[opening->member_count++] = (Member){.path = path, .asked = asked};
}

static bool use_index(Opening *opening, const char *name, Findings *findings) {
    if (!index_load(&opening->index, path_of(opening, name), findings))
        return false;
    opening->index_name = name;
    return true;
}

static bool index_names_all(const Opening *opening, Listing given) {
    NameTable files = {};
    for (int64_t i = 0; i < opening->index.file_count; i++)
        name_table_add(&files, opening->index.files[i], i);
    int64_t named = 0;
    while (named < given.count && name_table_find(&files, given.names[named]) >= 0)
        named++;
    name_table_free(&files);
    return named == given.count;
}

// The folder's index that names all the given files. An unusable one concerns only a folder.
static void find_index_of(Opening *opening, Listing given) {
    const Listing indexes =
        folder_list(&opening->scratch, opening->checkpoint->folder, INDEX_PATTERN);
    Findings ignored = {};
    for (int64_t i = 0; i < indexes.count && !opening->index_name; i++) {
        if (use_index(opening, indexes.names[i], &ignored) && !index_names_all(opening, given)) {
            index_free(&opening->index);
            opening->index_name = nullptr;
        }
    }
    findings_free(&ignored);
}

// Most producers count from 1. One that has a shard 0 names its last number, not a count.
static void add_numbered(Opening *opening, NameTable *seen, const char *path, bool asked) {
    Arena *arena = &opening->checkpoint->arena;
    Numbering numbering;
    if (!numbering_of(path, &numbering) || strchr(path + numbering.start, '/'))
        return;
    const bool from_zero = access(numbering_sibling(&opening->scratch, &numbering, 0), F_OK) == 0;
    for (int64_t number = !from_zero; number <= numbering.last; number++)
        add_member(opening, seen, numbering_sibling(arena, &numbering, number), asked);
}

static void report_strays(Opening *opening, const NameTable *seen) {
    const Listing files =
        folder_list(&opening->scratch, opening->checkpoint->folder, "*.safetensors");
    for (int64_t i = 0; i < files.count; i++)
        if (name_table_find(seen, path_of(opening, files.names[i])) < 0)
            findings_add(&opening->checkpoint->findings,
                         (Finding){.kind = "index-mismatch", .file = files.names[i]},
                         "%s lies beside the indexed shards, but %s does not name it, so it was "
                         "left out. A loader that takes every file would read it too. It is "
                         "probably another copy of the model, or a leftover.",
                         files.names[i], opening->index_name);
}

static int by_path(const void *left, const void *right) {
    return strverscmp(((const Member *)left)->path, ((const Member *)right)->path);
}

// Adds the files that the index, or else the numbering of the members so far, calls for.
static void add_the_rest(Opening *opening, NameTable *seen, bool asked) {
    const ShardIndex *index = &opening->index;
    const int64_t given = opening->member_count;
    NameTable series = {};
    for (int64_t i = 0; i < index->file_count; i++)
        add_member(opening, seen, path_of(opening, index->files[i]), asked);
    for (int64_t i = 0; i < given && !opening->index_name && opening->member_count <= SHARD_LIMIT;
         i++) {
        Numbering numbering;
        const char *path = opening->members[i].path;
        if (numbering_of(path, &numbering) &&
            name_table_add(&series, numbering_sibling(&opening->scratch, &numbering, 1), i) == i)
            add_numbered(opening, seen, path, asked);
    }
    name_table_free(&series);
}

static void order_members(Opening *opening) {
    NameTable places = {};
    if (opening->member_count)
        qsort(opening->members, (size_t)opening->member_count, sizeof(Member), by_path);
    for (int64_t i = 0; i < opening->member_count; i++)
        name_table_add(&places, opening->members[i].path, i);
    opening->shard_of_file = ARENA_NEW(&opening->scratch, int64_t, opening->index.file_count);
    for (int64_t i = 0; i < opening->index.file_count; i++)
        opening->shard_of_file[i] =
            name_table_find(&places, path_of(opening, opening->index.files[i]));
    name_table_free(&places);
}

// `index` is the one that the user named, or nullptr.
static void choose_in_folder(Opening *opening, NameTable *seen, const char *index) {
    Checkpoint *checkpoint = opening->checkpoint;
    const Listing indexes = folder_list(&opening->scratch, checkpoint->folder, INDEX_PATTERN);
    for (int64_t i = indexes.count - 1; i >= 0 && !index; i--)
        if (i == 0 || same_text(indexes.names[i], USUAL_INDEX))
            index = indexes.names[i];
    if (!index || !use_index(opening, index, &checkpoint->findings)) {
        const Listing files = folder_list(&opening->scratch, checkpoint->folder, "*.safetensors");
        for (int64_t i = 0; i < files.count; i++)
            add_member(opening, seen, path_of(opening, files.names[i]), true);
    }
    add_the_rest(opening, seen, true);
    if (opening->index_name)
        report_strays(opening, seen);
}

// A pattern such as *.safetensors names every shard that is there, and so means the whole model.
static void settle_partial(Opening *opening, int64_t given) {
    bool partial = given == 1 && opening->member_count > 1;
    for (int64_t i = given; i < opening->member_count; i++)
        partial |= access(opening->members[i].path, F_OK) == 0;
    for (int64_t i = given; i < opening->member_count; i++)
        opening->members[i].asked = !partial;
    opening->checkpoint->partial = partial;
}

static bool choose_files(Opening *opening, NameTable *seen, Listing paths, Error *error) {
    Checkpoint *checkpoint = opening->checkpoint;
    Listing names = {ARENA_NEW(&opening->scratch, const char *, paths.count), paths.count};
    bool together = true;
    for (int64_t i = 0; i < paths.count; i++) {
        Shard file;
        const bool opened = shard_open(&file, paths.names[i], error);
        shard_close(&file);
        if (!opened)
            return error_set(error, "cannot open %s: %s%s", paths.names[i], error->message,
                             is_folder(paths.names[i]) ? "; give one folder, or several files"
                                                       : "");
        names.names[i] = file.name;
        const char *folder = folder_of(&opening->scratch, paths.names[i]);
        together &= same_text(folder, checkpoint->folder);
        add_member(opening, seen, arena_printf(&checkpoint->arena, "%s/%s", folder, file.name),
                   true);
    }
    const int64_t given = opening->member_count;
    const bool gguf = ends_with(paths.names[0], ".gguf"); // any split stands for its whole model
    if (together && !gguf)
        find_index_of(opening, names);
    add_the_rest(opening, seen, true);
    if (!gguf)
        settle_partial(opening, given);
    return true;
}

// A Hub snapshot is named after a commit, so it takes its model's name instead.
static const char *title(Arena *arena, const char *path) {
    char *real = is_folder(path) ? realpath(path, nullptr) : nullptr;
    char *name = arena_printf(arena, "%s", real ? real : path);
    free(real);
    char *model = strstr(name, "/models--");
    char *snapshots = model ? strstr(model, "/snapshots/") : nullptr;
    if (!snapshots || strchr(snapshots + strlen("/snapshots/"), '/'))
        return after_last(name, '/');
    *snapshots = '\0';
    model += strlen("/models--");
    char *dashes = strstr(model, "--");
    return dashes ? arena_printf(arena, "%.*s/%s", (int)(dashes - model), model, dashes + 2)
                  : model;
}

bool choose_members(Opening *opening, const char *const *paths, int32_t path_count, Error *error) {
    Checkpoint *checkpoint = opening->checkpoint;
    Arena *arena = &checkpoint->arena;
    Listing found = {ARENA_NEW(&opening->scratch, const char *, path_count), path_count};
    if (path_count < 1)
        return error_set(error, "no checkpoint was named");
    for (int32_t i = 0; i < path_count; i++)
        if (!(found.names[i] = discover_resolve(&opening->scratch, paths[i], error)))
            return false;
    const char *first = found.names[0];
    const bool folder = is_folder(first);
    const bool whole = path_count == 1 && (folder || ends_with(first, ".json"));
    checkpoint->folder = folder ? arena_printf(arena, "%s", first) : folder_of(arena, first);
    checkpoint->name = title(arena, path_count == 1 && !whole ? first : checkpoint->folder);
    NameTable seen = {};
    bool chosen = true;
    const char *name = after_last(first, '/');
    if (whole)
        choose_in_folder(opening, &seen, !folder && strstr(name, "index") ? name : nullptr);
    else
        chosen = choose_files(opening, &seen, found, error);
    name_table_free(&seen);
    if (opening->member_count > SHARD_LIMIT)
        return error_set(error, "the names in %s call for more than the limit of 100,000 files",
                         checkpoint->folder);
    order_members(opening);
    if (chosen && opening->member_count == 0 && checkpoint->findings.count == 0)
        return error_set(error, "there are no safetensors files beside %s", first);
    return chosen;
}

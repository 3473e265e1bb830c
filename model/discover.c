#include "model/discover.h"

#include <errno.h>
#include <sys/stat.h>

#include "model/container/folder.h"
#include "model/container/names.h"
#include "model/container/shard.h"

constexpr int32_t REVISION_LIMIT = 256;
constexpr int32_t CHOICES_SHOWN = 12;

static int64_t file_size(Arena *arena, const char *folder, const char *name) {
    struct stat status;
    return stat(arena_printf(arena, "%s/%s", folder, name), &status) == 0 ? status.st_size : 0;
}

static Candidate *add(Candidates *found, const char *label, const char *path) {
    RESERVE(found->items, found->count, found->capacity);
    found->items[found->count] = (Candidate){arena_printf(&found->texts, "%s", label),
                                             arena_printf(&found->texts, "%s", path), 0};
    return &found->items[found->count++];
}

// `label` is the folder's own, and `prefix` goes before the names of its GGUF files.
static void add_own(Candidates *found, const char *folder, const char *label, const char *prefix) {
    Arena *arena = &found->texts;
    const Listing shards = folder_list(arena, folder, "*.safetensors");
    if (shards.count || folder_list(arena, folder, INDEX_PATTERN).count) {
        Candidate *candidate = add(found, label, folder);
        for (int64_t i = 0; i < shards.count; i++)
            candidate->bytes += file_size(arena, folder, shards.names[i]);
    }
    const Listing files = folder_list(arena, folder, "*.gguf");
    const char *previous = "";
    for (int64_t i = 0; i < files.count; i++) {
        const char *name = files.names[i];
        Numbering split;
        const char *model = numbering_of(name, &split) ? numbering_sibling(arena, &split, 1) : name;
        if (!same_text(model, previous))
            add(found, arena_printf(arena, "%s%s", prefix, name),
                arena_printf(arena, "%s/%s", folder, name));
        found->items[found->count - 1].bytes += file_size(arena, folder, name);
        previous = model;
    }
}

void discover_in_folder(const char *folder, Candidates *found) {
    Arena *arena = &found->texts;
    add_own(found, folder, folder, "");
    const Listing inside = folder_list(arena, folder, "*");
    for (int64_t i = 0; i < inside.count; i++) {
        const char *path = arena_printf(arena, "%s/%s", folder, inside.names[i]);
        if (is_folder(path))
            add_own(found, path, inside.names[i], arena_printf(arena, "%s/", inside.names[i]));
    }
}

// Where huggingface_hub keeps models, by its own order of precedence.
static const char *cache_folder(Arena *arena) {
    static const struct {
        const char *variable, *below;
    } places[] = {{"HF_HUB_CACHE", ""},
                  {"HUGGINGFACE_HUB_CACHE", ""},
                  {"HF_HOME", "/hub"},
                  {"XDG_CACHE_HOME", "/huggingface/hub"},
                  {"HOME", "/.cache/huggingface/hub"}};
    const char *home = getenv("HOME");
    for (int32_t i = 0; i < COUNT_OF(places); i++) {
        const char *value = getenv(places[i].variable);
        if (!value || !*value)
            continue;
        const bool tilde = home && starts_with(value, "~/");
        return arena_printf(arena, "%s%s%s", tilde ? home : "", value + tilde, places[i].below);
    }
    return ".cache/huggingface/hub";
}

static const char *referenced_snapshot(Arena *arena, const char *model, const char *reference) {
    Shard file;
    Error error;
    char commit[REVISION_LIMIT + 1] = {};
    const bool known =
        shard_open(&file, arena_printf(arena, "%s/refs/%s", model, reference), &error) &&
        shard_read(&file, 0, min_i64(file.size, REVISION_LIMIT), (uint8_t *)commit, &error);
    shard_close(&file);
    commit[strcspn(commit, "./ \r\n")] = '\0';
    const char *path = arena_printf(arena, "%s/snapshots/%s", model, known ? commit : reference);
    return (!known || *commit) && is_folder(path) ? path : nullptr;
}

// The snapshot of main, or else the newest.
static const char *default_snapshot(Arena *arena, const char *model) {
    const char *chosen = referenced_snapshot(arena, model, "main");
    if (chosen)
        return chosen;
    const Listing commits = folder_list(arena, arena_printf(arena, "%s/snapshots", model), "*");
    time_t newest = 0;
    for (int64_t i = 0; i < commits.count; i++) {
        const char *path = arena_printf(arena, "%s/snapshots/%s", model, commits.names[i]);
        struct stat status;
        if (stat(path, &status) == 0 && status.st_mtime >= newest) {
            newest = status.st_mtime;
            chosen = path;
        }
    }
    return chosen;
}

// "org/model", "model" or "org/model@revision", perhaps followed by a path inside the model.
static const char *cached_path(Arena *arena, const char *name) {
    if (*name == '/' || *name == '.')
        return nullptr;
    const size_t first = strcspn(name, "/@");
    const size_t length = first + (name[first] == '/' ? 1 + strcspn(name + first + 1, "/@") : 0);
    const char *model =
        arena_printf(arena, "%s/models--%.*s%s%.*s", cache_folder(arena), (int)first, name,
                     length > first ? "--" : "", (int)(length - first - (length > first)),
                     name + first + (length > first));
    const char *inside = name + length + strcspn(name + length, "/");
    const char *snapshot =
        name[length] == '@' ? referenced_snapshot(arena, model,
                                                  arena_text(arena, name + length + 1,
                                                             (size_t)(inside - name) - length - 1))
                            : default_snapshot(arena, model);
    return snapshot ? arena_printf(arena, "%s%s", snapshot, inside) : nullptr;
}

static const char *existing_path(Arena *arena, const char *path, Error *error) {
    struct stat status;
    if (stat(path, &status) == 0) {
        // A training run may have a snapshots folder too.
        const bool cached =
            strstr(path, "models--") || is_folder(arena_printf(arena, "%s/refs", path));
        const char *snapshot = cached ? default_snapshot(arena, path) : nullptr;
        return snapshot ? snapshot : path;
    }
    const int reason = errno;
    const char *in_cache = cached_path(arena, path);
    if (in_cache && stat(in_cache, &status) == 0)
        return in_cache;
    const char *slash = strchr(path, '/');
    if (slash && slash == strrchr(path, '/') && *path != '/' && *path != '.')
        error_set(error,
                  "%s is neither a file or folder nor a model in the Hugging Face cache (%s)", path,
                  cache_folder(arena));
    else
        error_set(error, "cannot open %s: %s", path, strerror(reason));
    return nullptr;
}

void discover_cached(Candidates *found) {
    Arena *arena = &found->texts;
    const char *cache = cache_folder(arena);
    const Listing models = folder_list(arena, cache, "models--*");
    for (int64_t i = 0; i < models.count; i++) {
        const char *snapshot =
            default_snapshot(arena, arena_printf(arena, "%s/%s", cache, models.names[i]));
        Candidates inside = {};
        if (snapshot)
            discover_in_folder(snapshot, &inside);
        const char *name = models.names[i] + strlen("models--");
        const char *dashes = strstr(name, "--");
        if (dashes)
            name = arena_printf(arena, "%.*s/%s", (int)(dashes - name), name, dashes + 2);
        if (inside.count)
            add(found, name, name)->bytes = inside.items[0].bytes;
        for (int64_t j = 1; j < inside.count && !same_text(inside.items[0].path, snapshot); j++)
            found->items[found->count - 1].bytes += inside.items[j].bytes;
        candidates_free(&inside);
    }
}

// A folder's own safetensors files, or else its own GGUF files, come before any subfolder.
static void find_inside(const char *folder, Candidates *found) {
    add_own(found, folder, folder, "");
    if (found->count && same_text(found->items[0].path, folder))
        found->count = 1;
    if (found->count == 0)
        discover_in_folder(folder, found);
}

void discover_choices(const char *path, Candidates *found) {
    Candidates inside = {};
    Error error;
    const char *folder = existing_path(&inside.texts, path, &error);
    if (folder && is_folder(folder))
        find_inside(folder, &inside);
    for (int64_t i = 0; i < inside.count && inside.count > 1; i++)
        add(found, inside.items[i].label, inside.items[i].path)->bytes = inside.items[i].bytes;
    candidates_free(&inside);
}

static void explain_choices(const char *path, const Candidates *inside, Error *error) {
    error_set(error, "%s holds several checkpoints; add one of these to the path:", path);
    for (int64_t i = 0; i < min_i64(inside->count, CHOICES_SHOWN); i++)
        error_set(error, "%s%s %s", error->message, i ? "," : "", inside->items[i].label);
    if (inside->count > CHOICES_SHOWN)
        error_set(error, "%s and %d more", error->message, (int)(inside->count - CHOICES_SHOWN));
}

const char *discover_resolve(Arena *arena, const char *path, Error *error) {
    const char *folder = existing_path(arena, path, error);
    if (!folder || !is_folder(folder))
        return folder;
    Candidates inside = {};
    find_inside(folder, &inside);
    const char *chosen =
        inside.count == 1 ? arena_printf(arena, "%s", inside.items[0].path) : nullptr;
    if (inside.count > 1)
        explain_choices(path, &inside, error);
    else if (!chosen)
        error_set(error, "%s holds no safetensors or GGUF files%s", path,
                  folder_list(arena, folder, "*.[bp][it]*").count
                      ? "; pickles (.bin, .pt) are not read, so convert them first"
                      : "");
    candidates_free(&inside);
    return chosen;
}

void candidates_free(Candidates *found) {
    free(found->items);
    arena_free(&found->texts);
    *found = (Candidates){};
}

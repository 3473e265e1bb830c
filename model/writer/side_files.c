#include "model/writer/side_files.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/container/folder.h"
#include "model/support/span.h"
#include "model/writer/json_edit.h"

constexpr int32_t DEPTH_LIMIT = 3;
constexpr int32_t PIECE_BYTES = 8 << 20;

static bool holds_weights(const char *name) {
    return span_among(span_last(span_of(name), '.'),
                      WORDS("safetensors", "gguf", "bin", "pt", "pth", "ckpt", "h5", "msgpack",
                            "onnx", "onnx_data", "ot", "tflite")) ||
           fnmatch("*.index*.json", name, 0) == 0;
}

static bool describes_source(const Checkpoint *source, const char *name) {
    if (span_among(span_of(name), WORDS("config.json", "hf_quant_config.json", "quant_config.json",
                                        "quantize_config.json", "quantization_config.json")))
        return true;
    return source->shard_count == 1 && strcmp(source->shards[0].name, name) == 0;
}

static bool unreadable(const char *path, Error *error) {
    return error_set(error, "cannot read %s: %s", path, strerror(errno));
}

static bool copy_file(const char *path, const char *folder, const char *name, Error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return unreadable(path, error);
    char *piece = memory_aligned(PIECE_BYTES);
    bool copied = true;
    for (bool append = false, more = true; copied && more; append = true) {
        const size_t size = fread(piece, 1, PIECE_BYTES, file);
        more = size == PIECE_BYTES;
        copied = ferror(file) ? unreadable(path, error)
                              : file_write(folder, name, piece, size, append, error);
    }
    free(piece);
    fclose(file);
    return copied;
}

static bool lies_under(const char *path, Span folder) {
    return strncmp(path, folder.text, folder.length) == 0 && path[folder.length] == '/';
}

// A stranger's link may lead to any file of the user's. So only what lies in the model's folder, or
// beside its shards as the Hub cache's blobs do, is copied, and any other link stays a link.
static bool carry_file(const Checkpoint *source, const char *path, const char *to, Error *error) {
    char file[PATH_MAX];
    char folder[PATH_MAX];
    char shard[PATH_MAX];
    if (!realpath(path, file) || !realpath(source->folder, folder) ||
        !realpath(source->shards[0].path, shard))
        return unreadable(path, error);
    const char *name = span_last(span_of(path), '/').text;
    if (lies_under(file, span_of(folder)) || lies_under(file, span_parent(span_of(shard), '/')))
        return copy_file(path, to, name, error);
    char *link = memory_printf("%s/%s", to, name);
    const bool linked =
        symlink(file, link) == 0 || error_set(error, "cannot make %s: %s", name, strerror(errno));
    free(link);
    return linked;
}

// A subfolder with weights is another export of the model, which would only mislead.
static bool is_side_folder(Arena *arena, const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return false;
    const Listing listing = folder_list(arena, path, "*");
    for (int64_t i = 0; i < listing.count; i++)
        if (holds_weights(listing.names[i]))
            return false;
    return listing.count > 0;
}

static bool copy_folder(const Checkpoint *source, const char *from, const char *to, int32_t depth,
                        Error *error) {
    Arena arena = {};
    const Listing listing = folder_list(&arena, from, "*");
    bool copied = true;
    for (int64_t i = 0; copied && i < listing.count; i++) {
        const char *name = listing.names[i];
        const char *path = arena_printf(&arena, "%s/%s", from, name);
        struct stat status;
        if (holds_weights(name) || (depth == 0 && describes_source(source, name)))
            continue;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
            copied = carry_file(source, path, to, error);
        } else if (source->config && depth < DEPTH_LIMIT && is_side_folder(&arena, path)) {
            const char *inner = arena_printf(&arena, "%s/%s", to, name);
            copied = mkdir(inner, 0777) == 0
                         ? copy_folder(source, path, inner, depth + 1, error)
                         : error_set(error, "cannot make %s: %s", name, strerror(errno));
        }
    }
    arena_free(&arena);
    return copied;
}

// The source's config.json without what it says of quantisation; nullptr if it cannot be read.
static char *config_text(const Checkpoint *source, Error *error) {
    if (!source->config)
        return memory_printf("{}");
    char *path = memory_printf("%s/config.json", source->folder);
    FILE *file = fopen(path, "rbe");
    char *text = nullptr;
    size_t capacity = 0;
    if (!file || getdelim(&text, &capacity, '\0', file) < 0) {
        unreadable(path, error);
        free(text);
        text = nullptr;
    } else {
        json_remove(text, nullptr, "quantization_config");
        json_remove(text, "text_config", "quantization_config");
        json_remove(text, nullptr, "quantization");
    }
    if (file)
        fclose(file);
    free(path);
    return text;
}

static bool write_config(const Checkpoint *source, const cJSON *settings, const char *folder,
                         Error *error) {
    char *text = config_text(source, error);
    if (!text)
        return false;
    char *value = json_indented(settings, 1);
    char *edited = json_append(text, "quantization_config", value);
    const bool written = file_write(folder, "config.json", edited, strlen(edited), false, error);
    free(edited);
    free(value);
    free(text);
    return written;
}

bool side_files_write(const Plan *plan, const Declaration *declaration, const char *folder,
                      Error *error) {
    const Checkpoint *source = plan->source;
    // A lone file may lie among anything at all, as in a folder of downloads.
    const bool own_folder = source->config || source->shard_count > 1 ||
                            strcmp(source->shards[0].name, "model.safetensors") == 0;
    return (!own_folder || copy_folder(source, source->folder, folder, 0, error)) &&
           write_config(source, declaration->config, folder, error) &&
           (!declaration->side_config ||
            file_write_json(folder, "hf_quant_config.json", declaration->side_config, error));
}

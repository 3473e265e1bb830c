#include "model/container/side_file.h"

#include <unistd.h>

#include "model/container/header.h"
#include "model/container/limits.h"
#include "model/container/names.h"

static void report_unusable(const char *path, const char *why, Findings *findings) {
    const char *name = after_last(path, '/');
    findings_add(findings,
                 (Finding){.kind = "bad-header", .severity = SEVERITY_ERROR, .file = name},
                 "%s is unusable: %s. Loaders will refuse the model, and here it is left out. It "
                 "was cut short or badly edited; fetch it again.",
                 name, why);
}

static char *load_text(const char *path, int64_t limit, int64_t *size, Findings *findings) {
    Shard file;
    Error error;
    char *text = nullptr;
    bool reported = false;
    if (shard_open(&file, path, &error)) {
        reported = report_impostor(&file, false, findings);
        if (file.size > limit)
            error_set(&error, "it is over the limit of %d MiB", (int32_t)(limit >> 20));
        else if (!reported)
            text = shard_text(&file, 0, file.size, &error);
    }
    if (!text && !reported)
        report_unusable(path, error.message, findings);
    if (text && starts_with(text, "\xef\xbb\xbf"))
        memset(text, ' ', 3);
    *size = file.size;
    shard_close(&file);
    return text;
}

cJSON *config_load(const char *folder, const char *name, Findings *findings) {
    char *path = memory_printf("%s/%s", folder, name);
    int64_t size = 0;
    char *text = access(path, F_OK) == 0 ? load_text(path, CONFIG_LIMIT, &size, findings) : nullptr;
    Error error = {"not a JSON object"};
    cJSON *config = text ? json_parse(text, size, &error) : nullptr;
    if (text && !cJSON_IsObject(config)) {
        report_unusable(path, error.message, findings);
        cJSON_Delete(config);
        config = nullptr;
    }
    free(text);
    free(path);
    return config;
}

static bool stays_inside(const char *file) {
    return *file && *file != '/' && !same_text(file, "..") && !starts_with(file, "../") &&
           !ends_with(file, "/..") && !strstr(file, "/../");
}

static int64_t file_number(ShardIndex *index, NameTable *numbers, const char *file) {
    while (starts_with(file, "./"))
        file += 2;
    if (!stays_inside(file))
        return -1;
    const int64_t number = name_table_add(numbers, file, index->file_count);
    if (number == index->file_count) {
        RESERVE(index->files, index->file_count, index->file_capacity);
        index->files[index->file_count++] = file;
    }
    return number;
}

// Returns an entry's file that leads outside the folder, or nullptr.
static const char *read_map(ShardIndex *index, JsonWalk *walk) {
    NameTable numbers = {};
    const char *outside = nullptr;
    const char *previous = "";
    int64_t number = -1;
    json_enter(walk);
    for (const char *tensor, *file; (tensor = json_next_key(walk)) && (file = json_string(walk));) {
        if (!same_text(file, previous))
            number = file_number(index, &numbers, previous = file);
        outside = number < 0 ? file : outside;
        RESERVE(index->entries, index->entry_count, index->entry_capacity);
        index->entries[index->entry_count++] = (IndexEntry){tensor, number};
        if (index->entry_count > TENSOR_LIMIT || index->file_count > SHARD_LIMIT)
            walk->failure = "over the limit of 4,000,000 tensors or 100,000 files";
    }
    name_table_free(&numbers);
    return outside;
}

bool index_load(ShardIndex *index, const char *path, Findings *findings) {
    int64_t size = 0;
    if (!(index->text = load_text(path, INDEX_LIMIT, &size, findings)))
        return false;
    JsonWalk walk = json_walk(index->text, size);
    const char *outside = nullptr;
    walk.python = true;
    json_enter(&walk);
    for (const char *key; (key = json_next_key(&walk));) {
        if (same_text(key, "weight_map"))
            outside = read_map(index, &walk);
        else
            cJSON_Delete(json_value(&walk));
    }
    if (!json_finish(&walk) || index->entry_count == 0) {
        Error why = {"its weight_map is absent or empty"};
        if (walk.failure)
            json_explain(&walk, &why);
        report_unusable(path, why.message, findings);
        index_free(index);
        return false;
    }
    const char *name = after_last(path, '/');
    if (outside)
        findings_add(findings,
                     (Finding){.kind = "index-mismatch", .severity = SEVERITY_ERROR, .file = name},
                     "%s names \"%.200s\", which is outside its folder and was not opened. The "
                     "tensors placed there are missing. The index was written for another "
                     "machine, or is malicious.",
                     name, outside);
    return true;
}

void index_free(ShardIndex *index) {
    free(index->text);
    free(index->entries);
    free((void *)index->files);
    *index = (ShardIndex){};
}

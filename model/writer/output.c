#include "model/writer/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "model/support/name_table.h"
#include "model/support/span.h"

constexpr int32_t LENGTH_BYTES = 8;
constexpr int32_t HEADER_LIMIT = 100000000;

const OutputTensor *output_add(OutputShards *output, OutputTensor tensor) {
    OutputTensor *added = ARENA_NEW(&output->arena, OutputTensor, 1);
    *added = tensor;
    added->bytes = shape_count(&tensor.shape) * tensor.bits / 8;
    RESERVE(output->tensors, output->tensor_count, output->capacity);
    return output->tensors[output->tensor_count++] = added;
}

// Widest first, as the reference writer has it, which keeps every tensor aligned.
static int in_file_order(const void *left, const void *right) {
    const OutputTensor *a = *(OutputTensor *const *)left;
    const OutputTensor *b = *(OutputTensor *const *)right;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return a->bits != b->bits ? b->bits - a->bits : strcmp(a->name, b->name);
}

static void print_json(FILE *stream, const cJSON *item) {
    char *text = memory_granted(cJSON_PrintUnformatted(item));
    fputs(text, stream);
    cJSON_free(text);
}

static void print_entry(FILE *stream, const OutputTensor *tensor) {
    cJSON *name = cJSON_CreateStringReference(tensor->name);
    fputc(',', stream);
    print_json(stream, name);
    cJSON_Delete(name);
    fprintf(stream, ":{\"dtype\":\"%s\",\"shape\":[", tensor->dtype);
    for (int32_t axis = 0; axis < tensor->shape.rank; axis++)
        fprintf(stream, "%s%" PRId64, axis ? "," : "", tensor->shape.dims[axis]);
    fprintf(stream, "],\"data_offsets\":[%" PRId64 ",%" PRId64 "]}", tensor->offset,
            tensor->offset + tensor->bytes);
}

// Places the tensors of one file, which start at `*next`, and moves that past them.
static void place_file(OutputShards *output, OutputFile *file, int64_t *next) {
    char *text = nullptr;
    size_t size = 0;
    FILE *stream = memory_granted(open_memstream(&text, &size));
    fprintf(stream, "%*s{\"__metadata__\":", LENGTH_BYTES, "");
    if (cJSON_IsObject(file->metadata))
        print_json(stream, file->metadata);
    else
        fputs("{\"format\":\"pt\"}", stream);
    int64_t offset = 0;
    for (; *next < output->tensor_count && output->tensors[*next]->file == file; ++*next) {
        OutputTensor *tensor = output->tensors[*next];
        tensor->offset = offset;
        offset += tensor->bytes;
        print_entry(stream, tensor);
    }
    fputc('}', stream);
    fprintf(stream, "%*s", (int)(-ftell(stream) & 7), "");
    memory_granted(fclose(stream) == 0 ? text : nullptr);
    const uint64_t length = size - LENGTH_BYTES;
    memcpy(text, &length, LENGTH_BYTES);
    file->header = arena_text(&output->arena, text, size);
    file->header_bytes = (int64_t)size;
    output->header_bytes += file->header_bytes;
    output->data_bytes += offset;
    free(text);
}

bool output_place(OutputShards *output, Error *error) {
    NameTable names = {};
    const char *repeated = nullptr;
    for (int64_t i = 0; i < output->tensor_count; i++)
        if (name_table_add(&names, output->tensors[i]->name, i) != i)
            repeated = output->tensors[i]->name;
    name_table_free(&names);
    if (repeated)
        return error_set(error, "two tensors would be named %s", repeated);
    qsort(output->tensors, (size_t)output->tensor_count, sizeof *output->tensors, in_file_order);
    int64_t next = 0;
    for (OutputFile *file = output->files; file < output->files + output->file_count; file++) {
        place_file(output, file, &next);
        if (file->header_bytes - LENGTH_BYTES > HEADER_LIMIT)
            return error_set(error, "the header of %s would pass the 100 MB that loaders accept",
                             file->name);
    }
    return true;
}

static bool write_all(int file, const uint8_t *data, int64_t size, int64_t offset) {
    while (size > 0) {
        const ssize_t written = pwrite(file, data, (size_t)size, offset);
        if (written < 0 && errno != EINTR)
            return false;
        const int64_t done = max_i64(written, 0);
        data += done, offset += done, size -= done;
    }
    return true;
}

// A file is open only for one write, so that there may be more shards than descriptors.
static bool write_lines(const char *path, int flags, Lines lines, const uint8_t *data, bool sync,
                        Error *error) {
    const int file = open(path, O_WRONLY | O_CLOEXEC | flags, 0666);
    bool written = file >= 0;
    for (int64_t line = 0; written && line < lines.lines; line++)
        written = write_all(file, data + line * lines.bytes, lines.bytes,
                            lines.offset + line * lines.pitch);
    written = written && (!sync || fdatasync(file) == 0);
    int failure = errno;
    if (file >= 0 && close(file) != 0 && written)
        written = false, failure = errno;
    return written || error_set(error, "cannot write %s: %s", span_last(span_of(path), '/').text,
                                strerror(failure));
}

bool output_create(OutputShards *output, const char *folder, Error *error) {
    for (OutputFile *file = output->files; file < output->files + output->file_count; file++) {
        file->path = arena_printf(&output->arena, "%s/%s", folder, file->name);
        if (!write_lines(file->path, O_CREAT | O_EXCL, (Lines){}, nullptr, false, error))
            return false;
    }
    return true;
}

bool output_write(const OutputTensor *tensor, Lines lines, const uint8_t *data, Error *error) {
    lines.offset += tensor->file->header_bytes + tensor->offset;
    if (lines.pitch == lines.bytes)
        lines = (Lines){.offset = lines.offset, .lines = 1, .bytes = lines.lines * lines.bytes};
    return write_lines(tensor->file->path, 0, lines, data, false, error);
}

bool file_write(const char *folder, const char *name, const char *bytes, size_t size, bool append,
                Error *error) {
    char *path = memory_printf("%s/%s", folder, name);
    const Lines all = {.lines = 1, .bytes = (int64_t)size};
    const bool written = write_lines(path, append ? O_APPEND : O_CREAT | O_EXCL, all,
                                     (const uint8_t *)bytes, true, error);
    free(path);
    return written;
}

// cJSON indents with tabs, and puts one after each colon. Inside a string it escapes them.
char *json_indented(const cJSON *document, int32_t depth) {
    char *tabbed = memory_granted(cJSON_Print(document));
    char *text = nullptr;
    size_t size = 0;
    FILE *stream = memory_granted(open_memstream(&text, &size));
    for (const char *at = tabbed; *at; at++) {
        if (*at == '\t')
            fputs(at[-1] == ':' ? " " : "  ", stream);
        else if (*at == '\n')
            fprintf(stream, "\n%*s", 2 * depth, "");
        else
            putc_unlocked(*at, stream);
    }
    cJSON_free(tabbed);
    return memory_granted(fclose(stream) == 0 ? text : nullptr);
}

bool file_write_json(const char *folder, const char *name, const cJSON *document, Error *error) {
    char *text = json_indented(document, 0);
    const size_t length = strlen(text);
    text[length] = '\n';
    const bool written = file_write(folder, name, text, length + 1, false, error);
    free(text);
    return written;
}

// Loaders look for the index under the name that precedes the shards' numbers.
static bool write_index(const OutputShards *output, const char *folder, Error *error) {
    const char *first = output->files[0].name;
    const char *numbers = strstr(first, "-of-");
    const Span stem = span_parent((Span){first, numbers ? (size_t)(numbers - first) : 0}, '-');
    const Span named = stem.length ? span_less(stem, ".safetensors") : span_of("model");
    char *name = memory_printf("%.*s.safetensors.index.json", (int)named.length, named.text);
    cJSON *index = cJSON_CreateObject();
    cJSON_AddNumberToObject(cJSON_AddObjectToObject(index, "metadata"), "total_size",
                            (double)output->data_bytes);
    cJSON *map = cJSON_AddObjectToObject(index, "weight_map");
    for (int64_t i = 0; i < output->tensor_count; i++) {
        const OutputTensor *tensor = output->tensors[i];
        cJSON_AddItemToObjectCS(map, tensor->name,
                                memory_granted(cJSON_CreateStringReference(tensor->file->name)));
    }
    const bool written = file_write_json(folder, name, index, error);
    cJSON_Delete(index);
    free(name);
    return written;
}

bool output_finish(const OutputShards *output, const char *folder, Error *error) {
    for (const OutputFile *file = output->files; file < output->files + output->file_count; file++)
        if (!write_lines(file->path, 0, (Lines){.lines = 1, .bytes = file->header_bytes},
                         (const uint8_t *)file->header, true, error))
            return false;
    const bool numbered = strstr(output->files[0].name, "-of-");
    return (output->file_count == 1 && !numbered) || write_index(output, folder, error);
}

void output_free(OutputShards *output) {
    free(output->tensors);
    arena_free(&output->arena);
}

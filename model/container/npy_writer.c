#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>

#include "model/container/npy.h"
#include "model/support/memory.h"
#include "model/writer/staging.h"

constexpr int32_t PREAMBLE_BYTES = 10;
constexpr int32_t HEADER_ALIGNMENT = 64;
constexpr int32_t HEADER_ROOM = 320;

struct NpyWriter {
    const char *path;
    Staging staging;
    char *hidden_path;
    FILE *file;
    int64_t data_start;
};

static bool write_failed(const NpyWriter *writer, Error *error) {
    return error_set(error, "cannot write %s: %s", writer->path, strerror(errno));
}

// Of version 1.0. Returns the length.
static int64_t format_header(const Shape *shape, char header[HEADER_ROOM]) {
    char *end =
        stpcpy(header + PREAMBLE_BYTES, "{'descr': '<f4', 'fortran_order': False, 'shape': (");
    for (int32_t axis = 0; axis < shape->rank; axis++)
        end += sprintf(end, "%s%" PRId64, axis ? ", " : "", shape->dims[axis]);
    end = stpcpy(end, shape->rank == 1 ? ",), }" : "), }");
    const int64_t size = round_up(end - header + 1, HEADER_ALIGNMENT);
    memset(end, ' ', (size_t)(header + size - end));
    header[size - 1] = '\n';
    static const uint8_t magic[] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0};
    const uint16_t length = (uint16_t)(size - PREAMBLE_BYTES);
    memcpy(mempcpy(header, magic, sizeof magic), &length, sizeof length);
    return size;
}

NpyWriter *npy_create(const char *path, const Shape *shape, Error *error) {
    Staging staging;
    char *copy = memory_printf("%s", path);
    const bool staged = path_is_free(path, error) && staging_open(&staging, dirname(copy), error);
    free(copy);
    if (!staged)
        return nullptr;
    char header[HEADER_ROOM];
    NpyWriter *writer = NEW(NpyWriter, 1);
    *writer = (NpyWriter){.path = path,
                          .staging = staging,
                          .hidden_path = memory_printf("%s/array", staging.path),
                          .data_start = format_header(shape, header)};
    writer->file = fopen(writer->hidden_path, "wbxe");
    if (writer->file && fwrite(header, (size_t)writer->data_start, 1, writer->file) == 1)
        return writer;
    write_failed(writer, error);
    npy_discard(writer);
    return nullptr;
}

bool npy_put(NpyWriter *writer, int64_t first, const float *values, int64_t count, Error *error) {
    flockfile(writer->file);
    const int64_t offset = writer->data_start + first * (int64_t)sizeof *values;
    const bool written =
        (fseeko(writer->file, offset, SEEK_SET) == 0 &&
         fwrite(values, sizeof *values, (size_t)count, writer->file) == (size_t)count) ||
        write_failed(writer, error);
    funlockfile(writer->file);
    return written;
}

bool npy_publish(NpyWriter *writer, Error *error) {
    const bool closed = fclose(writer->file) == 0 || write_failed(writer, error);
    writer->file = nullptr;
    const bool published = closed && path_publish(writer->hidden_path, writer->path, error);
    npy_discard(writer);
    return published;
}

void npy_discard(NpyWriter *writer) {
    if (writer->file)
        fclose(writer->file);
    staging_close(&writer->staging);
    free(writer->hidden_path);
    free(writer);
}

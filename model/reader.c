#include "model/reader.h"

#include "model/container/limits.h"
#include "model/support/memory.h"

// A system call costs about as much as copying this many bytes that are not wanted.
constexpr int32_t WIDEST_GAP = 4096;
constexpr int32_t LINES_BYTES = 128 << 10;

struct Reader {
    Workspace *workspace;
    uint8_t *workspace_memory;
    Tally *tally;
    struct {
        uint8_t *bytes;
        int64_t size;
    } buffers[BUFFER_COUNT];
    int64_t bytes_read;
};

Reader *reader_create(void) {
    Reader *reader = NEW(Reader, 1);
    // Aligned by hand, as only calloc leaves the pages that a small pass never uses untouched.
    const size_t alignment = alignof(Workspace);
    reader->workspace_memory = NEW(uint8_t, sizeof(Workspace) + alignment);
    reader->workspace = (Workspace *)(reader->workspace_memory + alignment -
                                      (uintptr_t)reader->workspace_memory % alignment);
    reader->workspace->kernels = kernels_best();
    return reader;
}

void reader_destroy(Reader *reader) {
    if (!reader)
        return;
    for (int32_t role = 0; role < BUFFER_COUNT; role++)
        free(reader->buffers[role].bytes);
    free(reader->workspace_memory);
    free(reader->tally);
    free(reader);
}

Workspace *reader_workspace(Reader *reader) {
    return reader->workspace;
}

uint8_t *reader_buffer(Reader *reader, BufferRole role, int64_t size) {
    if (size > reader->buffers[role].size) {
        free(reader->buffers[role].bytes);
        reader->buffers[role].bytes = memory_aligned((size_t)size);
        reader->buffers[role].size = size;
    }
    return reader->buffers[role].bytes;
}

// Only a plane that runs on from row to row can get this far, since it is read in whole rows.
uint8_t *reader_slab_buffer(Reader *reader, BufferRole role, const Slab *slab, Error *error) {
    if (slab->size <= SLAB_LIMIT)
        return reader_buffer(reader, role, slab->size);
    error_set(error, "its rows are packed end to end, and are too long to read this way within the "
                     "limit of 256 MiB");
    return nullptr;
}

Tally *reader_tally(Reader *reader) {
    if (!reader->tally)
        reader->tally = NEW(Tally, 1);
    return reader->tally;
}

int64_t reader_take_bytes(Reader *reader) {
    const int64_t bytes = reader->bytes_read;
    reader->bytes_read = 0;
    return bytes;
}

// `window.byte` counts from the start of the file here.
static bool read_lines(Reader *reader, const Shard *shard, PlaneWindow window, int64_t pitch,
                       uint8_t *into, Error *error) {
    if (window.bytes == pitch)
        return shard_read(shard, window.byte, window.lines * pitch, into, error);
    const bool are_near = pitch > 0 && pitch - window.bytes <= WIDEST_GAP;
    const int64_t at_once = are_near ? max_i64(LINES_BYTES / pitch, 1) : 1;
    for (int64_t line = 0; line < window.lines; line += at_once) {
        const int64_t count = min_i64(at_once, window.lines - line);
        const int64_t size = (count - 1) * pitch + window.bytes;
        uint8_t *first = into + line * window.bytes;
        uint8_t *lines = count > 1 ? reader_buffer(reader, BUFFER_LINES, size) : first;
        if (!shard_read(shard, window.byte + line * pitch, size, lines, error))
            return false;
        for (int64_t i = 0; count > 1 && i < count; i++)
            memcpy(first + i * window.bytes, lines + i * pitch, (size_t)window.bytes);
    }
    return true;
}

static bool read_plane(Reader *reader, const ViewPart *part, PlaneRole role, const Slab *slab,
                       uint8_t *into, Error *error) {
    const Tensor *tensor = part->weight->parts[role];
    const Plane *plane = &slab->scheme.planes[role];
    PlaneWindow window = slab->planes[role].window;
    const int64_t first =
        part->matrix * plane->matrix_bytes + window.line * plane->pitch + window.byte;
    if (!tensor || tensor->lost)
        return error_set(error, "some of the bytes of %s are missing", part->weight->name);
    if (first + (window.lines - 1) * plane->pitch + window.bytes > tensor->bytes)
        return error_set(error, "%s: %s is too small for the way that %s is read",
                         tensor->shard->name, tensor->name, part->weight->name);
    window.byte = tensor->offset + first;
    return read_lines(reader, tensor->shard, window, plane->pitch, into, error);
}

// Decoders index by the group map, so no entry may reach them unchecked.
static bool groups_in_range(const ViewPart *part, const Slab *slab, Error *error) {
    const Scheme *scheme = &slab->scheme;
    const Plane *scales = &scheme->planes[PLANE_SCALES];
    const Rect stored = slab_stored_rect(slab);
    const bool by_row = scheme->planes[PLANE_GROUPS].block_cols == WHOLE_AXIS;
    const int64_t groups = by_row ? ceil_div(scheme->rows, scales->block_rows)
                                  : ceil_div(scheme->cols, scales->block_cols);
    for (int64_t i = 0; i < (by_row ? stored.rows : stored.cols); i++) {
        const Position entry =
            by_row ? (Position){stored.row + i, 0} : (Position){0, stored.col + i};
        if (slab_field(slab, PLANE_GROUPS, entry) >= (uint64_t)groups)
            return error_set(error, "%s: entry %lld names a group beyond the %lld that have scales",
                             part->weight->parts[PLANE_GROUPS]->name,
                             (long long)max_i64(entry.row, entry.col), (long long)groups);
    }
    return true;
}

bool part_fill(Reader *reader, const ViewPart *part, Slab *slab, uint8_t *bytes, Error *error) {
    slab->bytes = bytes;
    for (int32_t role = 0; role < PLANE_COUNT; role++) {
        const SlabPlane *held = &slab->planes[role];
        if (held->window.lines == 0)
            continue;
        if (!read_plane(reader, part, (PlaneRole)role, slab, bytes + held->start, error))
            return false;
        reader->bytes_read += held->window.lines * held->window.bytes;
    }
    return !scheme_has(&slab->scheme, PLANE_GROUPS) || groups_in_range(part, slab, error);
}

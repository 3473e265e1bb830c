// Reads slabs of a view. Passes and scans use this; anything else wants view.h.
#pragma once

#include "model/view.h"
#include "quant/workspace.h"

typedef enum {
    BUFFER_SUBJECT,
    BUFFER_REFERENCE,
    BUFFER_GATHER,
    BUFFER_TURN,
    BUFFER_LINES,
    BUFFER_COUNT
} BufferRole;

// For decoding and passes on the reader's thread.
Workspace *reader_workspace(Reader *reader);

// Valid until the same buffer is asked for again.
uint8_t *reader_buffer(Reader *reader, BufferRole role, int64_t size);

// The same, with room for a planned slab; nullptr, with the reason, if that is past the limit.
uint8_t *reader_slab_buffer(Reader *reader, BufferRole role, const Slab *slab, Error *error);

// A tally for the reader's thread to use as it likes.
Tally *reader_tally(Reader *reader);

// Bytes read from files since the last call.
int64_t reader_take_bytes(Reader *reader);

// False, with the reason, if a weight of the view cannot be decoded.
bool view_readable(const View *view, Error *error);

// Lays out a slab for a rectangle whose first column is a multiple of TALL_COLS. It holds the
// stored bytes where the rows are neighbours in one matrix (and, if its scheme is tall, start on a
// multiple of TALL_ROWS). Any other rows are gathered as plain float32.
void view_plan(const View *view, Rect rect, Slab *slab);

// Reads a planned slab into `bytes`, which has room for slab->size.
bool view_fill(Reader *reader, const View *view, Slab *slab, uint8_t *bytes, Error *error);

// Plans and fills a slab, in one of the reader's buffers.
bool view_read(Reader *reader, const View *view, Rect rect, BufferRole buffer, Slab *slab,
               Error *error);

// For gathering: the part that holds a row of the view (`row` becomes the part's own), which row of
// its matrix that is, and the stored bytes of such rows.
const ViewPart *view_part_at(const View *view, int64_t *row);
int64_t part_source_row(const ViewPart *part, int64_t row);
Scheme part_scheme(const ViewPart *part, Facet facet);
bool part_fill(Reader *reader, const ViewPart *part, Slab *slab, uint8_t *bytes, Error *error);

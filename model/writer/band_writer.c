#include "model/writer/band_writer.h"

#include "model/writer/naming.h"

constexpr int32_t CHUNK_VALUES = 1 << 16; // encoded at once, so that they stay in cache
constexpr int32_t BAND_VALUES = 1 << 20;  // written at once
// Larger, since each column is then a write of its own.
constexpr int32_t INPUT_MAJOR_BAND_BYTES = 4 << 20;
constexpr int32_t SCALE_SPAN = 16; // values for each entry of Encoded.scales

typedef struct {
    void *memory;
    int64_t size;
} Buffer;

// The band's share of one tensor, row after row.
typedef struct {
    Buffer packed;
    int64_t rows, row_bytes;
} Rows;

enum { CODES, SCALES, VALUES, SOURCE, REFERENCE, TURNED, BUFFER_COUNT };

struct BandWriter {
    const Plan *plan;
    Reader *reader;
    Buffer buffers[BUFFER_COUNT];
    Rows codes[2], scales[2]; // for each piece
};

static void *room(Buffer *buffer, int64_t size) {
    if (size > buffer->size || !buffer->memory) {
        free(buffer->memory);
        *buffer = (Buffer){memory_aligned((size_t)size), size};
    }
    return buffer->memory;
}

static float *floats(BandWriter *writer, int32_t buffer, int64_t count) {
    return room(&writer->buffers[buffer], count * (int64_t)sizeof(float));
}

BandWriter *band_writer_create(const Plan *plan) {
    BandWriter *writer = NEW(BandWriter, 1);
    writer->plan = plan;
    writer->reader = reader_create();
    return writer;
}

void band_writer_destroy(BandWriter *writer) {
    for (int32_t i = 0; i < BUFFER_COUNT; i++)
        free(writer->buffers[i].memory);
    for (int32_t i = 0; i < COUNT_OF(writer->codes); i++) {
        free(writer->codes[i].packed.memory);
        free(writer->scales[i].packed.memory);
    }
    reader_destroy(writer->reader);
    free(writer);
}

// Sources and targets that come in tiles cost no more than once when read in whole tiles.
static int64_t row_unit(const Plan *plan, const Conversion *conversion) {
    const Scheme *scheme = conversion->weight->scheme;
    const bool tiled = scheme->kind == SCHEME_TRELLIS || scheme->transposed != conversion->turned;
    return tiled ? 128 : plan->target->block_rows;
}

static int64_t rows_holding(int64_t values, int64_t cols, int64_t unit) {
    return max_i64(unit, round_down(values / cols, unit));
}

int64_t band_rows(const Plan *plan, const Conversion *conversion) {
    const int64_t values =
        conversion->input_major ? INPUT_MAJOR_BAND_BYTES * 8 / plan->target->bits : BAND_VALUES;
    return rows_holding(values, conversion->cols, row_unit(plan, conversion));
}

// How many rows of a piece come before a row of the matrix.
static int64_t piece_rows_before(const Conversion *conversion, int32_t piece, int64_t row) {
    const int64_t size = conversion->rows / conversion->pieces;
    return conversion->alternating ? (row + 1 - piece) / 2
                                   : min_i64(size, max_i64(0, row - piece * size));
}

static int32_t piece_of(const Conversion *conversion, int64_t row) {
    return (int32_t)(conversion->alternating ? row % 2
                                             : row / (conversion->rows / conversion->pieces));
}

static uint8_t *next_row(Rows *rows) {
    return (uint8_t *)rows->packed.memory + rows->rows++ * rows->row_bytes;
}

static void pack_nibbles(const uint8_t *restrict codes, int64_t bytes, uint8_t *restrict packed) {
    // Eight at a time, which is the least that a row of whole blocks can hold.
    for (int64_t i = 0; i < bytes; i += 8)
        for (int64_t j = 0; j < 8; j++)
            packed[i + j] = (uint8_t)(codes[2 * (i + j)] | codes[2 * (i + j) + 1] << 4);
}

static void pack_scales(const Plan *plan, const WrittenBand *band, const float *scales,
                        Rows *rows) {
    const int64_t step = min_i64(scale_block(plan).col, band->conversion->cols) / SCALE_SPAN;
    uint8_t *packed = next_row(rows);
    if (plan->target->bits == 4) {
        for (int64_t i = 0; i < rows->row_bytes; i++)
            packed[i] = (uint8_t)target_scale_code(plan->target, scales[i * step]);
        return;
    }
    for (int64_t i = 0; i < rows->row_bytes / (int64_t)sizeof(float); i++) {
        const float scale = scales[i * step] * band->encoder.global;
        memcpy(packed + i * (int64_t)sizeof scale, &scale, sizeof scale);
    }
}

static void pack_chunk(BandWriter *writer, const WrittenBand *band, Rect chunk,
                       const Encoded *encoded) {
    const Plan *plan = writer->plan;
    for (int64_t i = 0; i < chunk.rows; i++) {
        const int32_t piece = piece_of(band->conversion, chunk.row + i);
        Rows *codes = &writer->codes[piece];
        if (plan->target->bits == 4)
            pack_nibbles(encoded->codes + i * chunk.cols, codes->row_bytes, next_row(codes));
        else
            memcpy(next_row(codes), encoded->codes + i * chunk.cols, (size_t)chunk.cols);
        if (plan->spelling->scales && (chunk.row + i) % plan->target->block_rows == 0)
            pack_scales(plan, band, encoded->scales + i * ceil_div(chunk.cols, SCALE_SPAN),
                        &writer->scales[piece]);
    }
}

static float stored_global(const Plan *plan, const Encoder *encoder) {
    return plan->spelling->global_divides ? 1 / encoder->global : encoder->global;
}

// Dividing by a rounded reciprocal can differ from multiplying in the last bit, unless the
// factor is a power of two.
static bool decodes_otherwise(const Plan *plan, const Encoder *encoder) {
    return plan->spelling->global_divides && (float_bits(encoder->global) & 0x7fffff) != 0;
}

static void decode_as_stored(const Encoded *encoded, int64_t count, float divisor) {
    float elements[16];
    for (uint32_t code = 0; code < 16; code++)
        elements[code] = element_value(ELEMENT_E2M1, 4, code);
    for (int64_t i = 0; i < count; i += SCALE_SPAN) {
        const float scale = encoded->scales[i / SCALE_SPAN] / divisor;
        for (int64_t j = i; j < i + SCALE_SPAN; j++)
            encoded->values[j] = elements[encoded->codes[j] & 15] * scale;
    }
}

static View turned_if(View view, bool turned) {
    if (!turned)
        return view;
    const Rect size = rect_transposed((Rect){.rows = view.rows, .cols = view.cols});
    view.rows = size.rows, view.cols = size.cols;
    ViewPart *part = view.parts;
    const bool whole = view.part_count == 1 && !view.transposed && part->first_row == 0 &&
                       part->row_step == 1 && part->order.shuffle == ROWS_AS_STORED;
    if (whole)
        part->transposed = !part->transposed, part->rows = view.rows;
    else
        view.transposed = !view.transposed;
    return view;
}

static bool encode_chunk(BandWriter *writer, const WrittenBand *band, Rect chunk,
                         BandErrors *errors, Error *error) {
    const bool turned = band->conversion->turned;
    const View source = turned_if(view_of(band->conversion->weight, band->matrix), turned);
    const int64_t count = chunk.rows * chunk.cols;
    const bool redecode = decodes_otherwise(writer->plan, &band->encoder);
    const bool needs_values = redecode || band->reference;
    const Encoded encoded = {
        .values = needs_values ? floats(writer, VALUES, count) : nullptr,
        .codes = room(&writer->buffers[CODES], count),
        .scales = floats(writer, SCALES, chunk.rows * ceil_div(chunk.cols, SCALE_SPAN)),
    };
    if (!view_encode(writer->reader, &source, &band->encoder, chunk, &encoded,
                     redecode ? nullptr : &errors->error, error))
        return false;
    pack_chunk(writer, band, chunk, &encoded);
    if (!needs_values)
        return true;
    float *original = floats(writer, SOURCE, count);
    if (!view_decode(writer->reader, &source, chunk, original, error))
        return false;
    if (redecode) {
        decode_as_stored(&encoded, count, stored_global(writer->plan, &band->encoder));
        compare_floats(writer->reader, encoded.values, original, chunk, &errors->error);
    }
    if (!band->reference)
        return true;
    const View view = turned_if(*band->reference, turned);
    float *reference = floats(writer, REFERENCE, count);
    if (!view_decode(writer->reader, &view, chunk, reference, error))
        return false;
    compare_floats(writer->reader, original, reference, chunk, &errors->before);
    compare_floats(writer->reader, encoded.values, reference, chunk, &errors->after);
    return true;
}

// Fields of `size` bytes, in tiles that keep both sides in cache.
static void transpose(const Rows *rows, int64_t size, uint8_t *turned) {
    constexpr int32_t TILE = 32;
    const uint8_t *packed = rows->packed.memory;
    for (int64_t top = 0; top < rows->rows; top += TILE)
        for (int64_t at = 0; at < rows->row_bytes; at++) {
            uint8_t *line = turned + at / size * rows->rows * size + at % size;
            for (int64_t row = top; row < min_i64(top + TILE, rows->rows); row++)
                line[row * size] = packed[row * rows->row_bytes + at];
        }
}

static bool store_rows(BandWriter *writer, const WrittenBand *band, const OutputTensor *tensor,
                       const Rows *rows, int64_t first, Error *error) {
    const Conversion *conversion = band->conversion;
    if (!tensor || rows->rows == 0)
        return true;
    const int64_t matrix_bytes =
        tensor->bytes / (conversion->per_expert ? 1 : conversion->weight->matrices);
    const int64_t start = conversion->per_expert ? 0 : band->matrix * matrix_bytes;
    const int64_t bytes = rows->rows * rows->row_bytes;
    if (!conversion->input_major)
        return output_write(tensor, (Lines){start + first * rows->row_bytes, 1, bytes, bytes},
                            rows->packed.memory, error);
    const int64_t size = tensor->bits / 8;
    const int64_t lines = rows->row_bytes / size;
    uint8_t *turned = room(&writer->buffers[TURNED], bytes);
    transpose(rows, size, turned);
    return output_write(
        tensor, (Lines){start + first * size, lines, rows->rows * size, matrix_bytes / lines},
        turned, error);
}

static bool store_piece(BandWriter *writer, const WrittenBand *band, int32_t piece, Error *error) {
    const Conversion *conversion = band->conversion;
    const Module *module =
        &conversion
             ->modules[conversion->per_expert ? band->matrix * conversion->pieces + piece : 0];
    const int64_t first = piece_rows_before(conversion, piece, band->first_row);
    if (!store_rows(writer, band, module->codes, &writer->codes[piece], first, error) ||
        !store_rows(writer, band, module->scales, &writer->scales[piece],
                    first / writer->plan->target->block_rows, error))
        return false;
    if (!module->global || band->first_row > 0)
        return true;
    const float global = stored_global(writer->plan, &band->encoder);
    const int64_t size = sizeof global;
    const Lines place = {conversion->per_expert ? 0 : band->matrix * size, 1, size, size};
    return output_write(module->global, place, (const uint8_t *)&global, error);
}

static void start_rows(Rows *rows, int64_t count, int64_t row_bytes) {
    room(&rows->packed, count * row_bytes);
    rows->rows = 0;
    rows->row_bytes = row_bytes;
}

BandOutcome band_write(BandWriter *writer, const WrittenBand *band, BandErrors *errors,
                       Error *error) {
    const Plan *plan = writer->plan;
    const Conversion *conversion = band->conversion;
    const int64_t cols = conversion->cols;
    const int64_t scale_bytes = plan->target->bits == 4 ? 1 : sizeof(float);
    if (!isnormal(stored_global(plan, &band->encoder)) && plan->spelling->global_divides) {
        error_set(error,
                  "%s is too small for a global scale that divides; choose --layout modelopt",
                  conversion->weight->name);
        return BAND_UNWRITABLE;
    }
    for (int32_t piece = 0; piece < conversion->pieces; piece++) {
        start_rows(&writer->codes[piece], band->rows, cols * plan->target->bits / 8);
        start_rows(&writer->scales[piece], band->rows,
                   ceil_div(cols, scale_block(plan).col) * scale_bytes);
    }
    const int64_t step = rows_holding(CHUNK_VALUES, cols, row_unit(plan, conversion));
    const int64_t end = band->first_row + band->rows;
    for (int64_t row = band->first_row; row < end; row += step)
        if (!encode_chunk(writer, band, (Rect){row, 0, min_i64(step, end - row), cols}, errors,
                          error))
            return BAND_UNREADABLE;
    for (int32_t piece = 0; piece < conversion->pieces; piece++)
        if (!store_piece(writer, band, piece, error))
            return BAND_UNWRITABLE;
    return BAND_WRITTEN;
}

BandOutcome band_copy(BandWriter *writer, const OutputTensor *tensor, int64_t offset, int64_t size,
                      Error *error) {
    uint8_t *bytes = room(&writer->buffers[CODES], size);
    if (!shard_read(tensor->source->shard, tensor->source->offset + offset, size, bytes, error))
        return BAND_UNREADABLE;
    return output_write(tensor, (Lines){offset, 1, size, size}, bytes, error) ? BAND_WRITTEN
                                                                              : BAND_UNWRITABLE;
}

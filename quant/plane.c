#include "quant/plane.h"

// The fewest fields that no order mixes with their neighbours.
static int64_t order_unit(const Plane *plane) {
    switch (plane->order) {
    case ORDER_HIGH_FIRST: return 2;
    case ORDER_AWQ: return 8;
    case ORDER_PLANAR: return 32;
    default: return 1;
    }
}

typedef struct {
    int64_t first, end;
} BitSpan;

static BitSpan stream_span(const Plane *plane, int64_t first, int64_t count) {
    if (plane->order == ORDER_WORD_PADDED)
        return (BitSpan){stream_bit(plane, first, 0),
                         stream_bit(plane, first + count - 1, plane->bits)};
    const int64_t unit = order_unit(plane);
    return (BitSpan){round_down(first, unit) * plane->bits,
                     round_up(first + count, unit) * plane->bits};
}

static PlaneWindow window_between(int64_t line, int64_t line_end, int64_t byte, int64_t byte_end) {
    return (PlaneWindow){line, byte, line_end - line, byte_end - byte};
}

PlaneWindow plane_window(const Plane *plane, Rect fields) {
    const Rect at = plane->transposed ? rect_transposed(fields) : fields;
    if (at.rows == 0 || at.cols == 0)
        return (PlaneWindow){};
    if (plane->order == ORDER_SWIZZLED)
        return window_between(at.row / 128, ceil_div(at.row + at.rows, 128), at.col / 4 * 512,
                              ceil_div(at.col + at.cols, 4) * 512);
    const int64_t word = plane->down_word;
    if (word) {
        const BitSpan span = stream_span(plane, at.row, at.rows);
        return window_between(span.first / (8 * word), ceil_div(span.end, 8 * word), at.col * word,
                              (at.col + at.cols) * word);
    }
    const BitSpan span = stream_span(plane, at.col, at.cols);
    return window_between(at.row, at.row + at.rows, span.first / 8, ceil_div(span.end, 8));
}

// The first field with a bit in one byte of the bit string.
static int64_t stream_field_at(const Plane *plane, int64_t byte) {
    const int64_t bits = plane->bits;
    if (plane->order == ORDER_LOW_FIRST)
        return byte * 8 / bits;
    const int64_t first = plane->order == ORDER_WORD_PADDED ? byte / 4 * (32 / bits)
                                                            : round_down(byte * 8 / bits, 32);
    for (int64_t index = first; index < first + 32; index++)
        for (int32_t bit = 0; bit < bits; bit++)
            if (stream_bit(plane, index, bit) / 8 == byte)
                return index;
    return first;
}

Position plane_field_at(const Plane *plane, int64_t byte) {
    const int64_t line = byte / plane->pitch;
    const int64_t at = byte % plane->pitch;
    const int64_t word = plane->down_word;
    Position field;
    if (plane->order == ORDER_SWIZZLED)
        field = (Position){line * 128 + at % 16 / 4 * 32 + at % 512 / 16, at / 512 * 4 + at % 4};
    else if (word)
        field = (Position){stream_field_at(plane, line * word + at % word), at / word};
    else
        field = (Position){line, stream_field_at(plane, at)};
    return plane->transposed ? (Position){field.col, field.row} : field;
}

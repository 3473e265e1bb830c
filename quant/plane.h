// A plane is a grid of fields (codes, scales, zero points) packed into lines of bytes.
#pragma once

#include "quant/element.h"

// A block extent that covers the whole axis.
#define WHOLE_AXIS ((int64_t)1 << 61)

typedef enum {
    ORDER_LOW_FIRST,   // one little-endian bit string
    ORDER_HIGH_FIRST,  // nibbles, the high one first
    ORDER_AWQ,         // nibbles 0..7 of a word hold fields 0 2 4 6 1 3 5 7
    ORDER_WORD_PADDED, // as many whole fields as fit in each 32-bit word
    ORDER_PLANAR,      // each 32 fields as planes of 4, 2 and 1 bits, low bits first
    ORDER_SWIZZLED,    // bytes in tiles of 128 rows by 4 columns; a line is a row of tiles
} FieldOrder;

typedef struct {
    int64_t block_rows, block_cols; // how many values share one field
    int64_t pitch;                  // bytes from one line to the next
    int64_t matrix_bytes;           // bytes from one matrix to the next; 0 when all share it
    Element element;                // ELEMENT_NONE when the scheme has no such plane
    int32_t bits;
    FieldOrder order;
    uint8_t down_word; // if not 0, fields run down the lines, in words of this many bytes
    bool transposed;   // a line holds a column of fields
    bool flat;         // one line, whose blocks run on from each row into the next
    bool grouped;      // the scheme's group map, not the block extent, picks the field
} Plane;

typedef struct {
    int64_t line, byte;
    int32_t shift;
} BitPlace;

// The lines, and the bytes of each, that hold a rectangle of fields.
typedef struct {
    int64_t line, byte, lines, bytes;
} PlaneWindow;

SHARED bool plane_exists(const Plane *plane) {
    return plane->element != ELEMENT_NONE;
}

SHARED int64_t planar_bit(int32_t bits, int64_t index, int32_t bit) {
    int32_t below = 0;
    int32_t width = 8;
    for (; !(bits & width) || bit >= below + width; width /= 2)
        below += bits & width;
    return index / 32 * 32 * bits + 32 * below + index % 32 * width + (bit - below);
}

// Where one bit of the field at `index` lies in its bit string.
SHARED int64_t stream_bit(const Plane *plane, int64_t index, int32_t bit) {
    const int32_t bits = plane->bits;
    switch (plane->order) {
    case ORDER_HIGH_FIRST: return (index ^ 1) * bits + bit;
    case ORDER_AWQ: return (index / 8 * 8 + index % 2 * 4 + index % 8 / 2) * bits + bit;
    case ORDER_WORD_PADDED: return index / (32 / bits) * 32 + index % (32 / bits) * bits + bit;
    case ORDER_PLANAR: return planar_bit(bits, index, bit);
    default: return index * bits + bit;
    }
}

// Where one bit of a field lies. `field` counts blocks, as the scheme's stored matrix is oriented.
SHARED BitPlace plane_locate(const Plane *plane, Position field, int32_t bit) {
    const int64_t row = plane->transposed ? field.col : field.row;
    const int64_t col = plane->transposed ? field.row : field.col;
    BitPlace place;
    if (plane->order == ORDER_SWIZZLED) {
        place.line = row / 128;
        place.byte = col / 4 * 512 + row % 32 * 16 + row % 128 / 32 * 4 + col % 4;
        place.shift = bit;
        return place;
    }
    const int64_t word = plane->down_word;
    const int64_t position = stream_bit(plane, word ? row : col, bit);
    place.line = word ? quotient(position, 8 * word) : row;
    place.byte = word ? (col - place.line) * word + position / 8 : position / 8;
    place.shift = (int32_t)(position % 8);
    return place;
}

PlaneWindow plane_window(const Plane *plane, Rect fields);

// The first field that has a bit in the given byte of a matrix.
Position plane_field_at(const Plane *plane, int64_t byte);

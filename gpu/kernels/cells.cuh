// Reads a source a cell at a time. Fetching is apart from decoding, so that a thread can have the
// loads of several sources in flight together.
#pragma once

#include "gpu/job.h"
#include "gpu/kernels/platform.cuh"

#define FOR_CELL(i) UNROLLED for (int32_t i = 0; i < CELL; i++)

struct Cell {
    float values[CELL];
};

struct Fetched {
    uint32_t words[CELL];
    uint32_t scale_code;
};

// What each byte or nibble stands for, before its scale.
struct CodeTable {
    float values[256];
};
static_assert(BLOCK_THREADS == 256, "each thread fills one entry");

// A barrier must follow.
DEVICE void table_fill(CodeTable &table, const Source &source) {
    const int32_t code = thread_index();
    if (source.form < FORM_BYTES || code >> source.codes.bits)
        return;
    const float element = source.code_table
                              ? source.code_table[code]
                              : element_value(source.codes.element, source.codes.bits, code);
    table.values[code] = element - source.code_bias;
}

template <int32_t Count> struct alignas(4 * Count) Vector {
    uint32_t words[Count];
};

// Loads 16 bytes at a time; a cell of nibbles has only 8.
template <int32_t Words> DEVICE void fetch_words(Fetched &to, const uint8_t *line, int32_t cell) {
    constexpr int32_t WIDTH = Words < 4 ? Words : 4;
    const auto *from = reinterpret_cast<const Vector<WIDTH> *>(line) + cell * (Words / WIDTH);
    UNROLLED for (int32_t load = 0; load < Words / WIDTH; load++) {
        const Vector<WIDTH> vector = from[load];
        UNROLLED for (int32_t i = 0; i < WIDTH; i++) to.words[load * WIDTH + i] = vector.words[i];
    }
}

DEVICE uint32_t fetch_scale_code(const Source &source, int32_t row, int32_t cell) {
    const uint8_t *line =
        source.scales.bytes + ((row + source.row_phase) >> source.row_shift) * source.scales.pitch;
    const int32_t index = cell >> source.cell_shift;
    if (source.scales.bits == 8)
        return line[index];
    if (source.scales.bits == 16)
        return reinterpret_cast<const uint16_t *>(line)[index];
    return reinterpret_cast<const uint32_t *>(line)[index];
}

DEVICE Fetched fetch(const Source &source, int32_t row, int32_t cell) {
    Fetched fetched;
    const uint8_t *line = source.codes.bytes + row * source.codes.pitch;
    if (source.form == FORM_NIBBLES)
        fetch_words<2>(fetched, line, cell);
    else if (source.form == FORM_BYTES)
        fetch_words<4>(fetched, line, cell);
    else if (source.form == FORM_F32)
        fetch_words<16>(fetched, line, cell);
    else
        fetch_words<8>(fetched, line, cell);
    fetched.scale_code = source.scales.bytes ? fetch_scale_code(source, row, cell) : 0;
    return fetched;
}

template <int32_t Bits> DEVICE uint32_t fetched_code(const Fetched &fetched, int32_t index) {
    return fetched.words[index * Bits / 32] >> (index * Bits % 32) & (~0U >> (32 - Bits));
}

DEVICE float fetched_scale(const Source &source, const Fetched &fetched) {
    const Fields &scales = source.scales;
    const float scale =
        scales.bytes ? element_value(scales.element, scales.bits, fetched.scale_code) : 1.0F;
    return SCALE_WITH_GLOBAL(&source, scale, source.global);
}

DEVICE uint32_t nibbles_swapped(uint32_t word) {
    return (word & 0x0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f);
}

DEVICE Cell decode(const Source &source, const CodeTable &table, Fetched fetched) {
    Cell cell;
    if (source.form == FORM_BF16) {
        FOR_CELL(i) cell.values[i] = element_value(ELEMENT_BF16, 16, fetched_code<16>(fetched, i));
    } else if (source.form == FORM_F32) {
        FOR_CELL(i) cell.values[i] = float_from_bits(fetched.words[i]);
    } else if (source.form == FORM_F16) {
        FOR_CELL(i) cell.values[i] = f16_value(fetched_code<16>(fetched, i));
    } else {
        const float scale = fetched_scale(source, fetched);
        if (source.high_first) {
            fetched.words[0] = nibbles_swapped(fetched.words[0]);
            fetched.words[1] = nibbles_swapped(fetched.words[1]);
        }
        if (source.form == FORM_BYTES)
            FOR_CELL(i) cell.values[i] = table.values[fetched_code<8>(fetched, i)] * scale;
        else
            FOR_CELL(i) cell.values[i] = table.values[fetched_code<4>(fetched, i)] * scale;
    }
    return cell;
}

DEVICE Cell read_subject(const Measuring &job, const CodeTable &table, int32_t row, int32_t cell) {
    return decode(job.subject, table, fetch(job.subject, row, cell));
}

DEVICE Cell read_companion(const Measuring &job, int32_t row, int32_t cell) {
    Fetched fetched;
    fetch_words<16>(fetched, reinterpret_cast<const uint8_t *>(job.companion),
                    row * job.cells + cell);
    Cell values;
    FOR_CELL(i) values.values[i] = float_from_bits(fetched.words[i]);
    return values;
}

// Of a subject whose cells each have one scale.
DEVICE float subject_scale(const Measuring &job, const Fetched &fetched, int32_t row,
                           int32_t cell) {
    return job.companion ? job.companion[(row * job.cells + cell) * CELL]
                         : fetched_scale(job.subject, fetched);
}

// Over finite values.
DEVICE float cell_amax(const Cell &cell) {
    float amax = 0;
    FOR_CELL(i) amax = reals_max(fabsf(cell.values[i]), amax);
    if (float_is_finite(amax))
        return amax;
    amax = 0;
    FOR_CELL(i) amax = reals_max(reals_finite_abs(cell.values[i]), amax);
    return amax;
}

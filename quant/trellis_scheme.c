#include "quant/trellis.h"

const char *codebook_name(Codebook codebook) {
    static const char *const names[CODEBOOK_COUNT] = {"3inst", "mcg", "mul1"};
    return names[codebook];
}

bool trellis_rate_exists(int64_t ring_bits) {
    return ring_bits >= TRELLIS_STATES && ring_bits <= TRELLIS_RING_LIMIT &&
           ring_bits % (TRELLIS_STATES / 2) == 0;
}

Scheme trellis_scheme(Codebook codebook, int32_t ring_bits, int64_t in, int64_t out) {
    Scheme scheme = {.rows = in,
                     .cols = out,
                     .kind = SCHEME_TRELLIS,
                     .variant = (int32_t)codebook,
                     .transposed = true};
    const Plane tiles = {.block_rows = TRELLIS_TILE,
                         .block_cols = TRELLIS_TILE,
                         .element = ELEMENT_OPAQUE,
                         .bits = ring_bits};
    scheme_add_plane(&scheme, PLANE_CODES, tiles);
    return scheme;
}

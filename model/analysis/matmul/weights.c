#include "model/analysis/matmul/weights.h"

#include "model/analysis/matmul/activations.h"
#include "model/reader.h"
#include "quant/super_block.h"

// E2M1 codes times a scale that whole cells share, and nothing else.
static bool is_block_scaled_fp4(const Scheme *scheme) {
    if (scheme->kind == SCHEME_SUPER_BLOCK)
        return scheme->variant == GGML_MXFP4 || scheme->variant == GGML_NVFP4;
    const Plane *scales = &scheme->planes[PLANE_SCALES];
    return scheme->kind == SCHEME_SCALED && scheme->planes[PLANE_CODES].element == ELEMENT_E2M1 &&
           plane_exists(scales) && !scales->flat && !scales->grouped &&
           scheme_block_at(scheme, (Position){0, 0}).cols % CELL == 0 && !scheme->scale_divides &&
           !scheme_has(scheme, PLANE_ZEROS) && scheme->gain == 0 && scheme->rotation == 0;
}

// A kernel applies the global scale once, to the finished sum.
static bool separate_global(WeightSource *source, const Weight *weight, int64_t matrix,
                            Error *error) {
    source->bare = *weight;
    source->bare_scheme = *weight->scheme;
    source->bare.scheme = &source->bare_scheme;
    if (!scheme_has(weight->scheme, PLANE_GLOBAL))
        return true;
    source->bare_scheme.planes[PLANE_GLOBAL] = (Plane){};
    source->bare.parts[PLANE_GLOBAL] = nullptr;
    ValueTrace trace;
    Reader *reader = reader_create();
    const bool read = weight_trace(reader, weight, matrix, (Rect){0, 0, 1, 1}, &trace, error);
    reader_destroy(reader);
    if (read)
        source->global = SCALE_WITH_GLOBAL(weight->scheme, 1, trace.fields[PLANE_GLOBAL].value);
    return read;
}

MatmulOutcome weight_source_open(const Runner *runner, const MatmulRequest *request,
                                 WeightSource *source, Error *error) {
    const Weight *weight = request->weight;
    const int64_t matrix = weight_matrices(weight, request->expert).first;
    *source = (WeightSource){
        .view = view_of(weight, matrix), .encodes = request->weights != nullptr, .global = 1};
    if (!view_readable(&source->view, error))
        return MATMUL_UNREADABLE;
    if (!source->encodes) {
        source->is_fp4 = is_block_scaled_fp4(weight->scheme);
        return !source->is_fp4 || separate_global(source, weight, matrix, error)
                   ? MATMUL_DONE
                   : MATMUL_UNREADABLE;
    }
    const Selection selection = {&weight, 1, request->expert};
    if (!ranges_measure(request->ranges, runner, &selection, &request->weights, 1))
        return MATMUL_CANCELLED;
    if (!ranges_encoder(request->ranges, weight, matrix, request->weights, request->ties,
                        &source->encoder, error))
        return MATMUL_UNREADABLE;
    source->is_fp4 = source->encoder.element == ELEMENT_E2M1;
    source->global = source->encoder.global;
    return MATMUL_DONE;
}

static bool read_stored_fp4(const WeightSource *source, Reader *reader, Rect rect,
                            WeightChunk *chunk, Error *error) {
    View view = view_of(&source->bare, source->view.parts[0].matrix);
    view.facet = FACET_SCALES;
    if (!view_decode(reader, &view, rect, chunk->elements, error))
        return false;
    float *scale = chunk->scales;
    for (int64_t row = 0; row < rect.rows; row++)
        for (int64_t col = 0; col < rect.cols; col += CELL)
            *scale++ = chunk->elements[row * rect.cols + col];
    view.facet = FACET_CODES;
    if (!view_decode(reader, &view, rect, chunk->elements, error))
        return false;
    for (int64_t i = 0; i < rect.rows * rect.cols; i++)
        chunk->codes[i] = (uint8_t)chunk->elements[i];
    return true;
}

bool weight_source_read(const WeightSource *source, Reader *reader, Rect rect, bool packed,
                        WeightChunk *chunk, Error *error) {
    if (!view_decode(reader, &source->view, rect, chunk->stored, error))
        return false;
    const Encoded to = {chunk->decoded, packed ? chunk->codes : nullptr,
                        packed ? chunk->scales : nullptr};
    if (source->encodes &&
        !view_encode(reader, &source->view, &source->encoder, rect, &to, nullptr, error))
        return false;
    if (packed && !source->encodes && !read_stored_fp4(source, reader, rect, chunk, error))
        return false;
    if (packed)
        fp4_elements(chunk->codes, rect.rows * rect.cols, chunk->elements);
    return true;
}

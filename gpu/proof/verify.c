#include "gpu/proof/verify.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpu/lane.h"
#include "gpu/proof/agreement.h"
#include "quant/workspace.h"

// Slabs start below the top of their matrix, where the planes' windows do not start at zero.
constexpr int32_t FIRST_ROW = 256;

// What a pass is compared with. Made from the reference's own results, so that a count of
// mismatches proves values equal bit for bit, which no sum could.
typedef enum { PARTNER_NONE, PARTNER_DECODED, PARTNER_ENCODED } Partner;

typedef struct {
    Workspace workspace;
    Tally expected, actual, unused;
    alignas(SLAB_ALIGNMENT) uint8_t bytes[LANE_STAGE_BYTES];
    Device *device;
    SampleFormat format;
    SampleShape shape;
    Verification *verification;
} Bench;

static void add_on_cpu(Bench *bench, const Kernels *kernels, const Pass *pass, const Slab *subject,
                       const Slab *reference, const Output *output, Tally *tally) {
    bench->workspace.kernels = kernels;
    pass_add_slab(&bench->workspace, pass, subject, reference, output, tally);
    pass_end_band(&bench->workspace, tally);
}

static void decode(Bench *bench, const Slab *slab, float *values) {
    Tile *tile = &bench->workspace.subject;
    for (TileWalk walk = tile_walk(slab); tile_walk_next(&walk);) {
        tile_decode(tile, &reference_kernels, &walk.decoder, walk.rect, walk.shape.stride,
                    &bench->workspace.scratch);
        for (int64_t row = 0; row < tile->rect.rows; row++)
            memcpy(values + (tile->rect.row + row - slab->rect.row) * slab->rect.cols +
                       tile->rect.col,
                   tile->values + row * tile->stride, (size_t)tile->rect.cols * sizeof *values);
    }
}

// The middle row is spoilt, so that there is a first mismatch and a worst row to find.
static void make_partner(Bench *bench, Partner partner, const Pass *pass, const Slab *subject,
                         float *values) {
    const Rect rect = subject->rect;
    if (partner == PARTNER_ENCODED) {
        Pass alone = *pass;
        alone.has_reference = false;
        add_on_cpu(bench, &reference_kernels, &alone, subject, nullptr,
                   &(Output){rect, {.values = values}}, &bench->unused);
    } else {
        decode(bench, subject, values);
    }
    for (int64_t col = rect.cols / 3; col < rect.cols; col += 2)
        values[rect.rows / 2 * rect.cols + col] *= -0.75F;
}

static void add_slab(Bench *bench, Lane *lane, const Pass *pass, Partner partner,
                     const Scheme *plain, Rect rect) {
    Slab subject;
    Slab partner_slab;
    slab_plan(&subject, &bench->format.scheme, rect);
    slab_plan(&partner_slab, plain, rect);
    const Slab *reference = partner == PARTNER_NONE ? nullptr : &partner_slab;
    uint8_t *bytes = lane ? lane_stage(lane, lane_bytes(&subject, reference)) : bench->bytes;
    subject.bytes = bytes;
    partner_slab.bytes = bytes + subject.size;
    sample_fill(&subject, bench->shape.flavour, bytes);
    if (reference)
        make_partner(bench, partner, pass, &subject, (float *)(bytes + subject.size));
    add_on_cpu(bench, &reference_kernels, pass, &subject, reference, nullptr, &bench->expected);
    if (lane)
        lane_submit(lane, &subject, reference);
    else
        add_on_cpu(bench, kernels_best(), pass, &subject, reference, nullptr, &bench->actual);
}

static bool run_pass(Bench *bench, const Pass *pass, Partner partner, char *problem, size_t size) {
    const int64_t end = FIRST_ROW + bench->shape.rows;
    const Scheme plain = scheme_plain(ELEMENT_F32, 32, end, pass->width);
    tally_clear(&bench->expected, pass);
    tally_clear(&bench->actual, pass);
    Lane *lane = bench->device ? lane_open(bench->device, pass) : nullptr;
    for (int64_t row = FIRST_ROW; row < end; row += bench->shape.slab_rows)
        add_slab(bench, lane, pass, partner, &plain,
                 (Rect){row, 0, min_i64(bench->shape.slab_rows, end - row), pass->width});
    if (bench->device && !(lane && lane_close(lane, &bench->actual))) {
        if (!device_take_notice(bench->device, problem, size))
            snprintf(problem, size, "the device did not take it");
        return false;
    }
    return tallies_agree(pass, &bench->actual, &bench->expected, problem, size);
}

static bool check(Bench *bench, const char *name, Pass pass, Partner partner) {
    char problem[192];
    pass.width = bench->format.cols;
    pass.has_reference = partner != PARTNER_NONE;
    bench->verification->passes++;
    if (run_pass(bench, &pass, partner, problem, sizeof problem))
        return true;
    snprintf(bench->verification->problem, sizeof bench->verification->problem,
             "%s of %s, %" PRId64 " x %" PRId64 ": %s", name, bench->format.name, bench->shape.rows,
             pass.width, problem);
    return false;
}

// Encoders see only decoded values, so they need no testing on every format. These formats have
// the most ties, or a route of their own.
static bool tests_encoders(const SampleFormat *format) {
    return strcmp(format->name, "bf16") == 0 || strcmp(format->name, "fp8") == 0 ||
           strcmp(format->name, "trellis2") == 0 || scheme_is_mxfp4(&format->scheme);
}

static bool check_encoders(Bench *bench, const RangeTally *range, Ties ties) {
    const bool singly = bench->shape.rows * bench->format.cols <= 1 << 13;
    Pass all = {.kind = PASS_TRIAL, .encoder_count = target_count()};
    for (int32_t i = 0; i < target_count(); i++) {
        all.encoders[i] = target_encoder(target_at(i), ties, &bench->format.scheme, range);
        const Pass one = {.kind = PASS_TRIAL, .encoder_count = 1, .encoders = {all.encoders[i]}};
        if (singly && !check(bench, target_at(i)->name, one, PARTNER_ENCODED))
            return false;
    }
    return check(bench, "every target", all, ties == TIES_EVEN ? PARTNER_NONE : PARTNER_DECODED);
}

static bool check_passes(Bench *bench) {
    if (!check(bench, "range", (Pass){.kind = PASS_RANGE}, PARTNER_NONE))
        return false;
    const RangeTally range = bench->expected.range;
    return check(bench, "stats", (Pass){.kind = PASS_STATS}, PARTNER_NONE) &&
           check(bench, "compare", (Pass){.kind = PASS_COMPARE}, PARTNER_DECODED) &&
           (!tests_encoders(&bench->format) ||
            (check_encoders(bench, &range, TIES_EVEN) && check_encoders(bench, &range, TIES_ZERO)));
}

bool verify_shape(Device *device, int32_t format, SampleShape shape, Verification *verification) {
    Bench *bench = aligned_alloc(alignof(Bench), sizeof *bench);
    if (!bench) {
        snprintf(verification->problem, sizeof verification->problem, "out of memory");
        return false;
    }
    memset(bench, 0, offsetof(Bench, bytes));
    bench->device = device;
    bench->format = sample_format(format, FIRST_ROW + shape.rows, shape.cols);
    bench->shape = shape;
    bench->verification = verification;
    const bool agreed = check_passes(bench);
    free(bench);
    return agreed;
}

bool verify_format(Device *device, int32_t format, Verification *verification) {
    static const SampleShape shapes[] = {
        {1, 1, 1, FLAVOUR_ORDINARY},      {300, 3, 128, FLAVOUR_AWKWARD},
        {23, 272, 23, FLAVOUR_AWKWARD},   {21, 301, 21, FLAVOUR_DAMAGED},
        {133, 160, 128, FLAVOUR_DAMAGED}, {5, 4112, 5, FLAVOUR_ORDINARY},
    };
    for (int32_t i = 0; i < COUNT_OF(shapes); i++)
        if (!verify_shape(device, format, shapes[i], verification))
            return false;
    return true;
}

bool verify_briefly(Device *device, Verification *verification) {
    const SampleShape shape = {37, 256, 37, FLAVOUR_AWKWARD};
    return verify_shape(device, sample_format_index("int8-rotated"), shape, verification) &&
           verify_shape(device, sample_format_index("fp8"), shape, verification) &&
           verify_shape(device, sample_format_index("trellis5"), shape, verification);
}

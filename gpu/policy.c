#include "gpu/policy.h"

#include "quant/scale_rule.h"

// Both must read the file. Beyond that, the CPU pays for arithmetic and a card for the copy, which
// overlaps the reading. CPU costs are nanoseconds a value on one core.
#define READ_NS_PER_BYTE 0.15
#define LINK_NS_PER_BYTE 0.04 // PCIe 4.0 x16
#define MATRIX_NS 50000.0     // to launch a matrix's kernels and fetch its tally
#define TALLY_NS 0.15
#define ENCODE_NS 0.3
#define SEARCH_NS 0.5
#define TRELLIS_NS 1.0

static double bytes_per_value(const Scheme *scheme) {
    const Plane *codes = &scheme->planes[PLANE_CODES];
    return codes->bits / 8.0 / (double)(codes->block_rows * codes->block_cols);
}

static double decode_ns(const Scheme *scheme) {
    return scheme->kind == SCHEME_TRELLIS ? TRELLIS_NS : 0;
}

static double arithmetic_ns(const Pass *pass, const Scheme *subject, const Scheme *reference) {
    double ns = TALLY_NS + decode_ns(subject) + (reference ? decode_ns(reference) : 0);
    for (int32_t i = 0; i < pass->encoder_count; i++) {
        const Encoder *encoder = &pass->encoders[i];
        ns += encoder->rounds_codebook ? TRELLIS_NS : ENCODE_NS;
        ns += (rule_searches(encoder->rule) ? SEARCH_NS : 0) + (reference ? TALLY_NS : 0);
    }
    return ns;
}

double policy_seconds_saved(const Pass *pass, const Scheme *subject, const Scheme *reference,
                            Workload workload) {
    const double bytes = bytes_per_value(subject) + (reference ? bytes_per_value(reference) : 0);
    const double read_ns = bytes * READ_NS_PER_BYTE;
    const double cpu_ns = (read_ns + arithmetic_ns(pass, subject, reference)) / workload.threads;
    const double lanes = fmin(workload.threads, LANE_LIMIT);
    const double card_ns = fmax(read_ns / lanes, bytes * LINK_NS_PER_BYTE) +
                           MATRIX_NS / (double)workload.matrix_values;
    return (cpu_ns - card_ns) * 1e-9 * (double)workload.values;
}

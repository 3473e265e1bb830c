// The ranges that global scales come from, and the encoders that follow from them.
#include <pthread.h>
#include <stdio.h>

#include "model/analysis/matrices.h"
#include "model/analysis/measure.h"
#include "model/analysis/transcode.h"
#include "model/role.h"

typedef struct {
    RangeTally tally;
    bool known;
} KnownRange;

typedef struct {
    KnownRange *matrices;
    const char *problem;
} WeightRanges;

struct Ranges {
    const Checkpoint *checkpoint;
    pthread_mutex_t lock;
    NameTable names;
    WeightRanges *weights;
    int64_t count, capacity;
    Arena arena;
};

Ranges *ranges_create(const Checkpoint *checkpoint) {
    Ranges *ranges = NEW(Ranges, 1);
    ranges->checkpoint = checkpoint;
    pthread_mutex_init(&ranges->lock, nullptr);
    return ranges;
}

void ranges_destroy(Ranges *ranges) {
    if (!ranges)
        return;
    pthread_mutex_destroy(&ranges->lock);
    name_table_free(&ranges->names);
    arena_free(&ranges->arena);
    free(ranges->weights);
    free(ranges);
}

// With the lock held. A stored tensor that is read as plain numbers may have its weight's name.
static WeightRanges *ranges_of(Ranges *ranges, const Weight *weight) {
    char key[32];
    snprintf(key, sizeof key, "%p", (const void *)weight);
    int64_t index = name_table_find(&ranges->names, key);
    if (index < 0) {
        index = name_table_add(&ranges->names, arena_text(&ranges->arena, key, strlen(key)),
                               ranges->count);
        RESERVE(ranges->weights, ranges->count, ranges->capacity);
        const int64_t matrices = selected_values(weight, -1) > 0 ? weight->matrices : 1;
        ranges->weights[ranges->count++] =
            (WeightRanges){.matrices = ARENA_NEW(&ranges->arena, KnownRange, matrices)};
    }
    return &ranges->weights[index];
}

// The weights whose ranges make this one's global scale.
static int32_t sharers(const Ranges *ranges, const Weight *weight, bool shared,
                       const Weight *members[FUSED_GROUP_LIMIT]) {
    const Weight *group[FUSED_GROUP_LIMIT];
    const int32_t size = shared ? weight_fused_group(ranges->checkpoint, weight, group) : 0;
    int32_t count = 0;
    members[count++] = weight;
    for (int32_t i = 0; i < size && count < FUSED_GROUP_LIMIT; i++)
        if (strcmp(group[i]->name, weight->name) != 0 &&
            (group[i]->problem || group[i]->matrices == weight->matrices))
            members[count++] = group[i];
    return count;
}

typedef struct {
    Ranges *ranges;
    const Weight **weights;
    int64_t count, capacity;
    MatrixCursor cursor;
} RangeRun;

static bool is_known(Ranges *ranges, const Weight *weight, int64_t expert) {
    if (selected_values(weight, expert) == 0)
        return true;
    pthread_mutex_lock(&ranges->lock);
    const KnownRange *matrices = ranges_of(ranges, weight)->matrices;
    const MatrixRange wanted = weight_matrices(weight, expert);
    bool known = true;
    for (int64_t matrix = wanted.first; matrix < wanted.end; matrix++)
        known &= matrices[matrix].known;
    pthread_mutex_unlock(&ranges->lock);
    return known;
}

static void list_unknown(RangeRun *run, const Selection *selection, bool shared) {
    NameTable listed = {};
    for (int64_t i = 0; i < selection->count; i++) {
        const Weight *members[FUSED_GROUP_LIMIT];
        const int32_t size = sharers(run->ranges, selection->weights[i], shared, members);
        for (int32_t m = 0; m < size; m++) {
            const int64_t earlier = name_table_find(&listed, members[m]->name);
            if ((earlier >= 0 && run->weights && run->weights[earlier] == members[m]) ||
                is_known(run->ranges, members[m], selection->expert))
                continue;
            name_table_add(&listed, members[m]->name, run->count);
            RESERVE(run->weights, run->count, run->capacity);
            run->weights[run->count++] = members[m];
        }
    }
    name_table_free(&listed);
}

static bool next_matrix(void *context, Measurement *measurement) {
    RangeRun *run = context;
    if (run->cursor.index == run->count)
        return false;
    const Weight *weight = run->weights[run->cursor.index];
    // The top scale of MXFP4 is sought block by block, so its blocks must lie along rows.
    const bool by_block = scheme_is_mxfp4(weight->scheme);
    measurement->subject =
        matrix_cursor_take(&run->cursor, weight, by_block ? view_of : view_as_stored);
    measurement->subject.parts[0].unordered = true;
    measurement->pass.kind = PASS_RANGE;
    return true;
}

static void keep_range(void *context, const Measurement *measurement, const Tally *tally,
                       const char *problem) {
    Ranges *ranges = ((RangeRun *)context)->ranges;
    const ViewPart *part = measurement->subject.parts;
    pthread_mutex_lock(&ranges->lock);
    WeightRanges *kept = ranges_of(ranges, part->weight);
    kept->matrices[part->matrix] = (KnownRange){tally->range, !problem};
    if (problem && !kept->problem)
        kept->problem = arena_printf(&ranges->arena, "%s", problem);
    pthread_mutex_unlock(&ranges->lock);
}

static RangeRun plan_run(Ranges *ranges, const Selection *selection, const Target *const *targets,
                         int32_t target_count) {
    bool needed = false;
    bool shared = false;
    for (int32_t i = 0; i < target_count; i++) {
        needed |= target_needs_range(targets[i]);
        shared |= target_shares_range(targets[i]);
    }
    RangeRun run = {.ranges = ranges, .cursor = {.expert = selection->expert}};
    if (needed)
        list_unknown(&run, selection, shared);
    return run;
}

int64_t ranges_pending(Ranges *ranges, const Selection *selection, const Target *const *targets,
                       int32_t target_count) {
    const RangeRun run = plan_run(ranges, selection, targets, target_count);
    int64_t values = 0;
    for (int64_t i = 0; i < run.count; i++)
        values += selected_values(run.weights[i], selection->expert);
    free(run.weights);
    return values;
}

bool ranges_fill(Ranges *ranges, const Runner *runner, const Selection *selection,
                 const Target *const *targets, int32_t target_count) {
    RangeRun run = plan_run(ranges, selection, targets, target_count);
    const bool finished = measure(runner, &(Measurements){next_matrix, keep_range, &run});
    free(run.weights);
    return finished;
}

bool ranges_measure(Ranges *ranges, const Runner *runner, const Selection *selection,
                    const Target *const *targets, int32_t target_count) {
    runner->progress->total += ranges_pending(ranges, selection, targets, target_count);
    return ranges_fill(ranges, runner, selection, targets, target_count);
}

static bool add_range(Ranges *ranges, const Weight *weight, int64_t matrix, RangeTally *range,
                      Error *error) {
    if (weight->problem)
        return error_set(error, "%s", weight->problem);
    if (weight_values(weight) == 0)
        return true;
    pthread_mutex_lock(&ranges->lock);
    const WeightRanges *kept = ranges_of(ranges, weight);
    const KnownRange entry = kept->matrices[matrix];
    const char *problem = kept->problem;
    pthread_mutex_unlock(&ranges->lock);
    range_merge(range, &entry.tally);
    return entry.known ||
           error_set(error, "%s", problem ? problem : "its range is not measured yet");
}

// A partner that is not MXFP4 takes the amax recipe, and then all must, to share a global scale.
static const Scheme *deciding_scheme(const Weight *const *members, int32_t count) {
    for (int32_t i = 1; i < count && scheme_is_mxfp4(members[0]->scheme); i++)
        if (!scheme_is_mxfp4(members[i]->scheme))
            return members[i]->scheme;
    return members[0]->scheme;
}

bool ranges_encoder(Ranges *ranges, const Weight *weight, int64_t matrix, const Target *target,
                    Ties ties, Encoder *encoder, Error *error) {
    if (weight->problem)
        return error_set(error, "%s", weight->problem);
    const Weight *members[FUSED_GROUP_LIMIT];
    const int32_t count = sharers(ranges, weight, target_shares_range(target), members);
    RangeTally range = {};
    for (int32_t i = 0; i < count && target_needs_range(target); i++)
        if (!add_range(ranges, members[i], matrix, &range, error))
            return i > 0 && error_set(error, "it shares its global scale with %s: %s",
                                      members[i]->name, error->message);
    *encoder = target_encoder(target, ties, deciding_scheme(members, count), &range);
    const bool needs_stored_form = encoder->rule == RULE_NV_FROM_MXFP4 || encoder->rounds_codebook;
    if (needs_stored_form && weight->row_order.shuffle != ROWS_AS_STORED)
        return error_set(
            error, "%s works on the stored rows of %s; leave out the reading that reorders them",
            target->name, weight->name);
    return true;
}

#include "model/analysis/check/checker.h"

#include "model/analysis/check/names.h"
#include "model/analysis/check/report.h"

static void describe_weights(Checker *checker) {
    const Record **firsts = NEW(const Record *, checker->record_count); // by family
    for (int64_t i = 0; i < checker->record_count; i++) {
        const Weight *weight = &checker->checkpoint->weights[i];
        const Role role = role_of(weight->name);
        int64_t family = name_table_find(&checker->families, role.pattern);
        const Record *sibling = family < 0 ? nullptr : firsts[family];
        if (!sibling) {
            const char *pattern =
                arena_text(&checker->patterns, role.pattern, strlen(role.pattern));
            family = name_table_add(&checker->families, pattern, checker->family_count++);
            firsts[family] = &checker->records[i];
        }
        const bool alike = sibling && sibling->weight->scheme == weight->scheme &&
                           shape_equal(&sibling->weight->shape, &weight->shape);
        checker->records[i] = (Record){
            .weight = weight,
            .layer = role.layer,
            .expert = role.expert,
            .family = family,
            .name_kind = sibling ? sibling->name_kind : name_kind(weight->name),
            .linear = alike ? sibling->linear : weight_is_linear(weight),
            .readable = weight->scheme && !weight->problem,
            .spread = 1,
            .level = 1,
        };
    }
    free(firsts);
}

// A model may have several tables of tokens, as for speech or for images.
static const Record *largest_embedding(const Checker *checker) {
    const Record *largest = nullptr;
    EACH_RECORD (at, checker)
        if (at->name_kind == NAME_EMBEDDING && at->layer < 0 && at->weight->shape.rank == 2 &&
            at->weight->scheme && name_is_token_embedding(at->weight->name) &&
            !name_is_auxiliary(at->weight->name) &&
            (!largest || at->weight->rows > largest->weight->rows))
            largest = at;
    return largest && largest->readable ? largest : nullptr;
}

void checker_start(Checker *checker, const Runner *runner, const CheckRequest *request) {
    const Checkpoint *checkpoint = request->checkpoint;
    *checker = (Checker){
        .runner = runner,
        .request = request,
        .checkpoint = checkpoint,
        .records = NEW(Record, checkpoint->weight_count),
        .record_count = checkpoint->weight_count,
        .whole = request->selection->count == checkpoint->weight_count,
        .failed_shards = NEW(bool, checkpoint->shard_count + checkpoint->hidden_shards),
        .scratches = NEW(Scratch *, runner->threads),
        .tally = NEW(Tally, 1),
    };
    describe_weights(checker);
    checker->embedding = largest_embedding(checker);
    for (int64_t i = 0; i < request->selection->count; i++)
        checker_record(checker, request->selection->weights[i])->selected = true;
}

void checker_free(Checker *checker) {
    for (int32_t thread = 0; thread < checker->runner->threads; thread++) {
        if (checker->scratches[thread])
            reader_destroy(checker->scratches[thread]->reader);
        free(checker->scratches[thread]);
    }
    for (int64_t i = 0; i < checker->record_count; i++)
        free(checker->records[i].states);
    claims_free(&checker->claims);
    name_table_free(&checker->families);
    arena_free(&checker->patterns);
    free(checker->misfits);
    free(checker->scratches);
    free(checker->failed_shards);
    free(checker->records);
    free(checker->tally);
}

bool checker_cancelled(const Checker *checker) {
    return checker->runner->progress->cancelled;
}

Record *checker_next(const Checker *checker, const Record *after) {
    int64_t next = after ? after - checker->records + 1 : 0;
    while (next < checker->record_count && !checker->records[next].selected)
        next++;
    return next < checker->record_count && !checker_cancelled(checker) ? &checker->records[next]
                                                                       : nullptr;
}

Record *checker_record(const Checker *checker, const Weight *weight) {
    const int64_t index = weight - checker->checkpoint->weights;
    return index < checker->record_count ? &checker->records[index] : nullptr;
}

MatrixRange checker_matrices(const Checker *checker, const Record *record) {
    if (!record->readable || record->failed || weight_values(record->weight) == 0)
        return (MatrixRange){0, 0};
    return weight_matrices(record->weight, checker->request->selection->expert);
}

Scratch *checker_scratch(const Checker *checker, int32_t thread) {
    if (!checker->scratches[thread]) {
        checker->scratches[thread] = NEW(Scratch, 1);
        checker->scratches[thread]->reader = reader_create();
    }
    return checker->scratches[thread];
}

const Tally *checker_measure(Checker *checker, Record *record, const Measurement *measurement) {
    Error error;
    tally_clear(checker->tally, &measurement->pass);
    if (measure_one(checker->runner, measurement, checker->tally, &error))
        return checker->tally;
    if (!checker_cancelled(checker))
        report_unreadable(checker, record, nullptr, error.message);
    return nullptr;
}

const StatsTally *checker_stats(Checker *checker, Record *record, int64_t matrix, Facet facet) {
    Measurement measurement = {.subject = view_as_stored(record->weight, matrix),
                               .pass.kind = PASS_STATS};
    measurement.subject.facet = facet;
    const Tally *tally = checker_measure(checker, record, &measurement);
    return tally ? &tally->stats : nullptr;
}

bool record_is_learnt_matrix(const Record *record) {
    const Weight *weight = record->weight;
    if (record->linear || weight_is_quantised(weight))
        return true;
    return weight->shape.rank >= 2 && name_is_module_weight(weight->name) &&
           element_fields(weight->scheme->planes[PLANE_CODES].element).exponent > 0;
}

void record_mark(Record *record, MatrixRange matrices, MatrixState state) {
    if (weight_values(record->weight) == 0)
        return;
    if (!record->states)
        record->states = NEW(uint8_t, record->weight->matrices);
    for (int64_t i = matrices.first; i < min_i64(matrices.end, record->weight->matrices); i++)
        record->states[i] = (uint8_t)max_i64(record->states[i], state);
}

void spot_merge(Spot *into, const Spot *from) {
    const int64_t count = into->count + from->count;
    if (into->count == 0 || (from->count > 0 && from->offset < into->offset))
        *into = *from;
    into->count = count;
}

#include "model/session/flaws.h"

static int compare_flaws(const void *left, const void *right) {
    const Flaw *a = left;
    const Flaw *b = right;
    if (a->shard != b->shard)
        return a->shard < b->shard ? -1 : 1;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->finding > b->finding) - (a->finding < b->finding);
}

Flaws flaws_gather(const Session *session) {
    const Checkpoint *checkpoint = session->checkpoint;
    NameTable shards = {};
    for (int64_t i = 0; i < checkpoint->shard_count; i++)
        name_table_add(&shards, checkpoint->shards[i].name, i);
    Flaws flaws = {NEW(Flaw, session->findings.count), 0};
    for (int64_t i = 0; i < session->findings.count; i++) {
        const Finding *finding = &session->findings.items[i];
        const int64_t shard = finding->file ? name_table_find(&shards, finding->file) : -1;
        if (shard >= 0 && finding->severity != SEVERITY_NOTE)
            flaws.items[flaws.count++] =
                (Flaw){&checkpoint->shards[shard], finding->has_offset ? finding->offset : -1, i};
    }
    name_table_free(&shards);
    qsort(flaws.items, (size_t)flaws.count, sizeof *flaws.items, compare_flaws);
    return flaws;
}

static int64_t count_before(Flaws flaws, const Shard *shard, int64_t offset) {
    const Flaw bound = {shard, offset, -1};
    int64_t count = 0;
    for (int64_t end = flaws.count; count < end;) {
        const int64_t middle = (count + end) / 2;
        if (compare_flaws(&flaws.items[middle], &bound) < 0)
            count = middle + 1;
        else
            end = middle;
    }
    return count;
}

Flaws flaws_within(Flaws flaws, const Shard *shard, int64_t start, int64_t end) {
    const int64_t first = count_before(flaws, shard, start);
    return (Flaws){flaws.items + first, count_before(flaws, shard, end) - first};
}

const Finding *flaws_gravest(Flaws flaws, const Session *session) {
    const Finding *gravest = nullptr;
    for (int64_t i = 0; i < flaws.count; i++) {
        const Finding *finding = &session->findings.items[flaws.items[i].finding];
        if (!gravest || finding->severity > gravest->severity)
            gravest = finding;
    }
    return gravest;
}

// Reads the shards' headers on several threads. Each is moved into the checkpoint as soon as its
// turn comes, so that the next one reuses its memory.
#include "model/analysis/parallel.h"
#include "model/container/limits.h"
#include "model/opening/opening.h"

typedef struct {
    Opening *opening;
    Header *headers; // by slot
    int64_t started, tensor_capacity;
    _Atomic int64_t bytes, entries; // in the headers read so far
} Intake;

static int64_t values_in(const cJSON *json) {
    int64_t count = 0;
    for (; json; json = json->next)
        count += 1 + values_in(json->child);
    return count;
}

// Each file is within the limits, but links and an index can name one file any number of times.
static bool headers_fit(const Intake *intake) {
    return intake->bytes <= ALL_HEADERS_LIMIT && intake->entries <= TENSOR_LIMIT;
}

static bool next_header(void *context, int32_t slot) {
    Intake *intake = context;
    Checkpoint *checkpoint = intake->opening->checkpoint;
    if (intake->started == checkpoint->shard_count || !headers_fit(intake))
        return false;
    intake->headers[slot] = (Header){.shard = &checkpoint->shards[intake->started++]};
    return true;
}

static void read_header(void *context, int32_t slot, int32_t) {
    Intake *intake = context;
    const Opening *opening = intake->opening;
    Header *header = &intake->headers[slot];
    Shard *shard = header->shard;
    const Member *member = &opening->members[shard - opening->checkpoint->shards];
    if (!headers_fit(intake))
        return;
    header_read(header, shard, member->path);
    shard->asked = member->asked;
    intake->bytes += header->bytes_read;
    intake->entries += header->count + values_in(shard->metadata);
}

static void take_header(void *context, int32_t slot) {
    Intake *intake = context;
    Opening *opening = intake->opening;
    Checkpoint *checkpoint = opening->checkpoint;
    Header *header = &intake->headers[slot];
    for (int64_t i = 0; i < header->count; i++) {
        RESERVE(checkpoint->tensors, checkpoint->tensor_count, intake->tensor_capacity);
        checkpoint->tensors[checkpoint->tensor_count++] = header->tensors[i];
    }
    arena_adopt(&checkpoint->arena, &header->names);
    for (int64_t i = 0; i < header->findings.count; i++)
        findings_add(&checkpoint->findings, header->findings.items[i], "%s",
                     header->findings.items[i].message);
    opening->members[header->shard - checkpoint->shards].incomplete = header->incomplete;
    if (header->incomplete && !opening->unreadable)
        opening->unreadable = header->shard;
    header_free(header);
}

bool read_headers(Opening *opening, int32_t threads, Error *error) {
    Checkpoint *checkpoint = opening->checkpoint;
    const int64_t count = opening->member_count;
    Progress progress = {};
    const Runner runner = {(int32_t)max_i64(min_i64(threads, count), 1), nullptr, &progress};
    Intake intake = {.opening = opening,
                     .headers = NEW(Header, (int64_t)runner.threads * SLOTS_PER_THREAD),
                     .tensor_capacity = opening->index.entry_count};
    checkpoint->shards = NEW(Shard, count);
    checkpoint->shard_count = count;
    checkpoint->tensors = NEW(Tensor, intake.tensor_capacity);
    parallel_run(&runner, &(Tasks){next_header, read_header, take_header, &intake});
    free(intake.headers);
    return headers_fit(&intake) ||
           error_set(error,
                     "the headers of %s are over the limit of 512 MiB or 4,000,000 entries in all",
                     checkpoint->name);
}

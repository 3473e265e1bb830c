// In the Hugging Face cache a shard is a link to a blob that is named by its SHA-256.
#include <openssl/evp.h>
#include <stdio.h>

#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"
#include "model/analysis/parallel.h"
#include "model/container/names.h"

constexpr int32_t DIGEST_BYTES = 32;
constexpr int32_t DIGEST_TEXT = 2 * DIGEST_BYTES;
constexpr int32_t PIECE_BYTES = 256 << 10;

typedef struct {
    const Shard *shard;
    char expected[DIGEST_TEXT + 1], actual[DIGEST_TEXT + 1]; // `actual` is empty if it is unknown
    Error error;
} Blob;

typedef struct {
    Progress *progress;
    Blob *blobs;
} Blobs;

static bool find_digest(const Shard *shard, char digest[DIGEST_TEXT + 1]) {
    char *target = realpath(shard->path, nullptr);
    const char *name = target ? after_last(target, '/') : "";
    const bool found = strlen(name) == DIGEST_TEXT && !name[strspn(name, "0123456789abcdef")];
    if (found)
        memcpy(digest, name, DIGEST_TEXT + 1);
    free(target);
    return found;
}

static void hash_blob(void *context, int64_t index, int32_t) {
    const Blobs *blobs = context;
    Blob *blob = &blobs->blobs[index];
    uint8_t *piece = memory_aligned(PIECE_BYTES);
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    error_set(&blob->error, "libcrypto could not compute a SHA-256");
    bool sound = hash && EVP_DigestInit_ex(hash, EVP_sha256(), nullptr);
    for (int64_t at = 0; sound && at < blob->shard->size; at += PIECE_BYTES) {
        const int64_t size = min_i64(PIECE_BYTES, blob->shard->size - at);
        sound = !blobs->progress->cancelled &&
                shard_read(blob->shard, at, size, piece, &blob->error) &&
                EVP_DigestUpdate(hash, piece, (size_t)size);
        blobs->progress->done += size;
        blobs->progress->bytes += size;
    }
    uint8_t digest[EVP_MAX_MD_SIZE];
    if (sound && EVP_DigestFinal_ex(hash, digest, nullptr))
        for (size_t i = 0; i < DIGEST_BYTES; i++)
            snprintf(blob->actual + 2 * i, 3, "%02x", digest[i]);
    EVP_MD_CTX_free(hash);
    free(piece);
}

// The sound shards that hold a selected weight and have a digest to meet.
static int64_t list_blobs(const Checker *checker, Blob *blobs) {
    const Checkpoint *checkpoint = checker->checkpoint;
    bool *wanted = NEW(bool, checkpoint->shard_count);
    EACH_SELECTED (record, checker)
        for (int32_t i = 0; i < record->weight->tensor_count; i++)
            wanted[record->weight->tensors[i]->shard - checkpoint->shards] = true;
    int64_t count = 0;
    for (int64_t i = 0; i < checkpoint->shard_count; i++) {
        const Shard *shard = blobs[count].shard = &checkpoint->shards[i];
        if ((wanted[i] || checker->whole) && !shard->problem && !checker->failed_shards[i] &&
            find_digest(shard, blobs[count].expected)) {
            checker->runner->progress->total += shard->size;
            count++;
        }
    }
    free(wanted);
    return count;
}

void rule_checksum_mismatch(Checker *checker) {
    Blobs blobs = {checker->runner->progress, NEW(Blob, checker->checkpoint->shard_count)};
    const int64_t count = list_blobs(checker, blobs.blobs);
    const bool finished = parallel_for(checker->runner, count, hash_blob, &blobs);
    for (const Blob *blob = blobs.blobs; finished && blob < blobs.blobs + count; blob++) {
        checker->checksums += *blob->actual != '\0';
        if (!*blob->actual)
            report_unreadable(checker, nullptr, blob->shard, blob->error.message);
        else if (!same_text(blob->actual, blob->expected))
            report(checker, nullptr, KIND_CHECKSUM_MISMATCH, SEVERITY_ERROR,
                   (Finding){.file = blob->shard->name},
                   "Its SHA-256 is %.16s, but the cache names it %.16s (16 digits of each), so "
                   "these are not the published bytes. The download was damaged, or the file was "
                   "edited in place. Fetch it again with `hf download --force-download`.",
                   blob->actual, blob->expected);
    }
    free(blobs.blobs);
}

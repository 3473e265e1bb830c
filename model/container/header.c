#include "model/container/header.h"

#include <ctype.h>
#include <inttypes.h>

#include "model/container/limits.h"
#include "model/container/names.h"

constexpr int32_t SNIFF_BYTES = 512;

Finding header_damage(Header *header, const char *kind, const char *problem, int64_t offset) {
    if (!header->shard->problem)
        header->shard->problem = problem;
    return (Finding){.kind = kind,
                     .severity = SEVERITY_ERROR,
                     .file = header->shard->name,
                     .has_offset = offset >= 0,
                     .offset = offset};
}

void header_refuse(Header *header, int64_t offset, const char *what) {
    header->count = 0;
    header->shard->data_start = 0;
    findings_add(&header->findings, header_damage(header, "bad-header", "bad header", offset),
                 "%s: its header %s. None of its tensors can be found. The file is corrupt or is "
                 "not a checkpoint; fetch or export it again.",
                 header->shard->name, what);
}

void header_report_cut(Header *header, int64_t least_size) {
    const Shard *shard = header->shard;
    header->count = 0;
    findings_add(&header->findings, header_damage(header, "truncated", "truncated", shard->size),
                 "%s ends inside its header, at least %" PRId64 " bytes short, so all its weights "
                 "are lost. A download or copy stopped early; fetch the file again.",
                 shard->name, least_size - shard->size);
}

bool header_add(Header *header, Tensor tensor, Error *error) {
    const size_t length = strlen(tensor.name);
    if (length > NAME_LIMIT)
        return error_set(error, "a name over the limit of %d bytes", NAME_LIMIT);
    if (shape_size(&tensor.shape) > (double)TENSOR_VALUE_LIMIT)
        return error_set(error, "a shape over the limit of 2^42 values");
    tensor.name = arena_text(&header->names, tensor.name, length);
    tensor.shard = header->shard;
    tensor.weight = -1;
    RESERVE(header->tensors, header->count, header->capacity);
    header->tensors[header->count++] = tensor;
    return true;
}

static bool is_text(const char *start, int64_t size) {
    for (int64_t i = 0; i < size; i++)
        if (!isprint((unsigned char)start[i]) && !isspace((unsigned char)start[i]))
            return false;
    return size >= 8;
}

// What a file is instead of a checkpoint, and why that happens; nullptr if it is not recognised.
static const char *impostor(const char *start, int64_t size) {
    static const char zeros[16];
    if (size == 0)
        return "is empty. A download or a save never started, or the disk was full";
    if (memcmp(start, zeros, sizeof zeros) == 0)
        return "begins with zeros where its header should be. Space was reserved and never "
               "written, as by an interrupted download or a crash";
    // Read as a header's length, each signature below is far past the limit.
    if (size >= 8 && memcmp(start + 4, zeros, 4) == 0 && start[8] == '{')
        return nullptr;
    const char *text = start + strspn(start, " \t\r\n\xef\xbb\xbf");
    if (text[0] == '<' && strchr(text, '>'))
        return "is an HTML or XML page. A server's error or login page was saved in its place";
    if (starts_with(start, "PK\3\4") || (start[0] == '\x80' && start[1] >= 2 && start[1] <= 5))
        return "is a pickle or a zip archive, as torch.save writes. It was renamed instead of "
               "being converted";
    return nullptr;
}

bool report_impostor(const Shard *shard, bool is_binary, Findings *findings) {
    char start[SNIFF_BYTES + 1] = {};
    Error error;
    if (!shard_read(shard, 0, min_i64(shard->size, SNIFF_BYTES), (uint8_t *)start, &error))
        return false;
    Finding finding = {
        .kind = "bad-header", .severity = SEVERITY_ERROR, .file = shard->name, .has_offset = true};
    if (starts_with(start, "version https://git-lfs")) {
        const char *size = strstr(start, "\nsize ");
        finding.kind = "lfs-pointer";
        findings_add(findings, finding,
                     "%s is a Git LFS pointer, not the file of %lld bytes that it stands for, so "
                     "nothing can be loaded from it. The repository was cloned without LFS: run "
                     "`git lfs pull`.",
                     shard->name, size ? strtoll(size + 6, nullptr, 10) : 0);
        return true;
    }
    const char *what = impostor(start, shard->size);
    if (!what && is_binary && is_text(start, min_i64(shard->size, SNIFF_BYTES)))
        what = "is plain text. A server's error message was probably saved in its place";
    if (what)
        findings_add(findings, finding, "%s %s. Nothing can be loaded from it; replace it.",
                     shard->name, what);
    return what != nullptr;
}

static int by_offset(const void *left, const void *right) {
    const Tensor *a = left;
    const Tensor *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

static void sort_tensors(Header *header) {
    int64_t sorted = 1;
    while (sorted < header->count &&
           by_offset(&header->tensors[sorted - 1], &header->tensors[sorted]) <= 0)
        sorted++;
    if (sorted < header->count)
        qsort(header->tensors, (size_t)header->count, sizeof(Tensor), by_offset);
}

// What is wrong with a tensor's range, given the one that reaches farthest before it.
static bool range_is_sound(const Header *header, Tensor *tensor, Tensor *before, Error *error) {
    const int64_t end = before ? before->offset + before->bytes : header->shard->data_start;
    const int64_t bits = shape_count(&tensor->shape) * tensor->bits;
    bool sound = true;
    // An entry that is merely repeated is reported as a duplicate.
    if (before && tensor->offset < end && tensor->bytes > 0 &&
        !(by_offset(tensor, before) == 0 && same_text(tensor->name, before->name))) {
        tensor->lost = before->lost = true;
        sound = error_set(error, "overlaps %s", before->name);
    } else if (tensor->offset > round_up(end, header->alignment) && !header->incomplete) {
        sound = error_set(error, "follows a gap of %" PRId64 " bytes", tensor->offset - end);
    }
    if (tensor->element != ELEMENT_OPAQUE && bits != 8 * tensor->bytes) {
        tensor->lost = true;
        sound = error_set(error, "has %" PRId64 " bytes where its dtype and shape need %.15g",
                          tensor->bytes, (double)bits / 8);
    }
    return sound;
}

// Returns where the last tensor ends, or -1 if the ranges are too disordered to tell.
static int64_t check_ranges(Header *header) {
    Tensor *farthest = nullptr;
    const Tensor *first_bad = nullptr;
    int64_t bad = 0;
    Error first = {};
    Error other;
    for (Tensor *tensor = header->tensors; tensor < header->tensors + header->count; tensor++) {
        if (!range_is_sound(header, tensor, farthest, bad ? &other : &first) && bad++ == 0)
            first_bad = tensor;
        tensor->lost |= tensor->bytes > 0 && tensor->offset + tensor->bytes > header->shard->size;
        if (!farthest || tensor->offset + tensor->bytes > farthest->offset + farthest->bytes)
            farthest = tensor;
    }
    if (!first_bad)
        return farthest ? farthest->offset + farthest->bytes : header->shard->data_start;
    Finding finding = header_damage(header, "bad-offsets", "bad offsets", first_bad->offset);
    finding.tensor = first_bad->name;
    finding.count = bad;
    findings_add(&header->findings, finding,
                 "%s: %s %s (bad ranges in all: %" PRId64 "). Strict loaders refuse the file, and "
                 "others read the wrong bytes. The header was edited, or its writer is faulty.",
                 header->shard->name, first_bad->name, first.message, bad);
    return -1;
}

// A shortfall is reported later, when the weights that it costs are known.
static void check_end(Header *header, int64_t end) {
    Shard *shard = header->shard;
    if (end > shard->size && header->count > 0) {
        shard->problem = "truncated";
        shard->shortfall = end - shard->size;
    } else if (shard->size > round_up(end, header->alignment) && !header->incomplete) {
        Finding finding = header_damage(header, "trailing-bytes", "trailing bytes", end);
        finding.count = shard->size - end;
        findings_add(&header->findings, finding,
                     "%s has %" PRId64 " bytes after its last tensor. The weights are readable, "
                     "but strict loaders refuse the file. A resumed download or a tool appended "
                     "to it; fetch it again, or cut it to %" PRId64 " bytes.",
                     shard->name, finding.count, end);
    }
}

static bool is_gguf(const Shard *shard) {
    char magic[4];
    Error ignored;
    return shard_read(shard, 0, sizeof magic, (uint8_t *)magic, &ignored) &&
           memcmp(magic, "GGUF", sizeof magic) == 0;
}

// A GGUF tensor of an unknown type reaches to the next one, or to the end of the file.
static void size_unknown_types(Header *header) {
    int64_t end = header->shard->size;
    for (int64_t i = header->count - 1; i >= 0; i--) {
        Tensor *tensor = &header->tensors[i];
        if (tensor->bytes < 0)
            tensor->bytes = max_i64(end - tensor->offset, 0);
        end = tensor->offset;
    }
}

void header_read(Header *header, Shard *shard, const char *path) {
    *header = (Header){.shard = shard, .alignment = 1};
    Error error;
    if (!shard_open(shard, path, &error)) {
        findings_add(&header->findings, header_damage(header, "missing-shard", "missing", -1),
                     "%s belongs to this checkpoint but cannot be opened: %s. The model cannot "
                     "load without it. A download or copy is incomplete; fetch that file.",
                     shard->name, error.message);
    } else if (report_impostor(shard, true, &header->findings)) {
        const bool pointer = same_text(header->findings.items[0].kind, "lfs-pointer");
        shard->problem = pointer ? "LFS pointer" : "bad header";
    } else if (is_gguf(shard)) {
        gguf_read(header);
    } else {
        safetensors_read(header);
    }
    if (shard->data_start == 0) {
        header->incomplete = true;
        return;
    }
    sort_tensors(header);
    size_unknown_types(header);
    const int64_t end = header->count ? check_ranges(header) : shard->data_start;
    if (end >= 0)
        check_end(header, end);
}

void header_free(Header *header) {
    free(header->tensors);
    arena_free(&header->names);
    findings_free(&header->findings);
}

#include "model/analysis/check/coverage.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/analysis/check/report.h"

enum { LIST_TEXT = sizeof((CheckSummary){}.tested) };

static void add(char list[LIST_TEXT], bool applies, const char *item) {
    const size_t length = strlen(list);
    if (applies)
        snprintf(list + length, LIST_TEXT - length, "%s%s", length ? "; " : "", item);
}

static Clause counted(const char *before, int64_t count, const char *noun, const char *after) {
    return clause_of("%s%" PRId64 " %s%s%s", before, count, noun, count == 1 ? "" : "s", after);
}

// `scaled` weights have scales in tensors of their own, which is all that --quick reads.
static void describe_tested(const Checker *checker, int64_t scaled, char *list) {
    const bool quick = checker->request->quick;
    const int64_t checked =
        quick ? scaled : checker->summary->weights - checker->summary->unchecked;
    add(list, true, "files and headers");
    add(list, checker->checkpoint->config || checker->claims.method || checker->layers_counted,
        "the configuration");
    add(list, checked > 0,
        counted(quick ? "the scales of " : "every scale and value of ", checked, "weight", "")
            .text);
    add(list, checker->compared > 0,
        counted("", checker->compared, "weight", " against the reference").text);
    add(list, checker->checksums > 0,
        counted("the SHA-256 of ", checker->checksums, "file", "").text);
}

static const char *why_not_compared(const CheckRequest *request) {
    if (!request->pairing)
        return "needs a reference";
    return request->quick ? "--quick" : "the config declares rotated weights";
}

static void describe_untested(const Checker *checker, bool has_super_blocks, char *list) {
    const CheckRequest *request = checker->request;
    const CheckSummary *summary = checker->summary;
    add(list, summary->unchecked > 0,
        counted("", summary->unchecked, "weight", " that could not be read or decoded").text);
    add(list, !checker->whole,
        counted("", checker->record_count - summary->weights, "weight", " not selected").text);
    add(list, request->selection->expert >= 0, "the other experts of each stack");
    add(list, checker->checkpoint->partial, "the other shards");
    add(list, !checker->layers_counted,
        checker->whole && checker_sees_all(checker)
            ? "whether a layer is missing (no config counts them)"
            : "whether a layer is missing");
    add(list, !claims_are_sure(&checker->claims),
        "which layers the config declares (its patterns are too many or too intricate)");
    add(list, request->quick,
        has_super_blocks ? "values, the scales inside GGUF blocks, and checksums (--quick)"
                         : "values and checksums (--quick)");
    add(list, !checker_compares(checker),
        clause_of("the order of nibbles, scales and rows (%s)", why_not_compared(request)).text);
    add(list, !request->quick && checker->uncompared > 0,
        counted("", checker->uncompared, "weight", " against the reference").text);
}

void describe_coverage(const Checker *checker, bool finished) {
    CheckSummary *summary = checker->summary;
    bool has_super_blocks = false;
    int64_t scaled = 0;
    EACH_RECORD (at, checker) {
        const bool checked = at->selected && at->readable && !at->failed;
        summary->unchecked += at->selected && !checked;
        scaled += checked && at->weight->tensor_count > 1;
        has_super_blocks |= at->readable && at->weight->scheme->kind == SCHEME_SUPER_BLOCK;
    }
    add(summary->untested, !finished, "all that was left when the check was cancelled");
    if (!finished)
        return;
    describe_tested(checker, scaled, summary->tested);
    describe_untested(checker, has_super_blocks, summary->untested);
}

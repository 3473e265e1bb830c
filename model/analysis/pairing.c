#include "model/analysis/pairing.h"

#include <fnmatch.h>

#include "model/analysis/pairing/arrange.h"
#include "model/role.h"
#include "model/support/span.h"

constexpr int32_t STACK_LIMIT = 1 << 16;

static const char *const applied_words[APPLIED_COUNT] = {
    [APPLIED_RENAME] = "renamed",
    [APPLIED_WRAPPER] = "wrapper prefix or .weight ignored",
    [APPLIED_TRANSLATION] = "names translated",
    [APPLIED_TIE] = "head tied to the embedding",
    [APPLIED_EXPERTS] = "stacked against separate experts",
    [APPLIED_FUSED] = "fused against split, one after the other",
    [APPLIED_ALTERNATING] = "fused against split, gate and up interleaved",
    [APPLIED_TRANSPOSE] = "transposed",
    [APPLIED_ROPE] = "Q and K rows reordered",
    [APPLIED_PLUS_ONE] = "norm stored plus one",
    [APPLIED_PADDING] = "padding left out",
};

// How the names of the two sides begin, where they differ only in that.
typedef struct {
    Span subject, reference;
} Prefixes;

typedef struct {
    const PairingRequest *request;
    Pairing *pairing;
    Side subject, reference;
    int64_t pair_capacity, unmatched_capacity;
    int64_t *claimed;  // for each weight of the reference, how many of its values have a partner
    Prefixes prefixes; // of the first pair that shows them
    const char *conventions[1 << APPLIED_COUNT];
} Pairer;

static const char *convention_of(Pairer *pairer, uint32_t applied) {
    const char **text = &pairer->conventions[applied];
    if (*text)
        return *text;
    for (int32_t i = 0; i < APPLIED_COUNT; i++)
        if (applied >> i & 1)
            *text = *text ? arena_printf(&pairer->pairing->arena, "%s; %s", *text, applied_words[i])
                          : applied_words[i];
    return *text;
}

// "a + b" for the pieces of a fusion, and "experts.*." for a stack's separate partners.
static const char *partner_names(Arena *arena, const View *view, bool each_expert) {
    const char *names = "";
    for (int32_t i = 0; i < view->part_count; i++) {
        const char *name = view->parts[i].weight->name;
        const char *experts = each_expert ? strstr(name, "experts.") : nullptr;
        if (experts) {
            const Span number = span_until(experts + strlen("experts."), '.');
            name =
                arena_printf(arena, "%.*s*%s", (int)(number.text - name), name, span_end(number));
        }
        names = i > 0 ? arena_printf(arena, "%s + %s", names, name) : name;
    }
    return names;
}

static void add_unmatched(Pairer *pairer, const Weight *weight, bool in_reference,
                          const char *reason) {
    Pairing *pairing = pairer->pairing;
    RESERVE(pairing->unmatched, pairing->unmatched_count, pairer->unmatched_capacity);
    pairing->unmatched[pairing->unmatched_count++] =
        (Unmatched){weight, in_reference, arena_text(&pairing->arena, reason, strlen(reason))};
}

static int64_t *claim_on(const Pairer *pairer, const Weight *weight) {
    return &pairer->claimed[weight - pairer->reference.checkpoint->weights];
}

static void claim(const Pairer *pairer, const View *view, uint32_t applied) {
    for (const ViewPart *part = view->parts; part < view->parts + view->part_count; part++) {
        const Weight *weight = part->weight;
        const bool shared = applied & (1 << APPLIED_FUSED | 1 << APPLIED_ALTERNATING);
        const bool piece = shared && view->part_count == 1 && !weight->problem;
        *claim_on(pairer, weight) +=
            max_i64(1, piece ? view->rows * view->cols : weight->rows * weight->cols);
    }
}

// Fills in a view for each matrix, and fails only for want of one that the selection needs.
static bool arrange(Pairer *pairer, Arranger *arranger, const Weight *partner, View *views) {
    const Weight *weight = arranger->stored->weight;
    const MatrixRange needed = weight_matrices(weight, pairer->pairing->expert);
    bool complete = true;
    for (int64_t matrix = 0; matrix < max_i64(1, weight->matrices); matrix++) {
        Arranger attempt = *arranger;
        if (partner ? arrange_against(&attempt, partner, matrix, &views[matrix])
                    : arrange_by_convention(&attempt, matrix, &views[matrix])) {
            claim(pairer, &views[matrix], attempt.applied);
            arranger->applied = attempt.applied;
            continue;
        }
        views[matrix] = (View){};
        if (complete &&
            (weight->matrices <= 1 || (matrix >= needed.first && matrix < needed.end))) {
            *arranger = attempt;
            complete = false;
        }
    }
    return complete;
}

static Prefixes prefixes_of(const Pair *pair) {
    Prefixes both = {span_of(pair->weight->name), span_of(pair->reference)};
    while (both.subject.length && both.reference.length &&
           span_end(both.subject)[-1] == span_end(both.reference)[-1])
        both.subject.length--, both.reference.length--;
    return both;
}

static void add_pair(Pairer *pairer, const Weight *weight, const View *views, uint32_t applied) {
    Pairing *pairing = pairer->pairing;
    const MatrixRange range = weight_matrices(weight, pairing->expert);
    const View *first = &views[range.first < range.end ? range.first : 0];
    const bool each_expert = (applied >> APPLIED_EXPERTS & 1) && range.end - range.first > 1;
    RESERVE(pairing->pairs, pairing->pair_count, pairer->pair_capacity);
    name_table_add(&pairing->paired, weight->name, pairing->pair_count);
    pairing->pairs[pairing->pair_count++] = (Pair){
        .weight = weight,
        .reference = partner_names(&pairing->arena, first, each_expert),
        .convention = convention_of(pairer, applied),
        .views = views,
    };
    const bool only_prefixed = applied == 1 << APPLIED_WRAPPER || applied == 1 << APPLIED_RENAME;
    if (only_prefixed && !pairer->prefixes.subject.length && !pairer->prefixes.reference.length)
        pairer->prefixes = prefixes_of(&pairing->pairs[pairing->pair_count - 1]);
}

// The other of a tied head and embedding, if `side` ties them and stores only the embedding.
static const Weight *tied_partner(Pairer *pairer, Side *side, const char *wanted) {
    if (side->checkpoint->partial || !side_ties_head(side) || side_find(side, "lm_head", -1))
        return nullptr;
    return side_find(&pairer->reference, wanted, -1);
}

// Lines a weight up against a given partner, or by convention. Only a selected one is recorded.
static void line_up(Pairer *pairer, const Stored *stored, const Weight *partner, uint32_t applied,
                    bool selected) {
    const Weight *weight = stored->weight;
    Arranger arranger = {&pairer->subject, &pairer->reference, stored, .applied = applied};
    Arena scratch = {};
    View *views = ARENA_NEW(selected ? &pairer->pairing->arena : &scratch, View,
                            max_i64(1, weight->matrices));
    const bool paired = arrange(pairer, &arranger, partner, views);
    arena_free(&scratch);
    const uint32_t structural = 1 << APPLIED_TRANSLATION | 1 << APPLIED_EXPERTS |
                                1 << APPLIED_FUSED | 1 << APPLIED_ALTERNATING;
    if (partner)
        arranger.applied &= ~(1U << APPLIED_TRANSLATION);
    else if (!(arranger.applied & structural))
        arranger.applied |= 1 << APPLIED_WRAPPER;
    const bool beyond_shard = arranger.absent && pairer->reference.checkpoint->partial &&
                              !pairer->subject.checkpoint->partial;
    if (selected && paired)
        add_pair(pairer, weight, views, arranger.applied);
    else if (selected && !beyond_shard)
        add_unmatched(pairer, weight, false, arranger.reason.message);
    if (!paired && partner)
        *claim_on(pairer, partner) = INT64_MAX / 2; // one reason covers both
}

static void pair_weight(Pairer *pairer, const Weight *weight, bool selected) {
    if (weight->matrices > STACK_LIMIT) {
        if (selected)
            add_unmatched(pairer, weight, false, "a stack of over 65,536 matrices is not compared");
        return;
    }
    Stored stored;
    side_describe(&pairer->subject, weight, &stored);
    char *name = side_renamed(&pairer->subject, weight);
    uint32_t applied = (uint32_t)(strcmp(name, weight->name) != 0) << APPLIED_RENAME;
    const Weight *partner = checkpoint_weight(pairer->reference.checkpoint, name);
    free(name);
    if (!partner && strcmp(stored.name.path, "lm_head") == 0) {
        partner = tied_partner(pairer, &pairer->reference, "embed_tokens");
        applied |= (uint32_t)(partner != nullptr) << APPLIED_TIE;
    }
    line_up(pairer, &stored, partner, applied, selected);
    // A head that only the reference stores is compared too, with the embedding that stands for it.
    if (strcmp(stored.name.path, "embed_tokens") == 0) {
        const Weight *head = tied_partner(pairer, &pairer->subject, "lm_head");
        if (head)
            line_up(pairer, &stored, head, 1 << APPLIED_TIE, selected);
    }
}

// The globs are in the subject's terms, so they are tried on the name with its prefix too.
static bool is_selected(const PairingRequest *request, Prefixes prefixes, const char *name) {
    if (request->glob_count == 0)
        return request->selection->count == request->subject->weight_count;
    const bool prefixed = strncmp(name, prefixes.reference.text, prefixes.reference.length) == 0;
    char *as_subject =
        memory_printf("%.*s%s", prefixed ? (int)prefixes.subject.length : 0, prefixes.subject.text,
                      name + (prefixed ? prefixes.reference.length : 0));
    bool selected = false;
    for (int32_t i = 0; i < request->glob_count && !selected; i++)
        selected = fnmatch(request->globs[i], name, 0) == 0 ||
                   fnmatch(request->globs[i], as_subject, 0) == 0;
    free(as_subject);
    return selected;
}

// A weight of the reference whose partner was merely not selected is not missing.
static void claim_for_unselected(Pairer *pairer) {
    const Checkpoint *subject = pairer->request->subject;
    const Selection *selection = pairer->request->selection;
    NameTable selected = {};
    for (int64_t i = 0; i < selection->count; i++)
        name_table_add(&selected, selection->weights[i]->name, i);
    for (int64_t i = 0; i < subject->weight_count; i++)
        if (name_table_find(&selected, subject->weights[i].name) < 0)
            pair_weight(pairer, &subject->weights[i], false);
    name_table_free(&selected);
}

static bool is_claimed(const Pairer *pairer, const Weight *weight) {
    return *claim_on(pairer, weight) >= (weight->problem ? 1 : max_i64(1, weight_values(weight)));
}

static const char *unclaimed_reason(const Pairer *pairer, const Weight *weight) {
    if (*claim_on(pairer, weight) > 0)
        return "only some of its experts or projections have a partner";
    const bool derived = strstr(weight->name, "inv_freq") || strstr(weight->name, "rope_freqs") ||
                         strstr(weight->name, "position_ids");
    return derived ? "only in the reference; loaders can compute it" : "only in the reference";
}

static void list_unclaimed(Pairer *pairer) {
    const Checkpoint *reference = pairer->request->reference;
    bool all_claims_made = pairer->pairing->whole;
    for (int64_t i = 0; i < reference->weight_count; i++) {
        const Weight *weight = &reference->weights[i];
        if (is_claimed(pairer, weight) ||
            !is_selected(pairer->request, pairer->prefixes, weight->name))
            continue;
        if (!all_claims_made)
            claim_for_unselected(pairer);
        all_claims_made = true;
        if (!is_claimed(pairer, weight))
            add_unmatched(pairer, weight, true, unclaimed_reason(pairer, weight));
    }
}

Pairing *pairing_create(const PairingRequest *request) {
    Pairing *pairing = NEW(Pairing, 1);
    pairing->subject = request->subject;
    pairing->reference = request->reference;
    pairing->expert = request->selection->expert;
    pairing->whole = request->selection->count == request->subject->weight_count;
    Pairer pairer = {
        .request = request,
        .pairing = pairing,
        .subject = side_of(request->subject, request->reference),
        .reference = side_of(request->reference, request->subject),
        .prefixes = {span_of(""), span_of("")},
        .claimed = NEW(int64_t, request->reference->weight_count),
    };
    pairer.subject.renames = request->renames;
    pairer.subject.rename_count = request->rename_count;
    for (int64_t i = 0; i < request->selection->count; i++)
        pair_weight(&pairer, request->selection->weights[i], true);
    if (!request->subject->partial)
        list_unclaimed(&pairer);
    side_free(&pairer.subject);
    side_free(&pairer.reference);
    free(pairer.claimed);
    return pairing;
}

void pairing_destroy(Pairing *pairing) {
    if (!pairing)
        return;
    free(pairing->pairs);
    free(pairing->unmatched);
    name_table_free(&pairing->paired);
    arena_free(&pairing->arena);
    free(pairing);
}

const Pair *pairing_find(const Pairing *pairing, const Weight *weight) {
    const int64_t index = name_table_find(&pairing->paired, weight->name);
    return index < 0 ? nullptr : &pairing->pairs[index];
}

#include "model/session/session.h"

#include "model/reading.h"

typedef struct KeptSelection {
    Selection selection;
    struct KeptSelection *next;
} KeptSelection;

typedef struct Blame {
    Mark mark;
    int32_t finding; // the first of the gravest; -1 for none
} Blame;

static bool apply_readings(Session *session, const AppliedReading *applied, Error *error) {
    if (!applied)
        return true;
    if (!apply_readings(session, applied->earlier, error) ||
        !reading_valid(applied->reading, error))
        return false;
    const int64_t count = applied->weight_count ? applied->weight_count : session->selection.count;
    int64_t refused = 0;
    Error reason = {};
    for (int64_t i = 0; i < count; i++) {
        const Weight *weight = applied->weight_count
                                   ? checkpoint_weight(session->checkpoint, applied->weights[i])
                                   : session->selection.weights[i];
        refused +=
            weight && !checkpoint_read_as(session->checkpoint, weight, applied->reading, &reason);
    }
    if (refused)
        error_set(&session->note, "%s applies to %lld of %lld weights (%s)", applied->reading,
                  (long long)(count - refused), (long long)count, reason.message);
    return true;
}

static bool open_reference(Session *session, int32_t threads, Error *error) {
    const Source *source = &session->source;
    if (!source->reference)
        return true;
    session->reference = checkpoint_open(&source->reference, 1, threads, error);
    if (!session->reference)
        return false;
    session->pairing = pairing_create(&(PairingRequest){.subject = session->checkpoint,
                                                        .reference = session->reference,
                                                        .selection = &session->selection,
                                                        .globs = source->globs,
                                                        .glob_count = source->glob_count});
    return true;
}

static int compare_shares(const void *left, const void *right) {
    const FormatShare *a = left;
    const FormatShare *b = right;
    return a->values != b->values ? (a->values < b->values ? 1 : -1) : strcmp(a->format, b->format);
}

static void sum_formats(Session *session) {
    NameTable known = {};
    int64_t capacity = 0;
    for (int32_t i = 0; i < session->outline->item_count; i++) {
        const Item *item = &session->outline->items[i];
        const int64_t index = name_table_add(&known, item->format, session->format_count);
        if (index == session->format_count) {
            RESERVE(session->formats, session->format_count, capacity);
            session->formats[session->format_count++] = (FormatShare){.format = item->format};
        }
        session->formats[index].values =
            sum_saturating(session->formats[index].values, item->values);
        session->values = sum_saturating(session->values, item->values);
        session->bytes = sum_saturating(session->bytes, item->bytes);
    }
    if (session->formats)
        qsort(session->formats, (size_t)session->format_count, sizeof *session->formats,
              compare_shares);
    name_table_free(&known);
}

static void take_stock(Session *session) {
    const Checkpoint *checkpoint = session->checkpoint;
    session->ranges = ranges_create(checkpoint);
    session->outline = outline_of_weights(&session->selection);
    session->ledger.checkpoint = checkpoint;
    session->blames = ARENA_NEW(&session->arena, Blame, checkpoint->weight_count);
    session->everything = ARENA_NEW(&session->arena, const Weight *, checkpoint->weight_count);
    for (int64_t i = 0; i < checkpoint->weight_count; i++)
        session->everything[i] = &checkpoint->weights[i];
    sum_formats(session);
    session_clear_findings(session);
    for (int64_t i = 0; i < checkpoint->findings.count; i++)
        session_add_finding(session, &checkpoint->findings.items[i]);
}

static bool select_weights(Session *session, Error *error) {
    const Source *source = &session->source;
    session->selection =
        checkpoint_select(session->checkpoint, source->globs, source->glob_count, source->expert);
    return session->selection.count > 0 || source->glob_count == 0 ||
           error_set(error, "no weight of %s matches %s; `quantscope ls` lists their names",
                     session->checkpoint->name, source->globs[0]);
}

Session *session_open(const Source *source, int32_t threads, Error *error) {
    Session *session = NEW(Session, 1);
    session->source = *source;
    session->checkpoint = checkpoint_open(source->paths, source->path_count, threads, error);
    if (!session->checkpoint || !select_weights(session, error) ||
        !apply_readings(session, source->readings, error) ||
        !open_reference(session, threads, error)) {
        session_close(session);
        return nullptr;
    }
    take_stock(session);
    return session;
}

void session_close(Session *session) {
    if (!session)
        return;
    if (session->ranges)
        ranges_destroy(session->ranges);
    if (session->pairing)
        pairing_destroy(session->pairing);
    if (session->reference)
        checkpoint_close(session->reference);
    if (session->checkpoint)
        checkpoint_close(session->checkpoint);
    outline_destroy(session->outline);
    ledger_free(&session->ledger);
    findings_free(&session->findings);
    arena_free(&session->arena);
    free(session->selection.weights);
    free(session->formats);
    free(session);
}

void session_clear_findings(Session *session) {
    const Checkpoint *checkpoint = session->checkpoint;
    findings_free(&session->findings);
    session->findings = (Findings){};
    session->errors = session->warnings = 0;
    session->checked = false;
    session->findings_version++;
    for (int64_t i = 0; i < checkpoint->weight_count; i++)
        session->blames[i] = (Blame){checkpoint->weights[i].problem ? MARK_WARNING : MARK_NONE, -1};
    for (int64_t i = 0; i < checkpoint->tensor_count; i++)
        if (checkpoint->tensors[i].lost && checkpoint->tensors[i].weight >= 0)
            session->blames[checkpoint->tensors[i].weight].mark = MARK_ERROR;
}

const Weight *session_blamed(const Session *session, const Finding *finding) {
    const Checkpoint *checkpoint = session->checkpoint;
    const Weight *weight =
        finding->weight ? checkpoint_weight(checkpoint, finding->weight) : nullptr;
    if (weight)
        return weight;
    const Tensor *tensor =
        finding->tensor ? checkpoint_tensor(checkpoint, finding->tensor) : nullptr;
    return tensor && tensor->weight >= 0 ? &checkpoint->weights[tensor->weight] : nullptr;
}

Mark mark_of_severity(Severity severity) {
    return severity == SEVERITY_ERROR     ? MARK_ERROR
           : severity == SEVERITY_WARNING ? MARK_WARNING
                                          : MARK_NONE;
}

void session_add_finding(Session *session, const Finding *finding) {
    findings_add(&session->findings, *finding, "%s", finding->message);
    session->errors += finding->severity == SEVERITY_ERROR;
    session->warnings += finding->severity == SEVERITY_WARNING;
    session->findings_version++;
    const Mark mark = mark_of_severity(finding->severity);
    const int64_t weight = weight_number(session->checkpoint, session_blamed(session, finding));
    if (weight >= 0 && session->blames[weight].mark < mark)
        session->blames[weight] = (Blame){mark, (int32_t)(session->findings.count - 1)};
}

const Finding *session_worst_finding(const Session *session, const Weight *weight) {
    const int64_t number = weight_number(session->checkpoint, weight);
    const int32_t finding = number < 0 ? -1 : session->blames[number].finding;
    return finding < 0 ? nullptr : &session->findings.items[finding];
}

Mark session_mark(const Session *session, const Weight *weight) {
    const int64_t number = weight_number(session->checkpoint, weight);
    return number < 0 ? MARK_NONE : session->blames[number].mark;
}

Selection session_select(Session *session, const Weight *const *weights, int64_t count) {
    const size_t size = (size_t)count * sizeof *weights;
    if (count == 1 && weight_number(session->checkpoint, weights[0]) >= 0)
        return session_select_one(session, weights[0]);
    if (count == session->selection.count &&
        (count == 0 || memcmp(session->selection.weights, weights, size) == 0))
        return session->selection;
    for (const KeptSelection *kept = session->kept; kept; kept = kept->next)
        if (kept->selection.count == count && memcmp(kept->selection.weights, weights, size) == 0)
            return kept->selection;
    const Weight **copy = memcpy(ARENA_NEW(&session->arena, const Weight *, count), weights, size);
    KeptSelection *kept = ARENA_NEW(&session->arena, KeptSelection, 1);
    *kept = (KeptSelection){{copy, count, session->source.expert}, session->kept};
    session->kept = kept;
    return kept->selection;
}

Selection session_select_one(Session *session, const Weight *weight) {
    const int64_t number = weight_number(session->checkpoint, weight);
    if (number < 0)
        return session_select(session, &weight, 1);
    return (Selection){&session->everything[number], 1, session->source.expert};
}

const Weight *session_nibbles(Session *session, const Tensor *tensor) {
    const int64_t last = tensor->shape.rank ? tensor->shape.dims[tensor->shape.rank - 1] : 1;
    const int64_t lines = last > 0 ? shape_count(&tensor->shape) / last : 0;
    const int64_t rows = lines > 0 && tensor->bytes % lines == 0 ? lines : 1;
    const int64_t cols = tensor->lost ? 0 : 2 * (tensor->bytes / rows);
    Scheme *scheme = ARENA_NEW(&session->arena, Scheme, 1);
    *scheme = scheme_plain(ELEMENT_UINT, 4, rows, cols);
    Weight *weight = ARENA_NEW(&session->arena, Weight, 1);
    *weight =
        (Weight){.name = tensor->name,
                 .format = "nibbles",
                 .layout = "plain",
                 .problem = tensor->lost ? "its bytes are cut off or cannot be trusted" : nullptr,
                 .shape = {2, {rows, cols}},
                 .matrices = 1,
                 .rows = rows,
                 .cols = cols,
                 .scheme = scheme,
                 .parts[PLANE_CODES] = tensor,
                 .tensors = &weight->parts[PLANE_CODES],
                 .tensor_count = 1};
    return weight;
}

const Pair *session_pair(const Session *session, const Weight *weight) {
    if (!session->pairing || weight_number(session->checkpoint, weight) < 0)
        return nullptr;
    return pairing_find(session->pairing, weight);
}

const char *session_obstacle(const Session *session, const Weight *weight, Gauge gauge) {
    if (weight->problem)
        return weight->problem;
    if (!weight->scheme)
        return "its layout is not known";
    if (gauge == GAUGE_NONE)
        return nullptr;
    if (weight_number(session->checkpoint, weight) < 0)
        return "a stored tensor is measured only as part of its weight";
    if (gauge == GAUGE_REFERENCE && !session_pair(session, weight))
        return "it has no partner in the reference";
    return nullptr;
}

Subject session_subject(const Session *session, const Weight *weight, Gauge gauge) {
    return (Subject){.weight = weight,
                     .pair = gauge == GAUGE_REFERENCE ? session_pair(session, weight) : nullptr,
                     .target = gauge_target(gauge),
                     .ties = gauge_ties(gauge),
                     .ranges = session->ranges};
}

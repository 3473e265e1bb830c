#include "model/session/atlas.h"

#include "model/role.h"
#include "model/session/survey.h"
#include "model/support/span.h"

constexpr int32_t CELL_LIMIT = 1 << 19;

typedef struct {
    Session *session;
    Gauge gauge;
    int64_t by_expert;
} Request;

// Where a weight goes. By expert, a stack runs down from its row.
typedef struct AtlasEntry {
    const Weight *weight;
    int64_t layer, row, col;
    bool is_unpaired;
} AtlasEntry;

typedef struct {
    const char *pattern, *label;
} RoleName;

typedef struct {
    RoleName *items;
    int64_t count, capacity;
    NameTable by_pattern;
} RoleNames;

static int64_t row_of_role(RoleNames *names, const Role *role, Arena *arena) {
    const int64_t known = name_table_find(&names->by_pattern, role->pattern);
    if (known >= 0)
        return known;
    RESERVE(names->items, names->count, names->capacity);
    names->items[names->count] = (RoleName){arena_printf(arena, "%s", role->pattern),
                                            arena_printf(arena, "%s", role->label)};
    name_table_add(&names->by_pattern, names->items[names->count].pattern, names->count);
    return names->count++;
}

// "decoder" of "model.decoder.layers.#.fc1.weight"; empty for a role that is in no layer.
static Span tower_of(const char *pattern) {
    static const char wrapper[] = "model.";
    const bool is_wrapped = strncmp(pattern, wrapper, strlen(wrapper)) == 0;
    const Span before = span_until(pattern + (is_wrapped ? strlen(wrapper) : 0), '#');
    return *span_end(before) ? span_parent(span_parent(before, '.'), '.') : (Span){pattern, 0};
}

// If some roles have one name, as in an encoder and a decoder, each goes by its tower too.
static void label_roles(Atlas *atlas, const RoleNames *names) {
    NameTable by_label = {};
    for (int64_t row = 0; row < names->count; row++)
        name_table_add(&by_label, names->items[row].label, row);
    for (int64_t row = 0; row < names->count; row++) {
        const RoleName *name = &names->items[row];
        const Span tower = tower_of(name->pattern);
        atlas->labels[row] =
            by_label.count < names->count && tower.length
                ? arena_printf(&atlas->arena, "%.*s %s", (int)tower.length, tower.text, name->label)
                : name->label;
    }
    name_table_free(&by_label);
}

static void find_rows(Atlas *atlas, const Selection *selection, bool by_expert, RoleNames *names) {
    atlas->entries = ARENA_NEW(&atlas->arena, AtlasEntry, selection->count);
    for (int64_t i = 0; i < selection->count; i++) {
        const Weight *weight = selection->weights[i];
        const Role role = role_of(weight->name);
        const bool is_stack = weight_is_stack(weight);
        if (weight->matrices == 0 || (by_expert && role.expert < 0 && !is_stack))
            continue;
        const int64_t row = !by_expert ? row_of_role(names, &role, &atlas->arena)
                            : is_stack ? 0
                                       : role.expert;
        atlas->entries[atlas->entry_count++] =
            (AtlasEntry){.weight = weight, .layer = role.layer, .row = row};
        atlas->rows = max_i64(atlas->rows, by_expert && is_stack ? weight->matrices : row + 1);
    }
}

static int compare_layers(const void *left, const void *right) {
    const int64_t a = *(const int64_t *)left;
    const int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static void find_columns(Atlas *atlas) {
    int64_t *layers = atlas->layers = ARENA_NEW(&atlas->arena, int64_t, atlas->entry_count);
    for (int64_t i = 0; i < atlas->entry_count; i++)
        layers[i] = atlas->entries[i].layer;
    qsort(layers, (size_t)atlas->entry_count, sizeof *layers, compare_layers);
    for (int64_t i = 0; i < atlas->entry_count; i++)
        if (atlas->cols == 0 || layers[i] != layers[atlas->cols - 1])
            layers[atlas->cols++] = layers[i];
    for (int64_t i = 0; i < atlas->entry_count; i++) {
        const int64_t *found = bsearch(&atlas->entries[i].layer, layers, (size_t)atlas->cols,
                                       sizeof *layers, compare_layers);
        atlas->entries[i].col = found - layers;
    }
}

static bool run(Job *job) {
    const Request *request = job->request;
    const Session *session = request->session;
    Atlas *atlas = job->result;
    RoleNames names = {};
    const Selection tried = survey_worth_trying(session, session->selection);
    find_rows(atlas, gauge_target(request->gauge) ? &tried : &session->selection,
              request->by_expert, &names);
    find_columns(atlas);
    for (int64_t i = 0; i < atlas->entry_count && request->gauge == GAUGE_REFERENCE; i++)
        atlas->entries[i].is_unpaired = !session_pair(session, atlas->entries[i].weight);
    const bool fits = atlas->rows <= CELL_LIMIT / max_i64(1, atlas->cols);
    if (fits) {
        atlas->cells = ARENA_NEW(&atlas->arena, AtlasCell, atlas->rows * atlas->cols);
        atlas->labels = ARENA_NEW(&atlas->arena, const char *, atlas->rows);
        label_roles(atlas, &names);
        for (int64_t row = 0; request->by_expert && row < atlas->rows; row++)
            atlas->labels[row] = arena_printf(&atlas->arena, "expert %lld", (long long)row);
        atlas->ledger_version = -1;
        job->held_bytes = atlas->rows * atlas->cols * (int64_t)sizeof(AtlasCell) +
                          atlas->entry_count * (int64_t)sizeof(AtlasEntry);
    }
    free(tried.weights);
    free(names.items);
    name_table_free(&names.by_pattern);
    return fits ||
           error_set(&job->error, "The map would have more than %d cells; narrow it with --match.",
                     CELL_LIMIT);
}

static void release(Job *job) {
    arena_free(&((Atlas *)job->result)->arena);
}

Job *atlas_want(Jobs *jobs, Session *session, Gauge gauge, bool by_expert) {
    static const JobKind kind = {.title = "laying out",
                                 .lane = LANE_SCREEN,
                                 .request_size = sizeof(Request),
                                 .result_size = sizeof(Atlas),
                                 .run = run,
                                 .release = release};
    return jobs_want(jobs, &kind, &(Request){session, gauge, by_expert});
}

static int64_t cell_of(const Job *job, const AtlasEntry *entry, int64_t matrix) {
    const bool by_expert = ((const Request *)job->request)->by_expert;
    return (entry->row + (by_expert ? matrix : 0)) * ((const Atlas *)job->result)->cols +
           entry->col;
}

static void add_matrix(Job *job, const AtlasEntry *entry, int64_t matrix) {
    const Request *request = job->request;
    AtlasCell *cell = &((Atlas *)job->result)->cells[cell_of(job, entry, matrix)];
    const float error =
        ledger_matrix_error(&request->session->ledger, request->gauge, entry->weight, matrix);
    const CellState state = !isnan(error)        ? CELL_MEASURED
                            : entry->is_unpaired ? CELL_UNPAIRED
                                                 : CELL_WAITING;
    if (state > cell->state || error > cell->error)
        *cell = (AtlasCell){entry->weight, matrix, error, cell->members, state};
    cell->members += cell->members < INT32_MAX;
}

// Of a stack that is empty, or too long for the ledger, only one matrix is known.
static void add_entry(Job *job, const AtlasEntry *entry) {
    const Request *request = job->request;
    const Weight *weight = entry->weight;
    const int64_t worst =
        ledger_score(&request->session->ledger, request->gauge, weight)->worst_matrix;
    MatrixRange range = weight_matrices(weight, request->session->source.expert);
    if (weight->matrices > LEDGER_MATRIX_LIMIT || weight_values(weight) == 0)
        range = (MatrixRange){worst, worst + 1};
    for (int64_t matrix = range.first; matrix < range.end; matrix++)
        add_matrix(job, entry, matrix);
}

static void rank(Atlas *atlas, int64_t cell) {
    int32_t at = atlas->rank_count;
    atlas->rank_count += atlas->rank_count < ATLAS_RANKS;
    for (; at > 0 && atlas->cells[atlas->ranks[at - 1]].error < atlas->cells[cell].error; at--)
        if (at < ATLAS_RANKS)
            atlas->ranks[at] = atlas->ranks[at - 1];
    if (at < ATLAS_RANKS)
        atlas->ranks[at] = cell;
}

const Atlas *atlas_of(Job *job) {
    Atlas *atlas = job->result;
    const int64_t version = ((const Request *)job->request)->session->ledger.version;
    if (atlas->ledger_version == version)
        return atlas;
    atlas->ledger_version = version;
    atlas->rank_count = 0;
    const int64_t count = atlas->rows * atlas->cols;
    for (int64_t cell = 0; cell < count; cell++)
        atlas->cells[cell] = (AtlasCell){.error = NAN};
    for (int64_t i = 0; i < atlas->entry_count; i++)
        add_entry(job, &atlas->entries[i]);
    for (int64_t cell = 0; cell < count; cell++)
        if (atlas->cells[cell].error > 0)
            rank(atlas, cell);
    return atlas;
}

int64_t atlas_find(const Job *job, const Weight *weight, int64_t matrix) {
    const Atlas *atlas = job->result;
    for (int64_t i = 0; i < atlas->entry_count; i++)
        if (atlas->entries[i].weight == weight)
            return cell_of(job, &atlas->entries[i], matrix);
    return -1;
}

// Opening, and opening again with another reference or reading. It happens in the background, and
// the old session stays on screen until the new one takes its place.
#include <pthread.h>

#include "model/demo/demo.h"
#include "model/discover.h"
#include "model/role.h"
#include "tui/core/core.h"
#include "tui/views/views.h"

static const double CHANGE_CHECK_SECONDS = 1;

typedef struct {
    Browser *browser;
    Source source;
    const char *demo_form; // replaces the source's paths
    bool is_first;         // as the command line asked
    const char *news;      // what to say afterwards; nullptr for another checkpoint
} Request;

typedef struct {
    Session *session;
    bool is_several; // its path is a folder that holds several checkpoints
} Opened;

// A session that forgotten jobs may still be using.
typedef struct Retired {
    Session *session;
    struct Retired *next;
} Retired;

static const char *kept(Browser *browser, const char *text) {
    return arena_text(&browser->arena, text, strlen(text));
}

// The demo's files last as long as the program. A cancelled opening may still be writing them.
static bool point_at_demo(Source *source, const char *form, int32_t threads, Error *error) {
    static const char *const forms[] = {DEMO_BF16, DEMO_MXFP4, DEMO_NVFP4, DEMO_DAMAGED};
    static const char *paths[COUNT_OF(forms)];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const char *folder = paths[0] ? nullptr : demo_temporary(threads, error);
    for (int32_t i = 0; i < COUNT_OF(forms); i++) {
        if (folder)
            paths[i] = memory_printf("%s/%s", folder, forms[i]);
        if (strcmp(forms[i], form) == 0)
            source->paths = &paths[i];
    }
    source->path_count = 1;
    if (!source->reference && source->paths != paths)
        source->reference = paths[0];
    const bool exists = paths[0] != nullptr;
    pthread_mutex_unlock(&lock);
    return exists;
}

static bool holds_several(const Source *source) {
    Candidates inside = {};
    if (source->path_count == 1)
        discover_choices(source->paths[0], &inside);
    const bool several = inside.count > 0;
    candidates_free(&inside);
    return several;
}

static bool run(Job *job) {
    const Request *request = job->request;
    Opened *opened = job->result;
    Source source = request->source;
    const int32_t threads = job->runner.threads;
    if (!request->demo_form || point_at_demo(&source, request->demo_form, threads, &job->error))
        opened->session = session_open(&source, threads, &job->error);
    opened->is_several = !opened->session && !request->news && holds_several(&request->source);
    return opened->session != nullptr;
}

static void release(Job *job) {
    session_close(((Opened *)job->result)->session);
}

static Place first_place(const Session *session) {
    const Selection *selection = &session->selection;
    for (int64_t i = 0; i < selection->count; i++)
        if (weight_is_linear(selection->weights[i]))
            return place_of_weight(session, selection->weights[i]);
    return place_of_weight(session, selection->count ? selection->weights[0] : nullptr);
}

static Place same_place(const Place *old, Session *session) {
    Error error;
    const Weight *weight =
        old->weight ? checkpoint_resolve(session->checkpoint, old->weight->name, &error) : nullptr;
    Place place = weight ? place_at(weight, old->matrix, old->row, old->col) : first_place(session);
    place.shard = old->shard ? shard_named(session->checkpoint, old->shard->name) : nullptr;
    place.offset = old->offset;
    return place;
}

static Scope same_scope(const Scope *old, Session *session) {
    const Weight **weights = NEW(const Weight *, old->selection.count);
    int64_t count = 0;
    for (int64_t i = 0; i < old->selection.count; i++) {
        weights[count] = checkpoint_weight(session->checkpoint, old->selection.weights[i]->name);
        count += weights[count] != nullptr;
    }
    const Scope scope = {old->name, session_select(session, weights, count)};
    free(weights);
    return scope;
}

static void adopt(Browser *browser, Session *session, bool is_same) {
    Session *old = browser->session;
    jobs_forget_all(browser->jobs);
    browser_reset_views(browser);
    browser->place = is_same ? same_place(&browser->place, session) : first_place(session);
    browser->scope = is_same ? same_scope(&browser->scope, session) : (Scope){};
    if (!old || !is_same || session->source.reference != old->source.reference)
        browser->gauge = session->reference ? GAUGE_REFERENCE : GAUGE_NONE;
    if (old) {
        Retired *retired = ARENA_NEW(&browser->arena, Retired, 1);
        *retired = (Retired){old, browser->retired};
        browser->retired = retired;
    }
    browser->session = session;
    browser->is_stale = false;
    if (!is_same) {
        browser->view = &tree_view;
        browser->trail_length = 0;
        browser->question = nullptr;
    }
    browser_enter_view(browser);
}

static void finish(Job *job) {
    const Request *request = job->request;
    Opened *opened = job->result;
    Browser *browser = request->browser;
    browser->opening = nullptr;
    if (opened->is_several) {
        picker_show(browser, request->source.paths[0]);
    } else if (job->state != JOB_DONE) {
        browser_say(browser, STYLE_ERROR, "%s", job->error.message);
        if (request->is_first)
            browser->failure = job->error;
    } else if (!job->runner.progress->cancelled) {
        const bool takes_options = !browser->session;
        adopt(browser, opened->session, request->news != nullptr);
        opened->session = nullptr;
        const char *note = browser->session->note.message;
        if (*note || request->news)
            browser_say(browser, *note ? STYLE_WARNING : STYLE_PLAIN, "%s",
                        *note ? note : request->news);
        const BrowserOptions *options = browser->options;
        if (takes_options && (options->weight || options->at))
            browser_go_to(browser, options->weight, options->at, &browser->failure);
        if (takes_options && options->weight)
            browser_show(browser, &block_view);
    }
    browser->is_quitting |= browser->failure.message[0] != '\0';
}

void browser_stop_opening(Browser *browser) {
    if (browser->opening)
        job_forget(browser->opening);
    browser->opening = nullptr;
}

static void start(Browser *browser, Request request) {
    static const JobKind kind = {.title = "opening",
                                 .lane = LANE_CHORE,
                                 .request_size = sizeof(Request),
                                 .result_size = sizeof(Opened),
                                 .run = run,
                                 .finish = finish,
                                 .release = release};
    if (jobs_status(browser->jobs).writing) {
        browser_say(browser, STYLE_WARNING, STILL_WRITING);
        return;
    }
    browser_stop_opening(browser);
    request.browser = browser;
    Job *job = jobs_start(browser->jobs, &kind, &request);
    browser->opening = job_is_active(job) ? job : nullptr;
}

static Source source_of_options(Browser *browser) {
    const BrowserOptions *options = browser->options;
    AppliedReading *reading = ARENA_NEW(&browser->arena, AppliedReading, 1);
    reading->reading = options->reading;
    return (Source){.paths = options->paths,
                    .path_count = options->path_count,
                    .reference = options->reference,
                    .readings = options->reading ? reading : nullptr,
                    .globs = options->globs,
                    .glob_count = options->glob_count,
                    .expert = options->expert};
}

void browser_open_options(Browser *browser) {
    const BrowserOptions *options = browser->options;
    if (!options->demo && options->path_count == 0)
        picker_show(browser, nullptr);
    else
        start(browser, (Request){.source = source_of_options(browser),
                                 .demo_form = options->demo ? DEMO_NVFP4 : nullptr,
                                 .is_first = true});
}

// The command line's options go with the first checkpoint only.
static Source fresh_source(Browser *browser) {
    return browser->session ? (Source){.expert = -1} : source_of_options(browser);
}

void browser_open(Browser *browser, const char *path, const char *reference) {
    const char **paths = ARENA_NEW(&browser->arena, const char *, 1);
    paths[0] = kept(browser, path);
    Source source = fresh_source(browser);
    source.paths = paths;
    source.path_count = 1;
    source.reference = reference ? kept(browser, reference) : source.reference;
    start(browser, (Request){.source = source});
}

void browser_open_demo(Browser *browser, const char *form) {
    start(browser, (Request){.source = fresh_source(browser), .demo_form = kept(browser, form)});
}

// A change builds on the one before it, even if that has not finished opening.
static Source latest_source(const Browser *browser) {
    const Request *request = browser->opening ? browser->opening->request : nullptr;
    return request && request->news ? request->source : browser->session->source;
}

void browser_reload(Browser *browser) {
    start(browser, (Request){.source = latest_source(browser), .news = "read again from disk"});
}

static void accept_reference(Browser *browser, const char *text) {
    char *path = path_expanded(text);
    Source source = latest_source(browser);
    source.reference = *path ? kept(browser, path) : nullptr;
    free(path);
    start(browser, (Request){.source = source,
                             .news = source.reference ? "comparing with the reference"
                                                      : "there is now no reference"});
}

void browser_ask_reference(Browser *browser) {
    static const Question question = {.label = "reference",
                                      .hint = "a path or org/model; Tab completes",
                                      .suggest = suggest_paths,
                                      .accept = accept_reference};
    browser_ask(browser, &question, "");
}

void browser_read_as(Browser *browser, const char *reading, const char *const *weights,
                     int64_t weight_count) {
    const char **names = ARENA_NEW(&browser->arena, const char *, weight_count);
    for (int64_t i = 0; i < weight_count; i++)
        names[i] = kept(browser, weights[i]);
    Source source = latest_source(browser);
    AppliedReading *applied = ARENA_NEW(&browser->arena, AppliedReading, 1);
    *applied = (AppliedReading){kept(browser, reading), names, weight_count, source.readings};
    source.readings = applied;
    start(browser, (Request){.source = source,
                             .news = arena_printf(&browser->arena, "read as %s", reading)});
}

void browser_forget_readings(Browser *browser) {
    Source source = latest_source(browser);
    source.readings = nullptr;
    start(browser, (Request){.source = source, .news = "read as the files declare"});
}

// A damaged shard may well be still downloading, so its changes wait for the user's `r`.
void browser_notice_changes(Browser *browser) {
    const Session *session = browser->session;
    if (!session || browser->opening ||
        seconds_now() < browser->shards_checked + CHANGE_CHECK_SECONDS)
        return;
    browser->shards_checked = seconds_now();
    bool should_reload = false;
    const Checkpoint *const both[] = {session->checkpoint, session->reference};
    for (int32_t side = 0; side < 2 && both[side] && !browser->is_stale; side++) {
        for (int64_t i = 0; i < both[side]->shard_count; i++) {
            const bool changed = shard_changed(&both[side]->shards[i]);
            browser->is_stale |= changed;
            should_reload |= changed && !both[side]->shards[i].problem;
        }
    }
    if (should_reload)
        start(browser, (Request){.source = session->source,
                                 .news = "a file changed on disk, so it was read again"});
}

static bool close_session(Job *job) {
    session_close(((const Opened *)job->request)->session);
    return true;
}

void browser_close_retired(Browser *browser) {
    static const JobKind kind = {
        .lane = LANE_CHORE, .request_size = sizeof(Opened), .run = close_session};
    for (; browser->retired && !jobs_status(browser->jobs).winding_down;
         browser->retired = browser->retired->next)
        jobs_start(browser->jobs, &kind, &(Opened){.session = browser->retired->session});
}

void browser_close_sessions(Browser *browser) {
    for (const Retired *retired = browser->retired; retired; retired = retired->next)
        session_close(retired->session);
    session_close(browser->session);
}

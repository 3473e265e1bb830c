// The matmul probe: what a quantised kernel should give for this matrix, and how far yours is off.
#include "model/session/probe.h"

#include "tui/views/common.h"
#include "tui/views/views.h"
#include "tui/widgets/form.h"

enum { FIELD_INPUT, FIELD_WEIGHTS, FIELD_ACTIVATIONS, FIELD_SCALE, FIELD_AGAINST, FIELD_COUNT };
constexpr int32_t NAME_COLS = 24;
constexpr int32_t INDEX_COLS = 9;
constexpr int32_t VALUE_COLS = 17;

static const Suggestion inputs[] = {{"gaussian", "one row of seeded noise"},
                                    {"ones", "each output is the sum of a row of W"},
                                    {"one-hot:0", "the outputs are one column of W"}};

static const Suggestion input_scales[] = {
    [INPUT_SCALE_USUAL] = {"usual", "stored if it has one, else dynamic"},
    [INPUT_SCALE_STORED] = {"stored", "the checkpoint's own"},
    [INPUT_SCALE_DYNAMIC] = {"dynamic", "from the largest value of x"}};

typedef struct {
    List form;
    Probe probe;
} ProbeView;

static ProbeView *state_of(Browser *browser) {
    return browser_state(browser, &probe_view);
}

static void set_text(char field[PROBE_TEXT], const char *text) {
    char *path = path_expanded(text);
    memset(field, 0, PROBE_TEXT);
    memcpy(field, path, strnlen(path, PROBE_TEXT - 1));
    free(path);
}

// -1 for a file.
static int32_t input_index(const Probe *probe) {
    for (int32_t i = 0; i < COUNT_OF(inputs); i++)
        if (strcmp(probe->input, inputs[i].text) == 0)
            return i;
    return strncmp(probe->input, "one-hot:", strlen("one-hot:")) == 0 ? COUNT_OF(inputs) - 1 : -1;
}

static bool has_input_scale(const Probe *probe) {
    return probe->activations && target_needs_range(probe->activations);
}

static Field target_field(const char *label, const Target *target, const char *untouched) {
    return (Field){label, target ? target->name : untouched, target ? target->summary : "", true};
}

static void draw_form(ProbeView *view, Area *area) {
    const Probe *probe = &view->probe;
    const int32_t input = input_index(probe);
    const Suggestion scale = has_input_scale(probe)
                                 ? input_scales[probe->input_scale]
                                 : (Suggestion){"–", "these activations have no global scale"};
    const Field fields[FIELD_COUNT] = {
        {"input x", probe->input, input < 0 ? "" : inputs[input].note, true},
        target_field("weights W", probe->weights, "as stored"),
        target_field("activations", probe->activations, "as given"),
        {"input scale", scale.text, scale.note, has_input_scale(probe)},
        {"against", probe->against[0] ? probe->against : "nothing",
         probe->against[0] ? "" : "your kernel's output, as a .npy file", false}};
    form_draw(&view->form, area, fields, FIELD_COUNT);
}

static void pen_output(Pen *pen, bool is_shown, Style style, float value) {
    if (is_shown)
        pen_right(pen, VALUE_COLS, isfinite(value) ? style : STYLE_ERROR, "%.9g", value);
}

static void draw_head(Area area, const Probe *probe, const ProbeResult *result) {
    const MatmulResult *product = &result->product;
    const bool is_quantised = probe->weights || probe->activations;
    Pen pen = pen_next(&area);
    pen_left(&pen, INDEX_COLS, STYLE_HEADING, " OUTPUT");
    pen_right(&pen, VALUE_COLS, STYLE_HEADING, "PRODUCT");
    pen_right(&pen, is_quantised * VALUE_COLS, STYLE_HEADING, "UNQUANTISED");
    pen_right(&pen, probe->against[0] ? VALUE_COLS : 0, STYLE_HEADING, "AGAINST");
    for (int32_t i = 0; i < product->head_count; i++) {
        const Index index = shape_index(&product->output.shape, i);
        pen = pen_next(&area);
        pen_left(&pen, INDEX_COLS, STYLE_MUTED, " %s", text_index(&index).text);
        pen_output(&pen, true, STYLE_STRONG, product->head[i]);
        pen_output(&pen, is_quantised, STYLE_PLAIN, product->unquantised_head[i]);
        pen_output(&pen, probe->against[0], STYLE_COUNTERPART, result->against_head[i]);
    }
}

static void draw_error(Area *area, bool is_telling, const char *name, const ErrorTally *tally) {
    if (!is_telling)
        return;
    const ErrorFigures figures = error_figures(tally);
    Pen pen = pen_next(area);
    pen_left(&pen, NAME_COLS, STYLE_PLAIN, " %s", name);
    if (tally->sums.non_finite)
        pen_fact(&pen, "", STYLE_ERROR, "✗ %s non-finite", text_count(tally->sums.non_finite).text);
    if (tally->sums.mismatches == 0) {
        pen_fact(&pen, "", STYLE_GOOD, "✓ identical");
        return;
    }
    pen_error(&pen, &figures);
    pen_fact(&pen, "largest", STYLE_PLAIN, "%s", text_number(figures.max_abs, 3).text);
}

// A comparison of the product with itself would say nothing, so it has no line.
static void draw_result(Area area, const Probe *probe, const ProbeResult *result) {
    const MatmulResult *product = &result->product;
    const bool is_tall = area.rows > MATMUL_HEAD + 8;
    draw_heading(&area, "y = x W^T, %s",
                 product->packed ? "block by block from FP4 codes and scales"
                                 : "of the decoded operands");
    Pen pen = pen_next(&area);
    pen_text(&pen, STYLE_MUTED, " x ");
    pen_text(&pen, STYLE_PLAIN, "%s", text_shape(&result->input_shape).text);
    pen_fact(&pen, "y", STYLE_PLAIN, "%s", text_shape(&product->output.shape).text);
    if (product->scale_source != INPUT_SCALE_USUAL)
        pen_fact(&pen, "input scale", STYLE_SCALE, "%.9g, %s", product->input_scale,
                 input_scales[product->scale_source].text);
    area_take_top(&area, is_tall);
    draw_error(&area, probe->against[0], "against vs product", &product->against);
    draw_error(&area, product->packed, "product vs dequantised", &product->vs_dequantised);
    draw_error(&area, probe->weights || probe->activations, "product vs unquantised",
               &product->vs_unquantised);
    area_take_top(&area, is_tall);
    draw_head(area, probe, result);
}

static void draw(Browser *browser, Area area) {
    ProbeView *view = state_of(browser);
    if (!browser_can_show(browser, area, GAUGE_NONE))
        return;
    Pen title = pen_next(&area);
    pen_text(&title, STYLE_HEADING, "Matmul  ");
    pen_place(&title, &browser->place);
    area_take_top(&area, area.rows > 20);
    draw_form(view, &area);
    area_take_top(&area, area.rows > 14);
    Probe probe = view->probe;
    probe.weight = browser->place.weight;
    probe.matrix = browser->place.matrix;
    probe.ties = browser->ties;
    probe.input_scale = has_input_scale(&probe) ? probe.input_scale : INPUT_SCALE_USUAL;
    const Job *job = probe_want(browser->jobs, browser->session, &probe);
    if (job_can_show(job, area))
        draw_result(area, &probe, job->result);
}

// Leaving a side as it is comes between the last target and the first.
static const Target *turn_target(const Target *target, int32_t step) {
    int32_t index = 0;
    while (index < target_count() && target_at(index) != target)
        index++;
    index = form_turn(index, step, target_count() + 1);
    return index < target_count() ? target_at(index) : nullptr;
}

static void turn(ProbeView *view, int32_t step) {
    Probe *probe = &view->probe;
    if (view->form.cursor == FIELD_INPUT)
        set_text(probe->input, inputs[form_turn(input_index(probe), step, COUNT_OF(inputs))].text);
    else if (view->form.cursor == FIELD_WEIGHTS)
        probe->weights = turn_target(probe->weights, step);
    else if (view->form.cursor == FIELD_ACTIVATIONS)
        probe->activations = turn_target(probe->activations, step);
    else if (view->form.cursor == FIELD_SCALE && has_input_scale(probe))
        probe->input_scale =
            (InputScale)form_turn((int32_t)probe->input_scale, step, COUNT_OF(input_scales));
}

static void move(Browser *browser, Move movement) {
    if (movement == MOVE_LEFT || movement == MOVE_RIGHT)
        turn(state_of(browser), movement == MOVE_LEFT ? -1 : 1);
    else
        list_move(&state_of(browser)->form, movement, FIELD_COUNT);
}

static void click(Browser *browser, int32_t y, int32_t x) {
    list_click(&state_of(browser)->form, y, x, FIELD_COUNT);
}

static void suggest_inputs(Browser *browser, Prompt *prompt) {
    suggest_paths(browser, prompt);
    for (int32_t i = 0; i < COUNT_OF(inputs); i++)
        prompt_offer(prompt, inputs[i].text, inputs[i].note);
}

static void accept_text(Browser *browser, const char *text) {
    ProbeView *view = state_of(browser);
    if (view->form.cursor == FIELD_AGAINST)
        set_text(view->probe.against, text);
    else if (*text)
        set_text(view->probe.input, text);
    probe_forget_all(browser->jobs);
}

static void change(Browser *browser) {
    static const Question input = {.label = "input",
                                   .hint = "ones, one-hot:K, gaussian or FILE.npy",
                                   .suggest = suggest_inputs,
                                   .accept = accept_text};
    static const Question against = {.label = "against",
                                     .hint = "FILE.npy; Tab completes",
                                     .suggest = suggest_paths,
                                     .accept = accept_text};
    ProbeView *view = state_of(browser);
    if (view->form.cursor == FIELD_INPUT)
        browser_ask(browser, &input, "");
    else if (view->form.cursor == FIELD_AGAINST)
        browser_ask(browser, &against, view->probe.against);
    else
        turn(view, 1);
}

static void run_again(Browser *browser) {
    probe_forget_all(browser->jobs);
}

// A kernel takes a quantised weight as it is stored; any other gets the target under the cursor.
static void enter(Browser *browser) {
    Probe *probe = &state_of(browser)->probe;
    const Weight *weight = browser->place.weight;
    if (!probe->input[0])
        set_text(probe->input, inputs[0].text);
    if (!browser_pressed(browser, "m") || !weight || !weight->scheme)
        return;
    probe->weights =
        scheme_is_plain(weight->scheme) ? gauge_target(transcode_gauge(browser)) : nullptr;
    probe->activations = probe->weights ? probe->weights : target_named(weight->format);
    probe_forget_all(browser->jobs);
}

static const Action actions[] = {
    {"Enter", "change", "type a file or an input, or take the next choice", change, nullptr,
     nullptr},
    {"m", "again", "read the .npy files again, and multiply", run_again, nullptr, nullptr},
};

const BrowserView probe_view = {.title = "Matmul",
                                .state_size = sizeof(ProbeView),
                                .enter = enter,
                                .draw = draw,
                                .move = move,
                                .click = click,
                                .actions = actions,
                                .action_count = COUNT_OF(actions)};

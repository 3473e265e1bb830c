// The `A` prompt, which reads a weight's bytes another way.
#include "model/reading.h"
#include "tui/core/core.h"
#include "tui/views/views.h"

static const char AS_DECLARED[] = "as declared";

static void suggest(Browser *browser, Prompt *prompt) {
    static const Suggestion readings[] = {
        {"nibbles=high-first", "the first value is in the high nibble"},
        {"nibbles=low-first", "the first value is in the low nibble"},
        {"scales=swizzled", "scales lie in tiles of 128 × 4"},
        {"scales=linear", "scales lie row after row"},
        {"global=divide", "the global scale divides"},
        {"global=multiply", "the global scale multiplies"},
        {"transposed", "rows are columns"},
        {"gate-up=halves", "gate, then up"},
        {"gate-up=swapped", "up, then gate"},
        {"gate-up=interleaved", "gate and up take turns"},
        {"rope=halves", "the row order of Q and K in Hugging Face"},
        {"rope=interleaved", "the row order of Q and K in GGUF"},
        {"codebook=3inst", "a trellis codebook"},
        {"codebook=mcg", "a trellis codebook"},
        {"codebook=mul1", "a trellis codebook"},
        {"zeros=v1", "GPTQ zero points are stored less one"},
        {"zeros=v2", "GPTQ zero points are stored as they are"},
    };
    const Session *session = browser->session;
    const Weight *weight = place_owner(&browser->place, session);
    if (session->source.readings)
        prompt_offer(prompt, AS_DECLARED, "undo every reading");
    for (int32_t i = 0; i < COUNT_OF(readings) && weight; i++) {
        Reread reread;
        Error error;
        if (weight_reread(session->checkpoint, weight, readings[i].text, &reread, &error))
            prompt_offer(prompt, readings[i].text, readings[i].note);
    }
}

static void accept(Browser *browser, const char *reading) {
    const Weight *weight = place_owner(&browser->place, browser->session);
    if (strcmp(reading, AS_DECLARED) == 0) {
        browser_forget_readings(browser);
        return;
    }
    if (!*reading || !weight)
        return;
    Selection chosen = session_select_one(browser->session, weight);
    if (browser->view == &tree_view) {
        tree_view.leave(browser);
        chosen = browser->scope.selection;
    }
    const char **names = NEW(const char *, chosen.count);
    for (int64_t i = 0; i < chosen.count; i++)
        names[i] = chosen.weights[i]->name;
    if (chosen.count > 0)
        browser_read_as(browser, reading, names, chosen.count);
    free(names);
}

void browser_ask_reading(Browser *browser) {
    static const Question question = {
        .label = "read as", .suggest = suggest, .picks = true, .accept = accept};
    browser_ask(browser, &question, "");
}

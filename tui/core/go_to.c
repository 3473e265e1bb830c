// The `:` prompt, which takes a name, an index, both, or an offset in a file.
#include <ctype.h>
#include <errno.h>

#include "tui/core/core.h"
#include "tui/views/views.h"

static bool parse_number(const char **text, int64_t *number) {
    char *end = nullptr;
    errno = 0;
    const bool is_hex = strncasecmp(*text, "0x", 2) == 0;
    if (!isdigit((uint8_t)**text))
        return false;
    *number = strtoll(*text, &end, is_hex ? 16 : 10);
    *text = end;
    return errno == 0;
}

// "17,65", "[17, 65]" or "17 65".
static bool parse_index(const char *text, Index *index) {
    *index = (Index){};
    for (text += strspn(text, "[( "); *text; text += strspn(text, ", ])"))
        if (index->rank == RANK_LIMIT || !parse_number(&text, &index->dims[index->rank++]))
            return false;
    return true;
}

static bool go_to_index(Place *place, const char *text, Error *error) {
    const Weight *weight = place->weight;
    Index index;
    if (!parse_index(text, &index))
        return error_set(error, "%s is not an index, such as 17,65", text);
    if (index.rank == 2 && weight_is_stack(weight) && weight->shape.rank == 3)
        index = (Index){3, {place->matrix, index.dims[0], index.dims[1]}};
    const int64_t flat = shape_flatten(&weight->shape, &index);
    if (flat < 0)
        return error_set(error, "%s is outside %s, which is %s", text_index(&index).text,
                         weight->name, text_shape(&weight->shape).text);
    *place = place_of_index(weight, flat);
    return true;
}

bool browser_go_to(Browser *browser, const char *name, const char *at, Error *error) {
    Place place = browser->place;
    if (name) {
        const Weight *weight = checkpoint_resolve(browser->session->checkpoint, name, error);
        if (!weight)
            return false;
        place = place_of_weight(browser->session, weight);
    }
    if (at && !place.weight)
        return error_set(error, "there is no weight to find %s in", at);
    if (at && !go_to_index(&place, at, error))
        return false;
    browser->place = place;
    if (at || !browser->view->keys || browser->view == &transcode_view)
        browser_show(browser, &block_view);
    else
        browser_enter_view(browser);
    return true;
}

static const Shard *shard_matching(const Checkpoint *checkpoint, const char *text, size_t length) {
    const char *slash = memrchr(text, '/', length);
    const char *name = slash ? slash + 1 : text;
    length -= (size_t)(name - text);
    for (int64_t i = 0; i < checkpoint->shard_count; i++)
        if (memmem(checkpoint->shards[i].name, strlen(checkpoint->shards[i].name), name, length))
            return &checkpoint->shards[i];
    return nullptr;
}

// "0x1a2c", "@6700" or "FILE:6700". After a + it counts from the end of the header, as the offsets
// in a safetensors header do. Sets `shard` only if the text has that form.
static int64_t parse_offset(const Browser *browser, const char *text, const Shard **shard) {
    const Checkpoint *checkpoint = browser->session->checkpoint;
    const size_t file_length = strcspn(text, ":@ ");
    const char *number = text[file_length] ? text + file_length + 1 : text;
    const bool from_data = *number == '+';
    int64_t offset = 0;
    number += from_data;
    if (!parse_number(&number, &offset) || *number || checkpoint->shard_count == 0)
        return 0;
    int64_t unused = 0;
    const Shard *current = place_byte(&browser->place, &unused);
    if (text[file_length] && file_length > 0)
        *shard = shard_matching(checkpoint, text, file_length);
    else
        *shard = current ? current : checkpoint->shards;
    return *shard && from_data ? sum_saturating(offset, (*shard)->data_start) : offset;
}

static bool is_index(const Browser *browser, const char *text) {
    Index index;
    if (!parse_index(text, &index) || strcasestr(text, "0x"))
        return false;
    const Weight *weight = browser->place.weight;
    return index.rank > 1 || text[0] == '[' ||
           (weight && weight->shape.rank == 1 && !browser->view->shows_bytes);
}

// The name as it is, or else the first weight that contains it.
static const char *full_name(const Session *session, const char *name) {
    if (checkpoint_weight(session->checkpoint, name) ||
        checkpoint_tensor(session->checkpoint, name))
        return name;
    for (int64_t i = 0; i < session->selection.count; i++)
        if (strstr(session->selection.weights[i]->name, name))
            return session->selection.weights[i]->name;
    return name;
}

static bool go(Browser *browser, const char *text, Error *error) {
    if (is_index(browser, text))
        return browser_go_to(browser, nullptr, text, error);
    const Shard *shard = nullptr;
    const int64_t offset = parse_offset(browser, text, &shard);
    if (shard && offset >= shard->size)
        return error_set(error, "%s has only %s bytes", shard->name,
                         text_integer(max_i64(0, shard->size)).text);
    if (shard) {
        browser_show_byte(browser, shard, offset);
        return true;
    }
    const bool is_whole_name = full_name(browser->session, text) != text ||
                               checkpoint_tensor(browser->session->checkpoint, text);
    const size_t length = is_whole_name ? strlen(text) : strcspn(text, "[ ");
    char *name = memory_printf("%.*s", (int)length, text);
    const bool went = browser_go_to(browser, full_name(browser->session, name),
                                    text[length] ? text + length : nullptr, error);
    free(name);
    return went;
}

static void accept(Browser *browser, const char *text) {
    Error error;
    text += strspn(text, " ");
    if (*text && !go(browser, text, &error))
        browser_say(browser, STYLE_ERROR, "%s", error.message);
}

static void suggest(Browser *browser, Prompt *prompt) {
    const Selection *selection = &browser->session->selection;
    if (!prompt->text[strspn(prompt->text, "0123456789")])
        return;
    for (int64_t i = 0; i < selection->count; i++)
        if (!prompt_offer(prompt, selection->weights[i]->name, selection->weights[i]->format))
            break;
}

void browser_ask_where(Browser *browser) {
    static const Question question = {.label = "go to",
                                      .hint = "NAME   17,65   NAME[17,65]   0x1a2c   FILE:OFFSET",
                                      .suggest = suggest,
                                      .accept = accept};
    browser_ask(browser, &question, "");
}

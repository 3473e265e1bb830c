#include "tui/widgets/document.h"

#include <float.h>

#include "quant/basics.h"

constexpr int32_t INDENT = 2;
constexpr int32_t INLINE_ITEMS = 128;
constexpr int32_t INLINE_TEXT = 64;
constexpr int32_t LEAST_WRAP = 16;

typedef struct DocumentLine {
    const char *key; // nullptr where a value runs on
    const char *text;
    int32_t length, depth; // a section's title has depth -1
    Style style;
} Line;

static void add_line(Document *document, Line line) {
    RESERVE(document->lines, document->count, document->capacity);
    document->lines[document->count++] = line;
}

// The bytes of the first line: up to a newline, or as many as fit, and up to a space if it can be.
static int32_t line_length(const char *text, int32_t cols) {
    int32_t length = 0;
    int32_t after_space = 0;
    for (int32_t used = 0; text[length] && text[length] != '\n';) {
        uint32_t character = 0;
        char glyph[5] = {};
        const int32_t size = clamp_i32(text_decode(text + length, &character), 1, 4);
        used += text_width(memcpy(glyph, text + length, (size_t)size));
        if (used > cols && length > 0)
            return after_space > length / 2 ? after_space : length;
        length += size;
        after_space = character == ' ' ? length : after_space;
    }
    return length;
}

static void add_text(Document *document, Line line) {
    const int32_t cols = clamp_i32(document->cols - document->key_cols, LEAST_WRAP, 256);
    do {
        line.length = line_length(line.text, cols);
        add_line(document, line);
        line.text += line.length + (line.text[line.length] == '\n');
        line.key = nullptr;
    } while (*line.text);
}

// GGUF stores floats, whose further digits would be noise.
static const char *scalar_text(Arena *arena, const cJSON *value) {
    const double number = value->valuedouble;
    if (cJSON_IsString(value))
        return value->valuestring;
    if (!cJSON_IsNumber(value))
        return cJSON_IsBool(value) ? (cJSON_IsTrue(value) ? "true" : "false") : "null";
    const bool is_float =
        number != floor(number) && fabs(number) < FLT_MAX && (float)number == number;
    return arena_printf(arena, "%.*g", is_float ? 7 : 16, number);
}

// A list of numbers and the like, as one text; nullptr for anything else.
static const char *inline_list(Arena *arena, const cJSON *value) {
    if (!cJSON_IsArray(value))
        return nullptr;
    int32_t count = 0;
    for (const cJSON *item = value->child; item; item = item->next)
        if (item->child || cJSON_IsObject(item) || cJSON_IsArray(item) || ++count > INLINE_ITEMS ||
            (cJSON_IsString(item) && strlen(item->valuestring) > INLINE_TEXT))
            return nullptr;
    const char *text = "";
    for (const cJSON *item = value->child; item; item = item->next)
        text =
            arena_printf(arena, "%s%s%s", text, scalar_text(arena, item), item->next ? ", " : "");
    return arena_printf(arena, "[%s]", text);
}

static void add_members(Document *document, const cJSON *parent, int32_t depth) {
    Arena *arena = &document->arena;
    int64_t index = 0;
    for (const cJSON *value = parent->child; value; value = value->next, index++) {
        Line line = {value->string ? value->string : arena_printf(arena, "%lld", (long long)index),
                     inline_list(arena, value), 0, depth, STYLE_PLAIN};
        const bool nests = !line.text && (cJSON_IsArray(value) || cJSON_IsObject(value));
        if (nests)
            line.text = value->child ? "" : "{}";
        else if (!line.text)
            line.text = scalar_text(arena, value);
        line.style = cJSON_IsString(value) || cJSON_IsArray(value) ? STYLE_PLAIN
                     : cJSON_IsNumber(value)                       ? STYLE_POSITIVE
                                                                   : STYLE_SCALE;
        add_text(document, line);
        if (nests)
            add_members(document, value, depth + 1);
    }
}

static int32_t widest_key(const cJSON *parent) {
    int32_t widest = 0;
    for (const cJSON *value = parent ? parent->child : nullptr; value; value = value->next)
        widest = (int32_t)max_i64(max_i64(widest, value->string ? text_width(value->string) : 4),
                                  INDENT + widest_key(value));
    return widest;
}

static void lay_out(Document *document, int32_t cols, const DocumentSection *sections,
                    int32_t count) {
    const List list = document->source == sections[0].json ? document->list : (List){};
    document_free(document);
    *document = (Document){.cols = cols, .source = sections[0].json, .list = list};
    for (int32_t i = 0; i < count; i++)
        document->key_cols =
            clamp_i32(widest_key(sections[i].json) + 3, document->key_cols, cols * 11 / 20);
    for (int32_t i = 0; i < count; i++) {
        if (!sections[i].json || !sections[i].json->child)
            continue;
        if (sections[i].title)
            add_line(document, (Line){.key = sections[i].title, .depth = -1});
        add_members(document, sections[i].json, 0);
    }
}

static void draw_line(const Document *document, Pen pen, const Line *line) {
    if (line->depth < 0) {
        pen_text(&pen, STYLE_HEADING, "%s ", line->key);
        pen_repeat(&pen, STYLE_FAINT, "─", pen_room(&pen));
        return;
    }
    Pen key = pen_take(&pen, document->key_cols);
    pen_skip(&key, 1 + INDENT * line->depth);
    pen_take_right(&key, 1);
    if (line->key)
        pen_name(&key, STYLE_ACCENT, line->key);
    pen_text(&pen, line->style, "%.*s", line->length, line->text);
}

bool document_draw(Document *document, Area area, const DocumentSection *sections, int32_t count) {
    if (document->source != sections[0].json || document->cols != area.cols)
        lay_out(document, area.cols, sections, count);
    const int64_t end = list_layout(&document->list, area, document->count);
    for (int64_t line = document->list.top; line < end; line++)
        draw_line(document, list_pen(&document->list, line), &document->lines[line]);
    return document->count > 0;
}

void document_free(Document *document) {
    free(document->lines);
    arena_free(&document->arena);
    *document = (Document){};
}

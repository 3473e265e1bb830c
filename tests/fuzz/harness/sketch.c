#include "tests/fuzz/harness/sketch.h"

#include <inttypes.h>

#include "model/container/names.h"
#include "model/support/memory.h"
#include "quant/basics.h"
#include "tests/fuzz/harness/files.h"

constexpr int32_t LINE_LIMIT = 64;
constexpr int32_t LISTED_BYTES = 1 << 14;

typedef struct {
    const char *contents; // nullptr for arbitrary bytes
    int64_t bits, bytes;
} Data;

// Cuts the text at the separator, and returns what follows it, or nullptr.
static char *cut(char *text, const char *separator) {
    char *found = strstr(text, separator);
    if (!found)
        return nullptr;
    *found = '\0';
    return found + strlen(separator);
}

// Prints the tensor's entry of the header.
static Data describe(FILE *header, char *line, int64_t offset) {
    Data data = {.contents = cut(line, " = ")};
    const char *name = strsep(&line, " ");
    const char *dtype = line ? strsep(&line, " ") : "U8";
    const int64_t stated = strtoll(dtype + strcspn(dtype, "0123456789"), nullptr, 10);
    data.bits = stated > 0 && stated <= 64 ? stated : 8;
    double values = 1;
    fprintf(header, "\"%s\":{\"dtype\":\"%s\",\"shape\":[", name, dtype);
    if (!line && data.contents && *data.contents == '{')
        fprintf(header, "%.0f", values = (double)strlen(data.contents));
    while (line) {
        const char *extent = strsep(&line, " ");
        values *= fabs((double)strtoll(extent, nullptr, 10));
        fprintf(header, "%s%s", extent, line ? "," : "");
    }
    data.bytes = (int64_t)fmin(values * (double)data.bits / 8, 0x1p50);
    fprintf(header, "],\"data_offsets\":[%" PRId64 ",%" PRId64 "]}", offset, offset + data.bytes);
    return data;
}

static void write_data(FILE *file, Data data) {
    if (!data.contents || data.bits % 8 != 0 || data.bytes > LISTED_BYTES) {
        files_pad(file, data.bytes);
    } else if (*data.contents == '{') {
        fprintf(file, "%-*.*s", (int)data.bytes, (int)data.bytes, data.contents);
    } else {
        const char *next = data.contents;
        for (int64_t done = 0; done < data.bytes; done += data.bits / 8) {
            char *end = nullptr;
            const int64_t value = strtoll(next, &end, 0);
            fwrite(&value, 1, (size_t)data.bits / 8, file);
            next = *end == ' ' ? end : data.contents;
        }
    }
}

static void write_safetensors(FILE *file, char *lines) {
    Data tensors[LINE_LIMIT];
    int32_t count = 0;
    int64_t offset = 0;
    char *text = nullptr;
    size_t length = 0;
    FILE *header = memory_granted(open_memstream(&text, &length));
    fputs("{\"__metadata__\":", header);
    fputs(lines && *lines == '{' ? strsep(&lines, "\n") : "{}", header);
    while (lines && *lines && count < LINE_LIMIT) {
        fputc(',', header);
        tensors[count] = describe(header, strsep(&lines, "\n"), offset);
        offset += tensors[count++].bytes;
    }
    fputc('}', header);
    fclose(header);
    fwrite(&(uint64_t){length}, sizeof(uint64_t), 1, file);
    fputs(text, file);
    free(text);
    for (int32_t i = 0; i < count; i++)
        write_data(file, tensors[i]);
}

void sketch_write(char *text) {
    for (char *section = cut(text, "== "), *next = nullptr; section; section = next) {
        next = cut(section, "\n== ");
        const char *name = strsep(&section, "\n");
        FILE *file = files_create(name);
        if (ends_with(name, ".safetensors"))
            write_safetensors(file, section);
        else if (section)
            fputs(section, file);
        fclose(file);
    }
}

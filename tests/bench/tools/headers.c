// headers FILE...: parses the header of each safetensors file with cJSON, and does nothing else.
#include <cJSON.h>

#include "tests/bench/tools/tool.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        int64_t size;
        const int file = open_or_exit(argv[i], &size);
        read_or_exit(file, &size, sizeof size, 0);
        char *text = memory_aligned((size_t)size);
        read_or_exit(file, text, size, sizeof size);
        cJSON *header = cJSON_ParseWithLength(text, (size_t)size);
        if (!header)
            errx(2, "%s: the header is not JSON", argv[i]);
        cJSON_Delete(header);
        free(text);
        close(file);
    }
    return 0;
}

#include "tests/fuzz/harness/files.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/fuzz/harness/explore.h"
#include "tests/support/testing.h"

constexpr int32_t FILLED_WORDS = 1 << 13;
#define LARGEST_HOLE ((int64_t)1 << 43)

const char *files_folder(void) {
    static const char *folder;
    if (!folder)
        require(mkdir(folder = scratch_path("input"), 0700) == 0, "there is a scratch folder");
    return folder;
}

void files_clear(void) {
    DIR *folder = opendir(files_folder());
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (entry->d_type != DT_DIR)
            unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
}

FILE *files_create(const char *name) {
    char *path = memory_printf("%s/%.100s", files_folder(), *name ? name : "_");
    char *own = path + strlen(files_folder()) + 1;
    for (char *at = own; *at; at++)
        if (*at == '/' || (*at == '.' && at == own))
            *at = '_';
    FILE *file = fopen(path, "ab");
    require(file != nullptr, "a scratch file can be made");
    free(path);
    return file;
}

void files_pad(FILE *file, int64_t size) {
    static uint64_t filling[FILLED_WORDS];
    Random random = {1};
    for (int32_t i = 0; i < FILLED_WORDS && !filling[i]; i++)
        filling[i] = random_bits(&random);
    const int64_t end = ftello(file) + min_i64(size, LARGEST_HOLE);
    fwrite(filling, 1, (size_t)min_i64(size, sizeof filling), file);
    // Where the file system refuses so large a file, it stays short, which is an input too.
    if (size > (int64_t)sizeof filling && fflush(file) == 0 && ftruncate(fileno(file), end) == 0)
        fseeko(file, 0, SEEK_END);
}

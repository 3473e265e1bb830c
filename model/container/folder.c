#include "model/container/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "model/container/limits.h"
#include "model/container/names.h"

Listing folder_list(Arena *arena, const char *folder, const char *pattern) {
    struct dirent **entries = nullptr;
    const int count = scandir(folder, &entries, nullptr, versionsort);
    if (count < 0 && errno == ENOMEM) // which must not pass for an empty folder
        memory_granted(nullptr);
    Listing listing = {ARENA_NEW(arena, const char *, count > 0 ? count : 0), 0};
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (fnmatch(pattern, name, FNM_PERIOD) == 0)
            listing.names[listing.count++] = arena_text(arena, name, strlen(name));
        free(entries[i]);
    }
    free((void *)entries);
    return listing;
}

bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool numbering_of(const char *name, Numbering *numbering) {
    const char *of = nullptr;
    for (const char *at = name; (at = strstr(at, "-of-")); at++)
        of = at;
    if (!of)
        return false;
    const char *start = of;
    while (start > name && start[-1] >= '0' && start[-1] <= '9')
        start--;
    *numbering =
        (Numbering){name, (int32_t)(start - name), (int32_t)(of - start),
                    strtoll(start, nullptr, 10), strtoll(of + strlen("-of-"), nullptr, 10)};
    return start < of && numbering->last > 0 && numbering->last < SHARD_LIMIT &&
           numbering->number <= numbering->last;
}

const char *numbering_sibling(Arena *arena, const Numbering *numbering, int64_t number) {
    const char *digits = numbering->name + numbering->start;
    const bool padded = *digits == '0' || numbering->width >= 5;
    return arena_printf(arena, "%.*s%0*" PRId64 "%s", numbering->start, numbering->name,
                        padded ? numbering->width : 1, number, digits + numbering->width);
}

#include "model/demo/demo.h"

#include <errno.h>
#include <sys/stat.h>

#include "model/demo/faults.h"
#include "model/demo/original.h"
#include "model/role.h"
#include "model/writer/staging.h"
#include "model/writer/writer.h"

typedef struct {
    const char *folder, *target, *layout;
    const char *spared; // linear layers that stay BF16, as a release spares its most sensitive
} Release;

static const Release releases[] = {
    {DEMO_MXFP4, "mxfp4:ocp", "compressed-tensors", nullptr},
    {DEMO_NVFP4, "nvfp4", "modelopt", "layers.7.self_attn."},
    {DEMO_DAMAGED, "nvfp4", "modelopt", "layers.7.self_attn."},
};

static const char *const folders[] = {DEMO_BF16, DEMO_MXFP4, DEMO_NVFP4, DEMO_DAMAGED};

static bool write_release(const Runner *runner, const Checkpoint *original, Ranges *ranges,
                          const Release *release, const char *path, Error *error) {
    Selection selection = {NEW(const Weight *, original->weight_count), 0, -1};
    for (int64_t i = 0; i < original->weight_count; i++) {
        const Weight *weight = &original->weights[i];
        if (weight_is_linear(weight) && !(release->spared && strstr(weight->name, release->spared)))
            selection.weights[selection.count++] = weight;
    }
    const WriteRequest request = {
        .source = original,
        .trial = {ranges, &selection, {target_named(release->target)}, .target_count = 1},
        .folder = path,
        .layout = release->layout,
    };
    WriteReport report;
    const WriteOutcome outcome = checkpoint_write(runner, &request, &(TrialSink){}, &report, error);
    free(selection.weights);
    return outcome == WRITE_DONE;
}

static bool make_folder(const char *path, Error *error) {
    return mkdir(path, 0777) == 0 || errno == EEXIST ||
           error_set(error, "cannot make %s: %s", path, strerror(errno));
}

static bool generate(const char *folder, int32_t threads, Arena *paths, Error *error) {
    Progress progress = {};
    const Runner runner = {.threads = threads, .progress = &progress};
    const char *path = arena_printf(paths, "%s/" DEMO_BF16, folder);
    if (!make_folder(path, error) || !original_write(&runner, path, error))
        return false;
    Checkpoint *original = checkpoint_open(&path, 1, threads, error);
    if (!original)
        return false;
    Ranges *ranges = ranges_create(original);
    bool written = true;
    for (int32_t i = 0; written && i < COUNT_OF(releases); i++)
        written = write_release(&runner, original, ranges, &releases[i],
                                arena_printf(paths, "%s/%s", folder, releases[i].folder), error);
    ranges_destroy(ranges);
    checkpoint_close(original);

    path = arena_printf(paths, "%s/" DEMO_DAMAGED, folder);
    Checkpoint *copy = written ? checkpoint_open(&path, 1, threads, error) : nullptr;
    if (!copy)
        return false;
    written = faults_plant(copy, error);
    checkpoint_close(copy);
    return written;
}

bool demo_write(const char *folder, int32_t threads, Error *error) {
    Arena paths = {};
    bool written = make_folder(folder, error);
    for (int32_t i = 0; written && i < COUNT_OF(folders); i++)
        written = path_is_free(arena_printf(&paths, "%s/%s", folder, folders[i]), error);
    Staging staging;
    if (written && staging_open(&staging, folder, error)) {
        written = generate(staging.path, threads, &paths, error);
        for (int32_t i = 0; written && i < COUNT_OF(folders); i++)
            written = path_publish(arena_printf(&paths, "%s/%s", staging.path, folders[i]),
                                   arena_printf(&paths, "%s/%s", folder, folders[i]), error);
        staging_close(&staging);
    } else {
        written = false;
    }
    arena_free(&paths);
    return written;
}

static Staging temporary;

static void remove_temporary(void) {
    if (temporary.path)
        staging_close(&temporary);
}

const char *demo_temporary(int32_t threads, Error *error) {
    if (temporary.path)
        return temporary.path;
    const char *parent = getenv("TMPDIR");
    if (!staging_open(&temporary, parent && *parent ? parent : "/tmp", error))
        return nullptr;
    atexit(remove_temporary);
    Arena paths = {};
    if (!generate(temporary.path, threads, &paths, error))
        remove_temporary();
    arena_free(&paths);
    return temporary.path;
}

#include "tests/fuzz/harness/targets.h"

#include "model/analysis/matmul.h"
#include "model/container/names.h"
#include "tests/fuzz/harness/explore.h"
#include "tests/fuzz/harness/files.h"
#include "tests/fuzz/harness/sketch.h"

// Opens the scratch folder, or one file in it. nullptr if there is nothing to open.
static Checkpoint *open_input(const char *name) {
    char *path = memory_printf("%s/%s", files_folder(), name);
    Error error;
    Checkpoint *checkpoint = checkpoint_open(&(const char *){path}, 1, 1, &error);
    free(path);
    return checkpoint;
}

static int64_t explore_input(const char *name, Input input) {
    Checkpoint *checkpoint = open_input(name);
    const int64_t decoded = checkpoint ? explore(checkpoint, input.passes) : 0;
    checkpoint_close(checkpoint);
    return decoded;
}

// An input need only be a header: most files that are short are then given the data that they lack.
static int64_t run_container(const char *name, FILE *file, Input input) {
    fwrite(input.bytes, 1, input.size, file);
    fflush(file);
    Checkpoint *first = open_input(name);
    files_pad(file, first && input.size % 16 != 15 ? first->shards->shortfall : 0);
    checkpoint_close(first);
    fclose(file);
    const int64_t decoded = explore_input(name, input);
    files_clear();
    return decoded;
}

// An input that starts with a brace is the header's text, which a mutation may then lengthen.
static bool is_bare_header(Input input) {
    return input.size > 0 && *input.bytes == '{';
}

static int64_t run_safetensors(Input input) {
    FILE *file = files_create("model.safetensors");
    if (is_bare_header(input))
        fwrite(&(uint64_t){input.size}, sizeof(uint64_t), 1, file);
    return run_container("model.safetensors", file, input);
}

static int64_t run_gguf(Input input) {
    return run_container("model.gguf", files_create("model.gguf"), input);
}

static void write_sketch(const char *bytes, size_t size) {
    char *text = memory_printf("%.*s", (int)size, bytes);
    sketch_write(text);
    free(text);
}

// The index and the configs, with the shards that they describe: as a folder, and by one shard.
static int64_t run_folder(Input input) {
    write_sketch((const char *)input.bytes, input.size);
    const int64_t decoded = explore_input("", input);
    explore_input("model-1-of-2.safetensors", input);
    files_clear();
    return decoded;
}

static void multiply_by(const Array *array) {
    static const char sketch[] = "== m.safetensors\nm.weight U8 16 8\nm.weight_scale F8_E4M3 16 1\n"
                                 "m.weight_scale_2 F32 = 0x3f800000";
    write_sketch(sketch, strlen(sketch));
    Checkpoint *checkpoint = open_input("m.safetensors");
    const MatmulRequest request = {.weight = checkpoint->weights,
                                   .expert = -1,
                                   .input = array,
                                   .activations = target_named("nvfp4"),
                                   .against = array};
    Progress progress = {};
    Error error;
    matmul_run(&(Runner){.threads = 1, .progress = &progress}, &request, &(MatmulResult){}, &error);
    checkpoint_close(checkpoint);
}

static int64_t run_npy(Input input) {
    FILE *file = files_create("x.npy");
    if (is_bare_header(input))
        fprintf(file, "\x93NUMPY\1%c%c%c", 0, (uint8_t)input.size, (uint8_t)(input.size >> 8));
    fwrite(input.bytes, 1, input.size, file);
    files_pad(file, is_bare_header(input) ? 4096 : 0);
    fclose(file);
    char *path = memory_printf("%s/x.npy", files_folder());
    Array array = {};
    Error error;
    const bool read = npy_read(path, &array, &error);
    if (read && input.passes)
        multiply_by(&array);
    free(array.values);
    free(path);
    files_clear();
    return read;
}

const FuzzTarget *fuzz_target(const char *name) {
    static const FuzzTarget targets[] = {{"safetensors", run_safetensors},
                                         {"folder", run_folder},
                                         {"gguf", run_gguf},
                                         {"npy", run_npy}};
    for (int32_t i = 0; i < COUNT_OF(targets); i++)
        if (same_text(targets[i].name, name))
            return &targets[i];
    return nullptr;
}

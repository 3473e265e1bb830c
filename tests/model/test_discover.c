// From what a user types to a checkpoint: folders of several, and the Hugging Face cache.
#include "tests/support/testing.h"

#include <unistd.h>

#include "model/discover.h"
#include "tests/support/opened.h"
#include "tests/support/program.h"

#define MODEL "home/.cache/huggingface/hub/models--org--name"

static void write_model(const char *path, const char *tensor) {
    Builder file = {};
    builder_list(&file, tensor);
    builder_write(&file, path);
}

static void assert_opens(const char *path, const char *weights) {
    Checkpoint *checkpoint = open_checkpoint(path);
    assert_weights(checkpoint, weights);
    checkpoint_close(checkpoint);
}

static void assert_refused(const char *path, const char *words) {
    Error error;
    assert_null(checkpoint_open(&path, 1, 1, &error));
    assert_contains(error.message, words);
}

static void use_cache(const char *variable, const char *below) {
    clearenv();
    setenv(variable, scratch_path(below), true);
    write_model(MODEL "/blobs/0123", "main F32");
    write_model(MODEL "/snapshots/bbb/model.safetensors", "older F32");
    write_model(MODEL "/snapshots/aaa/vae/model.safetensors", "vae F32");
    write_text(MODEL "/refs/main", "aaa");
    write_text(MODEL "/refs/v1", "bbb\n");
    write_text("home/.cache/huggingface/hub/models--org--tokenizer/snapshots/c/vocab.json", "{}");
    const char *link = scratch_path(MODEL "/snapshots/aaa/model.safetensors");
    unlink(link);
    assert_int_equal(symlink("../../blobs/0123", link), 0);
}

TEST(each_variable_finds_the_cache) {
    static const char *const places[][2] = {{"HF_HUB_CACHE", "home/.cache/huggingface/hub"},
                                            {"HF_HOME", "home/.cache/huggingface"},
                                            {"XDG_CACHE_HOME", "home/.cache"},
                                            {"HOME", "home"}};
    for (int32_t i = 0; i < COUNT_OF(places); i++) {
        use_cache(places[i][0], places[i][1]);
        for (int32_t weaker = i + 1; weaker < COUNT_OF(places); weaker++)
            setenv(places[weaker][0], scratch_path("elsewhere"), true);
        assert_opens("org/name", "main f32");
    }
    setenv("HF_HOME", "~/.cache/huggingface", true);
    assert_opens("org/name", "main f32");
}

TEST(a_name_may_have_a_revision_and_a_path) {
    use_cache("HOME", "home");
    assert_opens("org/name@v1", "older f32");
    assert_opens("org/name@bbb", "older f32");
    assert_opens("org/name/vae", "vae f32");
    assert_opens(scratch_path(MODEL), "main f32");
    assert_refused("org/name@v2", "Hugging Face cache");
    assert_refused("org/other", "Hugging Face cache");
    Checkpoint *checkpoint = open_checkpoint("org/name");
    assert_string_equal(checkpoint->name, "org/name");
    assert_string_equal(checkpoint->shards->name, "model.safetensors");
    checkpoint_close(checkpoint);
}

TEST(only_cached_models_with_weights_are_offered) {
    use_cache("HOME", "home");
    Candidates found = {};
    discover_cached(&found);
    assert_int_equal(found.count, 1);
    assert_string_equal(found.items->label, "org/name");
    assert_opens(found.items->path, "main f32");
    candidates_free(&found);
}

TEST(a_folder_of_several_lists_them) {
    write_model("pipeline/vae/model.safetensors", "vae F32");
    assert_opens(scratch_path("pipeline"), "vae f32");
    write_model("pipeline/unet/model.safetensors", "unet F32");
    assert_refused(scratch_path("pipeline"), "unet, vae");
    write_text("quants/m-Q4-00001-of-00002.gguf", "a");
    write_text("quants/m-Q4-00002-of-00002.gguf", "bc");
    write_text("quants/m-Q8.gguf", "d");
    Candidates found = {};
    discover_choices(scratch_path("quants"), &found);
    assert_int_equal(found.count, 2);
    assert_int_equal(found.items->bytes, 3);
    candidates_free(&found);
}

TEST(a_folder_with_weights_of_its_own_opens_those) {
    write_model("run/model.safetensors", "final F32");
    write_model("run/snapshots/100/model.safetensors", "early F32");
    assert_opens(scratch_path("run"), "final f32");
}

TEST(nothing_to_open_says_why) {
    write_text("pickled/pytorch_model.bin", "PK");
    assert_refused(scratch_path("pickled"), "pickles");
    assert_refused(scratch_path("absent"), "No such file");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_variable_finds_the_cache),
        cmocka_unit_test(a_name_may_have_a_revision_and_a_path),
        cmocka_unit_test(only_cached_models_with_weights_are_offered),
        cmocka_unit_test(a_folder_of_several_lists_them),
        cmocka_unit_test(a_folder_with_weights_of_its_own_opens_those),
        cmocka_unit_test(nothing_to_open_says_why),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

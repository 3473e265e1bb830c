// The commands as a user runs them, on a model small enough to work out by hand.
#include <unistd.h>

#include "tests/support/models.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#define DOWN "model.layers.0.mlp.down_proj.weight"
#define STACK "model.layers.0.mlp.experts.down_proj"

// DOWN's 2 x 32 codes count 0 to 15 over and over, under block scales 1, 2, 4, 8 and a global 1/4.
static float down_value(int32_t flat) {
    static const float e2m1[] = {0, 0.5F, 1, 1.5F, 2, 3, 4, 6};
    return (flat & 8 ? -1.0F : 1.0F) * e2m1[flat & 7] * (float)(1 << flat / 16) / 4;
}

static void write_packed(const char *folder, float input_scale) {
    Builder file = {};
    builder_floats(&file, DOWN "_scale_2", "F32", SCALAR, &(float){0.25F});
    builder_floats(&file, "model.layers.0.mlp.down_proj.input_scale", "F32", SCALAR, &input_scale);
    uint8_t *codes = builder_add(&file, DOWN, "U8", SHAPE(2, 16), nullptr);
    for (int32_t i = 0; i < 32; i++)
        codes[i] = (uint8_t)(0x10 + 0x22 * (i % 8));
    builder_add(&file, DOWN "_scale", "F8_E4M3", SHAPE(2, 2), (uint8_t[]){0x38, 0x40, 0x48, 0x50});
    builder_write(&file, text("%s/model.safetensors", folder));
}

static void write_plain(const char *folder, const char *name, int32_t changed, float to) {
    float values[64];
    for (int32_t i = 0; i < 64; i++)
        values[i] = i == changed ? to : down_value(i);
    Builder file = {};
    builder_floats(&file, name, "F32", SHAPE(2, 32), values);
    builder_write(&file, text("%s/model.safetensors", folder));
}

// 100 experts of ones; in the bad model expert 7 holds threes.
static void write_experts(const char *folder, bool bad, bool with_norm) {
    float values[100 * 2 * 16];
    for (int32_t i = 0; i < COUNT_OF(values); i++)
        values[i] = bad && i / 32 == 7 ? 3 : 1;
    Builder file = {};
    builder_floats(&file, STACK, "BF16", SHAPE(100, 2, 16), values);
    if (with_norm)
        builder_floats(&file, "model.norm.weight", "F32", SHAPE(4), (float[]){1, 0, NAN, 5});
    builder_write(&file, text("%s/model.safetensors", folder));
}

static int prepare(void **) {
    write_packed("packed", 0.5F);
    write_packed("recalibrated", 0.75F);
    write_plain("plain", DOWN, -1, 0);
    write_plain("changed", DOWN, 63, -9); // from -12
    write_plain("renamed", "student.layers.0.mlp.down_proj.weight", -1, 0);
    write_plain("hostile", "a\033[2Jb\n", -1, 0);
    write_experts("ones", false, false);
    write_experts("bad-expert", true, false);
    write_experts("with-norm", false, true);
    return chdir(scratch_path("")) ||
           shell("cp -r packed cut && truncate -s -2 cut/model.safetensors").status;
}

static const cJSON *json_of(const char *arguments, int32_t status) {
    const Outcome outcome = shell("quantscope %s --json", arguments);
    assert_status(outcome, status);
    assert_non_null(outcome.json);
    return outcome.json;
}

static void assert_json(const cJSON *json, const char *path, const char *expected) {
    char *printed = cJSON_PrintUnformatted(json_at(json, path));
    const char *kept = text("%s", printed);
    cJSON_free(printed);
    assert_string_equal(kept, expected);
}

static void assert_verdict(const char *arguments, const char *verdict, int32_t status) {
    assert_string_equal(text_at(json_of(arguments, status), "verdict"), verdict);
}

TEST(what_cannot_run_exits_2_and_says_why) {
    static const char *const cases[][2] = {
        {"ls", "usage: quantscope ls PATH"},
        {"ls packed --bogus", "--bogus is not an option"},
        {"ls packed --match", "--match needs a value"},
        {"ls packed --exact", "ls takes no --exact"},
        {"ls nowhere", "nowhere: No such file"},
        {"lss packed", "neither a command nor a path"},
        {"ls packed --match down_proj", "nothing in packed matches 'down_proj'"},
        {"ls packed --threads 0", "--threads takes a whole number"},
        {"ls packed --device tpu", "not 'tpu'"},
        {"ls packed --device cuda:99", "cuda:99 is unavailable"},
        {"ls packed --read-as nibbles", "nibbles=low-first|high-first"},
        {"stats ones --expert 100", "they are 0 to 99"},
        {"block packed " DOWN, "block needs --at"},
        {"block packed " DOWN " --at 2,0", "whose shape is 2×32"},
        {"block packed up_proj --at 0,0", "no weight or tensor named up_proj"},
        {"block ones " STACK " --at 1,0,0 --expert 2", "not in expert 2"},
        {"compare packed plain --max-rel-rms nan", "--max-rel-rms takes a finite number"},
        {"compare packed plain --rename a", "FROM=TO"},
        {"transcode plain --to fp5", "'fp5' is no target"},
        {"transcode plain --to fp8 --ties up", "even or zero"},
        {"transcode plain --to fp8 --layout modelopt", "--layout needs -o"},
        {"transcode plain --to fp8 --ref renamed", "no selected weight has a partner"},
        {"transcode plain --to fp8 -o packed", "packed exists already"},
        {"transcode plain --to fp8,nvfp4 -o new", "one target"},
        {"packed --at 0,0", "--at needs --weight"},
    };
    for (int32_t i = 0; i < COUNT_OF(cases); i++) {
        const Outcome outcome = shell("quantscope --json %s", cases[i][0]);
        assert_contains(outcome.err, cases[i][1]);
        assert_status(outcome, 2);
        assert_string_equal(outcome.out, "");
    }
}

TEST(common_options_go_before_or_after_the_arguments) {
    const char *const commands[] = {
        "packed",
        "ls packed",
        "stats packed",
        "compare packed plain",
        "check packed",
        "devices",
        "transcode packed --to fp8",
        text("block packed %s --at 0,0", DOWN),
        text("matmul packed %s --input ones", DOWN),
    };
    const char *options = "--json --match '*' --match x --expert 0 --read-as scales=linear "
                          "--device cpu --threads 3";
    for (int32_t i = 0; i < COUNT_OF(commands); i++) {
        const char *command = commands[i];
        const Outcome before = shell("quantscope %s %s", options, command);
        assert_non_null(before.json);
        assert_string_equal(shell("quantscope %s %s", command, options).out, before.out);
        const Outcome help = shell("quantscope %s --help", command);
        assert_status(help, 0);
        assert_contains(help.out, "--read-as READING");
    }
}

TEST(ls_lists_weights_with_their_tensors) {
    const cJSON *json = json_of("ls packed", 0);
    assert_json(json, "parameters", "64");
    assert_json(json, "weights/0/format", "\"nvfp4\"");
    assert_json(json, "weights/0/shape", "[2,32]");
    assert_json(json, "weights/0/tensors/0/shape", "[2,16]");
    assert_near(number_at(json, "weights/0/bits_per_weight"), 8.0 * (32 + 4 + 4 + 4) / 64, 0);
    assert_json(json, "findings", "[]");
    assert_string_equal(quantscope("packed").out, quantscope("ls", "packed").out);
    assert_contains(quantscope("ls", "packed", "--stored", "--match", "*_scale_2").out, "scalar");
    assert_json(json_of("ls cut", 1), "findings/0/kind", "\"truncated\"");
}

TEST(block_names_the_byte_that_holds_the_code) {
    const cJSON *json = json_of("block packed " DOWN " --at 1,29", 0);
    assert_json(json, "code", "13");
    assert_json(json, "scale", "2");
    assert_json(json, "value", "-6");
    assert_json(json, "values", "[0,1,2,3,4,6,8,12,-0,-1,-2,-3,-4,-6,-8,-12]");
    const Outcome byte = shell("od -An -tx1 -N1 -j %.0f packed/%s", number_at(json, "offset"),
                               text_at(json, "file"));
    assert_string_equal(byte.out, " dc\n");
    assert_json(json_of("block packed " DOWN " --at 1,29 --read-as nibbles=high-first", 0), "code",
                "12");
    assert_json(json_of("block packed " DOWN "_scale --at 1,0", 0), "value", "4");
    assert_json(json_of("block bad-expert " STACK " --expert 7 --at 1,2", 0), "index", "[7,1,2]");
}

TEST(stats_cover_finite_values_and_count_the_rest) {
    const cJSON *norm = json_at(json_of("stats with-norm --match '*norm*'", 0), "weights/0");
    assert_json(norm, "count", "4");
    assert_json(norm, "non_finite", "1");
    assert_json(norm, "zeros", "1");
    assert_near(number_at(norm, "mean"), 2, 1e-12);
    assert_near(number_at(norm, "std"), sqrt(14.0 / 3), 1e-6);
    assert_near(number_at(norm, "rms"), sqrt(26.0 / 3), 1e-6);
    assert_json(json_of("stats packed", 0), "weights/0/codes", "[4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4]");
    const cJSON *expert = json_of("stats bad-expert --expert 7", 0);
    assert_json(expert, "weights/0/count", "32");
    assert_json(expert, "weights/0/min", "3");
    assert_contains(text_at(json_of("stats cut", 1), "weights/0/problem"), "truncated");
}

TEST(compare_gives_the_figures_of_one_changed_value) {
    // The squares of the 16 elements add up to 137, and those of a row's two scales to 5/16 and 5.
    const double rr = 137 * (5.0 / 16 + 5);
    const double aa = rr - 144 + 81;
    const cJSON *weight = json_at(json_of("compare changed packed", 0), "weights/0");
    assert_near(number_at(weight, "rel_rms"), 3 / sqrt(rr), 1e-7);
    assert_near(number_at(weight, "cosine"), (rr - 144 + 108) / sqrt(aa * rr), 1e-7);
    assert_near(number_at(weight, "norm_ratio"), sqrt(aa / rr), 1e-7);
    assert_near(number_at(weight, "sqnr_db"), 10 * log10(rr / 9), 1e-5);
    assert_near(number_at(weight, "row_rel_mean"), 3 / sqrt(685) / 2, 1e-7);
    assert_near(number_at(weight, "row_cosine_min"), 649 / sqrt(622 * 685), 1e-7);
    assert_json(weight, "max_abs", "3");
    assert_json(weight, "mismatches", "1");
    assert_json(weight, "first_mismatch", "[1,31]");
    assert_json(weight, "worst_row", "[1]");
    const cJSON *equal = json_at(json_of("compare plain packed", 0), "weights/0");
    assert_json(equal, "sqnr_db", "null");
    assert_json(equal, "first_mismatch", "null");
}

TEST(verdicts_decide_the_exit_status) {
    assert_verdict("compare packed plain --exact", "lossless", 0);
    assert_verdict("compare changed plain --exact", "lossy", 1);
    assert_verdict("compare packed plain --read-as global=divide", "lossy", 0);
    assert_verdict("compare renamed plain", "nothing-compared", 1);
    assert_verdict("compare renamed plain --rename student=model --exact", "lossless", 0);
    assert_verdict("compare cut plain", "nothing-compared", 1);
    assert_verdict("compare ones with-norm", "incomplete", 0);
    assert_verdict("compare with-norm ones --max-rel-rms 9", "incomplete", 1);
    assert_verdict("compare ones with-norm --match '*experts*' --exact", "lossless", 0);
    assert_verdict("compare with-norm with-norm", "lossy", 0); // NaN equals nothing
    assert_verdict("compare with-norm with-norm --max-rel-rms 9", "lossy", 1);
    assert_verdict("compare recalibrated packed --exact", "lossy", 1);
    assert_contains(text_at(json_of("compare recalibrated packed", 0), "companions/0/name"),
                    "input_scale");
}

TEST(one_bad_expert_is_not_averaged_away) {
    const cJSON *json = json_of("compare bad-expert ones --max-rel-rms 1", 1);
    assert_near(number_at(json, "weights/0/rel_rms"), 0.2, 1e-7);
    assert_json(json, "weights/0/worst_expert", "7");
    assert_json(json, "weights/0/first_mismatch", "[7,0,0]");
    assert_verdict("compare bad-expert ones --max-rel-rms 2", "lossy", 0);
    assert_verdict("compare bad-expert ones --expert 8 --exact", "lossless", 0);
}

TEST(transcode_measures_each_target_and_what_it_adds) {
    // Without a global scale, 1 becomes 6 x 0.171875 and 3 stays 6 x 0.5.
    const cJSON *json = json_of("transcode with-norm --to nvfp4:no-global,mxfp4", 0);
    assert_int_equal(cJSON_GetArraySize(json_at(json, "weights")), 1);
    assert_json(json, "weights/0/results/0/rel_rms", "0.03125");
    assert_json(json, "weights/0/results/1/to", "\"mxfp4\"");
    assert_json(json, "weights/0/results/1/mismatches", "0");
    const cJSON *result = json_at(
        json_of("transcode bad-expert --to nvfp4:no-global --ref ones", 0), "weights/0/results/0");
    const double after = sqrt((99 * 0.03125 * 0.03125 + 4) / 100);
    assert_near(number_at(result, "before"), 0.2, 1e-7);
    assert_near(number_at(result, "after"), after, 1e-7);
    assert_near(number_at(result, "added"), after / 0.2 - 1, 1e-6);
    assert_json(json_of("transcode ones --to mxfp4,mxfp4,mxfp4:mse", 0), "total/results/1/to",
                "\"mxfp4:mse\"");
    assert_verdict("transcode ones --to nvfp4:no-global --exact", "lossy", 1);
    assert_verdict("transcode cut --to fp8", "nothing-compared", 1);
}

TEST(the_exact_route_says_when_it_rounds_again) {
    for (int32_t span = 17; span <= 18; span++) {
        Builder file = {};
        memset(builder_add(&file, "w.weight", "U8", SHAPE(1, 32), nullptr), 0x11, 32); // all 0.5
        builder_add(&file, "w.scale", "F8_E8M0", SHAPE(1, 2),
                    (uint8_t[]){127, (uint8_t)(127 - span)});
        const char *path = builder_write(&file, text("span-%d.safetensors", span));
        const cJSON *json = json_of(text("transcode %s --to nvfp4 --exact", path), span > 17);
        assert_json(json, "weights/0/results/0/rounded_again", span > 17 ? "true" : "false");
        assert_json(json, "weights/0/results/0/mismatches", span > 17 ? "32" : "0");
    }
}

TEST(a_missing_shard_spoils_only_what_it_might_hold) {
    write_plain("gap", DOWN, -1, 0);
    write_text("gap/model.safetensors.index.json",
               "{\"weight_map\": {\"" DOWN
               "\": \"model.safetensors\", \"x\": \"gone.safetensors\"}}");
    assert_verdict("compare gap plain", "incomplete", 1);
    assert_verdict("compare plain gap", "incomplete", 1);
    assert_verdict("compare gap plain --exact --match " DOWN, "lossless", 0);
    assert_json(json_of("stats gap", 1), "weights/0/count", "64");
}

TEST(transcode_writes_only_what_passes) {
    assert_verdict("transcode ones --to nvfp4:no-global --exact -o inexact", "lossy", 1);
    assert_int_equal(access("inexact", F_OK), -1);
    assert_verdict("transcode packed --to fp8:channel -o written/ --layout compressed-tensors",
                   "lossy", 0);
    assert_json(json_of("ls written", 0), "weights/0/layout", "\"compressed-tensors\"");
    assert_verdict("compare written plain --max-rel-rms 0.04", "lossy", 0);
}

TEST(names_stay_text_and_a_closed_pipe_is_quiet) {
    const Outcome table = quantscope("stats", "hostile");
    assert_contains(table.out, "a\\x1b[2Jb\\n");
    assert_null(strchr(table.out, '\033'));
    assert_string_equal(text_at(json_of("ls hostile", 0), "weights/0/name"), "a\033[2Jb\n");
    const Outcome closed = shell("trap '' PIPE; exec 3> >(:); wait $!; quantscope ls packed >&3");
    assert_string_equal(closed.err, "");
    assert_int_not_equal(closed.status, 0);
    assert_status(shell("quantscope ls packed > /dev/full"), 2);
}

static const char *on_terminal(int32_t width, const char *arguments) {
    return shell("NO_COLOR=1 SHELL=/bin/sh script -qc 'stty cols %d; quantscope %s 2>/dev/null' "
                 "/dev/null | tr -d '\\r' | tee screen",
                 width, arguments)
        .out;
}

TEST(tables_fit_the_terminal_and_a_pipe_gets_every_column) {
    const char *const commands[] = {"ls packed",
                                    "ls packed --stored",
                                    "stats with-norm",
                                    "stats packed",
                                    "compare changed packed",
                                    "compare bad-expert with-norm --max-rel-rms 1",
                                    "transcode packed --to all",
                                    "transcode changed --to mxfp4 --ref plain",
                                    text("block packed %s --at 0,0", DOWN),
                                    text("matmul packed %s --input ones --activations nvfp4", DOWN),
                                    "matmul --help"};
    for (int32_t i = 0; i < COUNT_OF(commands); i++) {
        const char *screen = on_terminal(80, commands[i]);
        const long width = strtol(shell("wc -L < screen").out, nullptr, 10);
        if (width < 20 || width > 80)
            fail_msg("%s is %ld wide:\n%s", commands[i], width, screen);
    }
    const char *narrow = on_terminal(60, "compare changed packed");
    assert_contains(narrow, "…ayers.0.mlp.down_proj.weight  0.11120");
    assert_contains(narrow, "NORM RATIO");
    assert_null(strstr(narrow, "MISMATCHES"));
    assert_contains(quantscope("compare", "changed", "packed").out, "MISMATCHES");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_cannot_run_exits_2_and_says_why),
        cmocka_unit_test(common_options_go_before_or_after_the_arguments),
        cmocka_unit_test(ls_lists_weights_with_their_tensors),
        cmocka_unit_test(block_names_the_byte_that_holds_the_code),
        cmocka_unit_test(stats_cover_finite_values_and_count_the_rest),
        cmocka_unit_test(compare_gives_the_figures_of_one_changed_value),
        cmocka_unit_test(verdicts_decide_the_exit_status),
        cmocka_unit_test(one_bad_expert_is_not_averaged_away),
        cmocka_unit_test(transcode_measures_each_target_and_what_it_adds),
        cmocka_unit_test(the_exact_route_says_when_it_rounds_again),
        cmocka_unit_test(a_missing_shard_spoils_only_what_it_might_hold),
        cmocka_unit_test(transcode_writes_only_what_passes),
        cmocka_unit_test(names_stay_text_and_a_closed_pipe_is_quiet),
        cmocka_unit_test(tables_fit_the_terminal_and_a_pipe_gets_every_column),
    };
    return cmocka_run_group_tests(tests, prepare, nullptr);
}

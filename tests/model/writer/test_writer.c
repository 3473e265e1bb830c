#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/container/json.h"
#include "model/role.h"
#include "model/writer/writer.h"
#include "tests/support/models.h"
#include "tests/support/testing.h"

typedef struct {
    const char *target, *layout, *glob;
    bool exact;
    int32_t threads;
    const Checkpoint *reference;
    TrialSink sink; // whose context becomes the Progress

    // Filled in.
    const char *parent, *folder;
    WriteReport report;
    TrialSummary trial; // of the same request, without writing
    Error error;
} Job;

static void choose_folder(Job *job) {
    static int32_t serial;
    job->parent = scratch_path(text("out-%d", serial++));
    job->folder = text("%s/model", job->parent);
    assert_int_equal(mkdir(job->parent, 0777), 0);
}

static WriteOutcome run(const Checkpoint *source, Job *job) {
    if (!job->folder)
        choose_folder(job);
    Selection selection = checkpoint_select(source, &job->glob, job->glob != nullptr, -1);
    const int64_t all = selection.count;
    for (int64_t i = selection.count = 0; i < all; i++)
        if (job->glob || weight_is_linear(selection.weights[i]))
            selection.weights[selection.count++] = selection.weights[i];
    Pairing *pairing =
        job->reference
            ? pairing_create(&(PairingRequest){source, job->reference, .selection = &selection})
            : nullptr;
    const WriteRequest request = {
        source,
        {ranges_create(source), &selection, {target_named(job->target)}, 1, .pairing = pairing},
        job->folder,
        job->layout,
        job->exact};
    Progress progress = {};
    const Runner runner = {.threads = job->threads ? job->threads : 2, .progress = &progress};
    job->sink.context = &progress;
    const WriteOutcome outcome =
        checkpoint_write(&runner, &request, &job->sink, &job->report, &job->error);
    if (outcome == WRITE_DONE) {
        assert_int_equal(progress.done, progress.total);
        assert_true(trial_run(&runner, &request.trial, &(TrialSink){}, &job->trial));
    }
    ranges_destroy(request.trial.ranges);
    pairing_destroy(pairing);
    free(selection.weights);
    return outcome;
}

static int32_t entries_in(const char *folder) {
    DIR *listing = opendir(folder);
    int32_t count = -2;
    while (listing && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count;
}

static void assert_relatively_near(double actual, double expected, double tolerance) {
    assert_near(actual, expected, tolerance * expected);
}

// Reads the result back through the layouts, which share nothing with the writer, and holds it to
// the reported figures.
static Checkpoint *written(const Checkpoint *source, Job *job) {
    if (run(source, job) != WRITE_DONE)
        fail_msg("%s", job->error.message);
    assert_int_equal(entries_in(job->parent), 1);
    Checkpoint *result = open_checkpoint(job->folder);
    for (int64_t i = 0; i < result->findings.count; i++)
        fail_msg("%s", result->findings.items[i].message);
    const Comparison comparison = compare_models(result, source, nullptr, nullptr);
    const ErrorSums *read = &comparison.summary.total.sums;
    const ErrorSums *reported = &job->report.summary.total.targets[0].error.tally.sums;
    assert_int_equal(comparison.summary.verdict, job->report.summary.verdict);
    assert_int_equal(read->mismatches, reported->mismatches);
    assert_true(read->max_abs == reported->max_abs);
    assert_relatively_near(read->dd, reported->dd, 1e-5);
    pairing_destroy(comparison.pairing);
    return result;
}

static void assert_not_written(const Checkpoint *source, Job job, WriteOutcome outcome,
                               const char *words) {
    assert_int_equal(run(source, &job), outcome);
    if (!strstr(job.error.message, words))
        fail_msg("%s", job.error.message);
    assert_int_equal(entries_in(job.parent), 0);
}

static void assert_stored(const Checkpoint *checkpoint, const char *name, const char *dtype,
                          Shape shape) {
    const Tensor *tensor = checkpoint_tensor(checkpoint, name);
    if (!tensor) {
        fail_msg("no tensor %s", name);
        return;
    }
    assert_string_equal(tensor->dtype, dtype);
    assert_true(shape_equal(&tensor->shape, &shape));
}

static const char *declared(const Checkpoint *checkpoint, const char *key) {
    return json_text(json_member(checkpoint->quantisation, key), "");
}

static const char *file_text(const char *folder, const char *name) {
    char contents[1000] = "";
    FILE *file = fopen(text("%s/%s", folder, name), "r");
    if (!file)
        return nullptr;
    contents[fread(contents, 1, sizeof contents - 1, file)] = '\0';
    fclose(file);
    return text("%s", contents);
}

#define LAYER "model.layers.0."

// Two shards, ragged against blocks of 128, with one matrix of several bands.
static Checkpoint *dense_model(const char *folder) {
    Builder file = {};
    builder_gaussian(&file, "model.embed_tokens.weight", "BF16", SHAPE(40, 160), 1, 1);
    builder_gaussian(&file, LAYER "input_layernorm.weight", "F32", SHAPE(160), 1, 2);
    builder_gaussian(&file, LAYER "mlp.gate_proj.weight", "BF16", SHAPE(200, 160), 0.02F, 3);
    builder_write(&file, text("%s/model-00001-of-00002.safetensors", folder));
    builder_gaussian(&file, LAYER "mlp.up_proj.weight", "BF16", SHAPE(200, 160), 0.05F, 4);
    builder_gaussian(&file, LAYER "mlp.down_proj.weight", "BF16", SHAPE(300, 4128), 0.02F, 5);
    builder_write(&file, text("%s/model-00002-of-00002.safetensors", folder));
    write_text(text("%s/config.json", folder),
               "{\"model_type\": \"llama\", \"scale\": 1.0, \"limit\": Infinity}");
    return open_checkpoint(scratch_path(folder));
}

TEST(every_target_reads_back_with_the_figures_of_its_trial) {
    static const char *const targets[] = {
        "nvfp4", "nvfp4:four-over-six", "nvfp4:no-global", "mxfp4", "mxfp4:ocp",
        "fp8",   "fp8:channel",         "fp8:block"};
    Checkpoint *source = dense_model("targets");
    for (int32_t i = 0; i < 2 * COUNT_OF(targets); i++) {
        Job job = {.target = targets[i / 2], .layout = i % 2 ? "compressed-tensors" : nullptr};
        Checkpoint *result = written(source, &job);
        const Weight *weight = checkpoint_weight(result, LAYER "mlp.down_proj.weight");
        assert_string_equal(weight->format, target_named(job.target)->format);
        assert_string_equal(weight->layout, i % 2 ? "compressed-tensors" : "modelopt");
        assert_string_equal(checkpoint_weight(result, "model.embed_tokens.weight")->format, "bf16");
        const ErrorTally *own = &job.report.summary.total.targets[0].error.tally;
        const ErrorTally *trial = &job.trial.total.targets[0].error.tally;
        assert_relatively_near(own->sums.dd, trial->sums.dd, 1e-5);
        assert_relatively_near(own->row_cosine_min, trial->row_cosine_min, 1e-6);
        checkpoint_close(result);
    }
    checkpoint_close(source);
}

TEST(bytes_are_those_that_the_format_defines) {
    // Amax is 6 x 448, so the global scale is 1; the blocks' scales are 448 and 2.
    const float values[32] = {2688, -224, 448, 0, [16] = 12, 3, -8, 1};
    Builder file = {};
    builder_floats(&file, "w", "F32", SHAPE(1, 32), values);
    Checkpoint *source = open_model(&file, "known", nullptr);
    Checkpoint *result = written(source, &(Job){.target = "nvfp4", .exact = true});
    const uint8_t expected[22] = {0,    0,           0x80, 0x3f,        0x97,
                                  0x02, [12] = 0x37, 0x1e, [20] = 0x7e, 0x40};
    uint8_t stored[sizeof expected];
    Error error;
    assert_true(
        shard_read(result->shards, result->shards->data_start, sizeof stored, stored, &error));
    assert_memory_equal(stored, expected, sizeof expected);
    assert_int_equal(result->shards->data_start % 8, 0);
    assert_stored(result, "w.weight_scale_2", "F32", SCALAR);
    assert_string_equal(declared(result, "quant_algo"), "W4A16_NVFP4");
    checkpoint_close(result);
    checkpoint_close(source);
}

TEST(side_files_are_copied_and_the_config_keeps_its_text) {
    write_text("sides/tokenizer.json", "tokens");
    write_text("sides/pytorch_model.bin", "another copy");
    write_text("sides/1_Pooling/config.json", "{}");
    write_text("sides/original/consolidated.pth", "another copy");
    Checkpoint *source = dense_model("sides");
    Job job = {.target = "nvfp4"};
    checkpoint_close(written(source, &job));
    assert_string_equal(file_text(job.folder, "tokenizer.json"), "tokens");
    assert_string_equal(file_text(job.folder, "1_Pooling/config.json"), "{}");
    assert_non_null(
        strstr(file_text(job.folder, "config.json"), "\"scale\": 1.0, \"limit\": Infinity,"));
    assert_non_null(strstr(file_text(job.folder, "hf_quant_config.json"), "\"lm_head\""));
    assert_non_null(
        strstr(file_text(job.folder, "model.safetensors.index.json"), "up_proj.weight_scale_2"));
    assert_int_equal(entries_in(job.folder), 7);
    checkpoint_close(source);
}

TEST(threads_change_nothing_and_a_reference_is_measured) {
    Checkpoint *plain = dense_model("threads");
    Checkpoint *source = written(plain, &(Job){.target = "fp8:channel"});
    Job jobs[] = {{.target = "nvfp4", .threads = 1, .reference = plain},
                  {.target = "nvfp4", .threads = 7, .reference = plain}};
    Checkpoint *results[] = {written(source, &jobs[0]), written(source, &jobs[1])};
    const Comparison comparison = compare_models(results[0], results[1], nullptr, nullptr);
    assert_int_equal(comparison.summary.verdict, VERDICT_LOSSLESS);
    const TrialResult *own = &jobs[0].report.summary.total;
    assert_true(own->targets[0].after.sums.dd ==
                jobs[1].report.summary.total.targets[0].after.sums.dd);
    assert_true(own->has_reference && own->before.sums.dd > 0);
    assert_relatively_near(own->before.sums.dd, jobs[0].trial.total.before.sums.dd, 1e-5);
    assert_relatively_near(own->targets[0].after.sums.dd,
                           jobs[0].trial.total.targets[0].after.sums.dd, 1e-5);
    pairing_destroy(comparison.pairing);
    checkpoint_close(results[0]);
    checkpoint_close(results[1]);
    checkpoint_close(source);
    checkpoint_close(plain);
}

#define EXPERTS LAYER "mlp.experts."

TEST(stacks_become_separate_experts) {
    Builder file = {};
    builder_gaussian(&file, EXPERTS "gate_up_proj", "BF16", SHAPE(3, 256, 96), 0.02F, 1);
    builder_gaussian(&file, EXPERTS "down_proj", "BF16", SHAPE(3, 96, 128), 0.02F, 2);
    Checkpoint *source = open_model(&file, "stacks", "{\"model_type\": \"qwen3_5_moe\"}");
    Checkpoint *result = written(source, &(Job){.target = "nvfp4"});
    assert_stored(result, EXPERTS "2.up_proj.weight", "U8", SHAPE(128, 48));
    checkpoint_close(result);
    result = written(source, &(Job){.target = "fp8:block", .layout = "compressed-tensors"});
    assert_stored(result, EXPERTS "1.gate_proj.weight_scale", "F32", SHAPE(1, 1));
    checkpoint_close(result);
    checkpoint_close(source);
}

TEST(input_major_stacks_are_blocked_along_their_inputs) {
    static const char *const targets[] = {"nvfp4", "mxfp4", "fp8", "fp8:channel", "fp8:block"};
    Builder file = {};
    builder_gaussian(&file, EXPERTS "gate_up_proj", "BF16", SHAPE(2, 160, 320), 0.02F, 1);
    builder_gaussian(&file, EXPERTS "down_proj", "BF16", SHAPE(2, 160, 160), 0.02F, 2);
    Checkpoint *source = open_model(&file, "input-major", "{\"model_type\": \"gpt_oss\"}");
    assert_not_written(source, (Job){"nvfp4", .glob = "*down_proj"}, WRITE_REFUSED, "gate_up_proj");
    for (int32_t i = 0; i < COUNT_OF(targets); i++) {
        Checkpoint *result = written(source, &(Job){.target = targets[i], .reference = source});
        if (i == 0)
            assert_stored(result, EXPERTS "gate_up_proj_weight_scale", "F8_E4M3",
                          SHAPE(2, 10, 320));
        checkpoint_close(result);
    }
    checkpoint_close(written(source, &(Job){.target = "nvfp4", .layout = "compressed-tensors"}));
    checkpoint_close(source);
}

static void add_exponents(Builder *file, const char *name, const char *dtype, Shape shape,
                          int32_t span) {
    uint8_t *scales = builder_add(file, name, dtype, shape, nullptr);
    for (int64_t i = 0; i < shape_count(&shape); i++)
        scales[i] = (uint8_t)(125 - i % (span + 1));
}

TEST(gpt_oss_keeps_its_layout_or_goes_exactly_to_nvfp4) {
    Builder file = {};
    // Large enough that an input-major matrix is written in several bands.
    builder_random(&file, EXPERTS "gate_up_proj_blocks", "U8", SHAPE(1, 4400, 64, 16), 1);
    add_exponents(&file, EXPERTS "gate_up_proj_scales", "U8", SHAPE(1, 4400, 64), 6);
    builder_gaussian(&file, EXPERTS "gate_up_proj_bias", "BF16", SHAPE(1, 4400), 1, 2);
    builder_gaussian(&file, LAYER "self_attn.o_proj.weight", "BF16", SHAPE(32, 32), 1, 3);
    Checkpoint *source = open_model(
        &file, "gpt-oss",
        "{\"quantization_config\": {\"quant_method\": \"mxfp4\"}, \"model_type\": \"gpt_oss\"}");
    Checkpoint *result =
        written(source, &(Job){"mxfp4:noclip", .glob = "*.experts.*", .exact = true});
    assert_stored(result, EXPERTS "gate_up_proj_blocks", "U8", SHAPE(1, 4400, 64, 16));
    assert_string_equal(declared(result, "quant_method"), "mxfp4");
    checkpoint_close(result);
    result = written(source, &(Job){"nvfp4", .glob = "*.experts.*", .exact = true});
    assert_stored(result, EXPERTS "gate_up_proj", "U8", SHAPE(1, 1024, 4400));
    assert_string_equal(declared(result, "quant_method"), "modelopt");
    checkpoint_close(result);
    checkpoint_close(
        written(source, &(Job){"nvfp4", "compressed-tensors", "*.experts.*", .exact = true}));
    assert_not_written(source, (Job){.target = "mxfp4"}, WRITE_REFUSED, "only experts");
    checkpoint_close(source);
}

TEST(gpt_oss_as_first_released_is_converted_too) {
    Builder file = {};
    builder_random(&file, "block.0.mlp.mlp1_weight.blocks", "U8", SHAPE(2, 8, 3, 16), 1);
    add_exponents(&file, "block.0.mlp.mlp1_weight.scales", "U8", SHAPE(2, 8, 3), 6);
    Checkpoint *source = open_model(&file, "first-release", nullptr);
    checkpoint_close(written(source, &(Job){"nvfp4", .exact = true}));
    Checkpoint *result = written(source, &(Job){"mxfp4:noclip", .exact = true});
    assert_stored(result, "block.0.mlp.mlp1_weight.scales", "U8", SHAPE(2, 8, 3));
    checkpoint_close(result);
    checkpoint_close(source);
}

static void add_fp8(Builder *file, const char *name, Shape shape) {
    uint8_t *codes = builder_random(file, name, "F8_E4M3", shape, 9);
    for (int64_t i = 0; i < shape_count(&shape); i++)
        codes[i] &= 0xbf;
}

static Checkpoint *deepseek_model(const char *folder, int32_t span) {
    Builder file = {};
    for (int32_t i = 0; i < 6; i++) {
        const char *module = text("layers.0.ffn.experts.%d.w%d", i / 3, i % 3 + 1);
        builder_random(&file, text("%s.weight", module), "I8", SHAPE(32, 32), (uint64_t)i);
        add_exponents(&file, text("%s.scale", module), "F8_E8M0", SHAPE(32, 2), span);
    }
    add_fp8(&file, "layers.0.engram.embed.weight", SHAPE(50, 64));
    add_exponents(&file, "layers.0.engram.embed.scale", "F8_E8M0", SHAPE(50, 2), 3);
    add_fp8(&file, "layers.0.attn.wq_a.weight", SHAPE(64, 64));
    add_exponents(&file, "layers.0.attn.wq_a.scale", "F8_E8M0", SHAPE(2, 2), 3);
    return open_model(&file, folder,
                      "{\"quantization_config\": {\"quant_method\": \"fp8\", "
                      "\"weight_block_size\": [32, 32], \"expert_dtype\": \"fp4\"}}");
}

TEST(deepseek_is_converted_in_its_own_layout) {
    Checkpoint *source = deepseek_model("deepseek", 17);
    Checkpoint *first = written(source, &(Job){"nvfp4", .glob = "*.experts.*", .exact = true});
    Checkpoint *second = written(first, &(Job){"mxfp4:noclip", .glob = "*.engram.*"});
    assert_stored(second, "layers.0.ffn.experts.1.w2.weight_scale", "F8_E4M3", SHAPE(32, 4));
    assert_stored(second, "layers.0.engram.embed.weight", "U8", SHAPE(50, 32));
    assert_stored(second, "layers.0.engram.embed.scale", "F8_E8M0", SHAPE(50, 2));
    assert_string_equal(declared(second, "expert_dtype"), "nvfp4");
    assert_string_equal(declared(second, "engram_dtype"), "fp4");
    assert_not_written(source, (Job){.target = "nvfp4"}, WRITE_REFUSED, "wq_a");
    assert_not_written(source, (Job){"nvfp4", .glob = "*.experts.0.*"}, WRITE_REFUSED, "experts.1");
    assert_not_written(source, (Job){"nvfp4", "modelopt", .glob = "*.experts.*"}, WRITE_REFUSED,
                       "cannot declare");
    checkpoint_close(second);
    checkpoint_close(first);
    checkpoint_close(source);
}

TEST(an_inexact_result_is_measured_but_not_kept) {
    Checkpoint *source = deepseek_model("wide-span", 22);
    Job job = {"nvfp4", .glob = "*.experts.*", .exact = true};
    assert_int_equal(run(source, &job), WRITE_INEXACT);
    assert_int_equal(job.report.summary.verdict, VERDICT_LOSSY);
    assert_int_equal(job.report.summary.measured, 6);
    assert_int_equal(entries_in(job.parent), 0);
    checkpoint_close(source);
}

TEST(block_fp8_keeps_its_layout) {
    Builder file = {};
    add_fp8(&file, "a.weight", SHAPE(130, 160));
    builder_floats(&file, "a.weight_scale_inv", "F32", SHAPE(2, 2), (float[]){1, 2, 3, 4});
    builder_gaussian(&file, "b.weight", "BF16", SHAPE(130, 160), 1, 1);
    Checkpoint *source =
        open_model(&file, "block", "{\"quantization_config\": {\"quant_method\": \"fp8\"}}");
    Checkpoint *result = written(source, &(Job){"fp8:block", .glob = "b.*"});
    assert_stored(result, "b.weight_scale_inv", "F32", SHAPE(2, 2));
    assert_not_written(source, (Job){"nvfp4", .glob = "b.*"}, WRITE_REFUSED,
                       "a.weight would stay fp8");
    checkpoint_close(written(source, &(Job){.target = "nvfp4"}));
    checkpoint_close(result);
    checkpoint_close(source);
}

TEST(a_mix_is_declared_where_the_layout_can) {
    Checkpoint *plain = dense_model("mixes");
    for (int32_t i = 0; i < 2; i++) {
        Checkpoint *first =
            written(plain, &(Job){"fp8:channel", .layout = i ? "compressed-tensors" : "modelopt"});
        Checkpoint *second = written(first, &(Job){"nvfp4", .glob = "*down_proj*"});
        assert_string_equal(declared(second, i ? "format" : "quant_algo"),
                            i ? "mixed-precision" : "MIXED_PRECISION");
        assert_string_equal(checkpoint_weight(second, LAYER "mlp.up_proj.weight")->format, "fp8");
        checkpoint_close(second);
        checkpoint_close(first);
    }
    checkpoint_close(plain);
}

TEST(requests_that_cannot_be_met_are_refused) {
    Checkpoint *source = dense_model("refusals");
    assert_not_written(source, (Job){"fp8", .glob = "*up_proj*"}, WRITE_REFUSED, "gate_proj");
    assert_not_written(source, (Job){.target = "int4"}, WRITE_REFUSED, "only be measured");
    assert_not_written(source, (Job){"fp8", .layout = "deepseek"}, WRITE_REFUSED, "unknown layout");
    assert_not_written(source, (Job){"fp8", .glob = "*norm*"}, WRITE_REFUSED, "none of");
    Job taken = {.target = "fp8"};
    choose_folder(&taken);
    assert_int_equal(mkdir(taken.folder, 0777), 0);
    assert_int_equal(run(source, &taken), WRITE_REFUSED);
    assert_int_equal(entries_in(taken.folder), 0);
    checkpoint_close(source);

    Builder file = {};
    builder_gaussian(&file, "w.weight", "BF16", SHAPE(4, 48), 1, 1);
    source = open_model(&file, "ragged", nullptr);
    assert_not_written(source, (Job){.target = "mxfp4"}, WRITE_REFUSED, "blocks of 32");
    checkpoint_close(source);
}

TEST(a_damaged_source_is_not_converted) {
    Builder file = {};
    builder_floats(&file, "w.weight", "F32", SHAPE(2, 32), (float[64]){1, [63] = NAN});
    Checkpoint *source = open_model(&file, "nan", nullptr);
    assert_not_written(source, (Job){.target = "mxfp4"}, WRITE_BAD_SOURCE, "NaN");
    assert_not_written(source, (Job){"nvfp4", .layout = "compressed-tensors"}, WRITE_BAD_SOURCE,
                       "NaN");
    checkpoint_close(source);

    source = dense_model("shrinking");
    assert_int_equal(truncate(source->shards[1].path, source->shards[1].size - 1), 0);
    assert_not_written(source, (Job){.target = "mxfp4"}, WRITE_BAD_SOURCE, "00002-of");
    checkpoint_close(source);
    source = open_checkpoint(scratch_path("shrinking"));
    assert_not_written(source, (Job){.target = "fp8"}, WRITE_BAD_SOURCE, "damaged");
    checkpoint_close(source);
}

static const char *contested;
static int fatal_signal;

static void interfere(void *context, const Weight *weight, const TrialResult *result,
                      const char *problem) {
    (void)weight, (void)result, (void)problem;
    if (fatal_signal)
        kill(0, fatal_signal); // the whole group, as a terminal does
    else if (contested)
        mkdir(contested, 0777);
    else
        ((Progress *)context)->cancelled = true;
}

TEST(a_failed_write_leaves_nothing) {
    Checkpoint *source = dense_model("failures");
    assert_not_written(source, (Job){"fp8", .sink = {.weight = interfere}}, WRITE_CANCELLED,
                       "cancelled");

    signal(SIGXFSZ, SIG_IGN); // as the program does
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){200000, limit.rlim_max}), 0);
    Job full = {.target = "fp8"};
    const WriteOutcome outcome = run(source, &full);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_int_equal(outcome, WRITE_FAILED);
    assert_non_null(strstr(full.error.message, "cannot write model-00002"));
    assert_int_equal(entries_in(full.parent), 0);

    Job raced = {"fp8", .sink = {.weight = interfere}};
    choose_folder(&raced);
    contested = raced.folder;
    assert_int_equal(run(source, &raced), WRITE_FAILED);
    assert_int_equal(entries_in(raced.parent), 1);
    assert_int_equal(entries_in(raced.folder), 0);
    checkpoint_close(source);
}

TEST(a_killed_write_leaves_nothing) {
    Checkpoint *source = dense_model("kills");
    for (int32_t i = 0; i < 2; i++) {
        Job job = {"nvfp4", .sink = {.weight = interfere}};
        choose_folder(&job);
        // Whatever cleans up inherits the pipe, so its end says that all is over.
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        const int chosen = i ? SIGKILL : SIGINT;
        const pid_t child = fork();
        if (child == 0) {
            signal(SIGINT, SIG_DFL);
            fatal_signal = chosen;
            _exit(setsid() < 0 ? -1 : (int)run(source, &job));
        }
        close(ends[1]);
        char byte = 0;
        int status = 0;
        assert_int_equal(read(ends[0], &byte, 1), 0);
        close(ends[0]);
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == chosen);
        assert_int_equal(entries_in(job.parent), 0);
    }
    assert_false(shard_changed(&source->shards[0]) || shard_changed(&source->shards[1]));
    checkpoint_close(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_target_reads_back_with_the_figures_of_its_trial),
        cmocka_unit_test(bytes_are_those_that_the_format_defines),
        cmocka_unit_test(side_files_are_copied_and_the_config_keeps_its_text),
        cmocka_unit_test(threads_change_nothing_and_a_reference_is_measured),
        cmocka_unit_test(stacks_become_separate_experts),
        cmocka_unit_test(input_major_stacks_are_blocked_along_their_inputs),
        cmocka_unit_test(gpt_oss_keeps_its_layout_or_goes_exactly_to_nvfp4),
        cmocka_unit_test(gpt_oss_as_first_released_is_converted_too),
        cmocka_unit_test(deepseek_is_converted_in_its_own_layout),
        cmocka_unit_test(an_inexact_result_is_measured_but_not_kept),
        cmocka_unit_test(block_fp8_keeps_its_layout),
        cmocka_unit_test(a_mix_is_declared_where_the_layout_can),
        cmocka_unit_test(requests_that_cannot_be_met_are_refused),
        cmocka_unit_test(a_damaged_source_is_not_converted),
        cmocka_unit_test(a_failed_write_leaves_nothing),
        cmocka_unit_test(a_killed_write_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

#include "tui/commands/usage/grammar.h"

#include "model/support/memory.h"
#include "quant/target.h"

const Option grammar_options[OPTION_COUNT] = {
    [OPTION_STORED] = {.name = "stored", .help = "List the stored tensors instead of the weights"},
    [OPTION_WEIGHT] = {.name = "weight", .value = "NAME", .help = "Start at this weight"},
    [OPTION_AT] = {.name = "at",
                   .value = "I,J[,K]",
                   .help = "The value's index, with a number for each axis"},
    [OPTION_TO] = {.name = "to",
                   .value = "TARGET[,...]",
                   .help = "The formats to try; all tries every one",
                   .choices = "all",
                   .takes_target = true,
                   .is_list = true},
    [OPTION_INPUT] = {.name = "input",
                      .value = "ones|one-hot:K|gaussian|FILE.npy",
                      .help = "The input x: one generated row, or the rows of a file",
                      .choices = "ones one-hot:0 gaussian",
                      .takes_path = true},
    [OPTION_WEIGHTS] = {.name = "weights",
                        .value = "TARGET",
                        .help = "Quantise W first",
                        .takes_target = true},
    [OPTION_ACTIVATIONS] = {.name = "activations",
                            .value = "TARGET",
                            .help = "Quantise x first",
                            .takes_target = true},
    [OPTION_INPUT_SCALE] = {.name = "input-scale",
                            .value = "stored|dynamic|X",
                            .help = "The global scale of x; by default the stored one, if any",
                            .choices = "stored dynamic"},
    [OPTION_AGAINST] = {.name = "against",
                        .value = "FILE.npy",
                        .help = "Compare this output with the product",
                        .takes_path = true},
    [OPTION_TIES] = {.name = "ties",
                     .value = "even|zero",
                     .help = "Round midpoints to even (the default) or toward zero",
                     .choices = "even zero"},
    [OPTION_REF] = {.name = "ref",
                    .value = "PATH",
                    .help = "The reference, such as the unquantised model",
                    .takes_path = true},
    [OPTION_RENAME] = {.name = "rename",
                       .value = "FROM=TO",
                       .help = "Change PATH's names before pairing; repeatable",
                       .repeats = true},
    [OPTION_EXACT] = {.name = "exact", .help = "Exit 1 unless the verdict is lossless"},
    [OPTION_MAX_REL_RMS] = {.name = "max-rel-rms",
                            .value = "X",
                            .help = "Exit 1 if any matrix errs more, is unpaired or is not finite"},
    [OPTION_OUTPUT_FILE] = {.name = "output",
                            .letter = 'o',
                            .value = "FILE.npy",
                            .help = "Write float32 values to this new file",
                            .takes_path = true},
    [OPTION_OUTPUT_FOLDER] = {.name = "output",
                              .letter = 'o',
                              .value = "DIR",
                              .help = "Write the converted checkpoint to this new folder",
                              .takes_path = true},
    [OPTION_LAYOUT] = {.name = "layout",
                       .value = "NAME",
                       .help = "With -o: modelopt or compressed-tensors",
                       .choices = "modelopt compressed-tensors"},
    [OPTION_SLICE] = {.name = "slice",
                      .value = "RANGES",
                      .help = "Only a part, as NumPy indexes it: 3,0:128,-64:"},
    [OPTION_QUICK] = {.name = "quick", .help = "Read only headers, configuration and scales"},
    [OPTION_STRICT] = {.name = "strict", .help = "Exit 1 on warnings too"},
    [OPTION_TEST] = {.name = "test", .help = "Test and time every kernel on each device"},
    [OPTION_NO_MOUSE] = {.name = "no-mouse", .help = "Leave the mouse to the terminal"},
    [OPTION_JSON] = {.name = "json", .help = "Print one JSON document instead of a table"},
    [OPTION_MATCH] = {.name = "match",
                      .value = "GLOB",
                      .help = "Only the weights whose names match; repeatable",
                      .repeats = true},
    [OPTION_EXPERT] = {.name = "expert",
                       .value = "N",
                       .help = "Only this matrix of each stack of experts"},
    [OPTION_READ_AS] = {.name = "read-as",
                        .value = "READING",
                        .help = "Read the selected weights of PATH another way",
                        .choices = "nibbles=low-first nibbles=high-first scales=linear "
                                   "scales=swizzled global=multiply global=divide transposed "
                                   "gate-up=halves gate-up=swapped gate-up=interleaved rope=halves "
                                   "rope=interleaved codebook=3inst codebook=mcg codebook=mul1 "
                                   "zeros=v1 zeros=v2",
                        .is_list = true},
    [OPTION_DEVICE] = {.name = "device",
                       .value = "DEVICE",
                       .help = "auto (the default), cpu, cuda[:N] or hip[:N]",
                       .choices = "auto cpu cuda hip"},
    [OPTION_THREADS] = {.name = "threads",
                        .value = "N",
                        .help = "How many threads to use; by default one for each core"},
    [OPTION_HELP] = {.name = "help", .letter = 'h', .help = "Show how to use a command"},
    [OPTION_VERSION] = {.name = "version", .help = "Show the version and the back ends"},
};

#define BIT(name) OPTION_BIT(OPTION_##name)

const Command grammar_commands[COMMAND_COUNT] = {
    [COMMAND_BROWSE] = {.name = "",
                        .operands = OPERANDS_ANY_PATHS,
                        .optional = BIT(REF) | BIT(WEIGHT) | BIT(AT) | BIT(NO_MOUSE),
                        .summary = "Browse a checkpoint, down to its bits",
                        .description = "With no PATH it offers those nearby and in the Hugging "
                                       "Face cache. Without a terminal it prints what ls does.",
                        .example = "model-nvfp4 --ref model-bf16"},
    [COMMAND_DEMO] = {.name = "demo",
                      .operands = OPERANDS_FOLDER,
                      .optional = BIT(NO_MOUSE),
                      .summary = "Browse generated sample checkpoints",
                      .description = "With DIR it only writes them there.",
                      .example = "demo samples"},
    [COMMAND_LS] = {.name = "ls",
                    .operands = OPERANDS_PATHS,
                    .optional = BIT(STORED),
                    .summary = "List the weights, with format, shape and size",
                    .description = "Reads headers only, and exits 1 if they show an error.",
                    .example = "ls model --match '*.layers.0.*'"},
    [COMMAND_BLOCK] = {.name = "block",
                       .operands = OPERANDS_PATH_WEIGHT,
                       .required = BIT(AT),
                       .summary = "Trace one value from its bytes to its number",
                       .description = "Shows the whole block that shares its scale too.",
                       .example = "block model model.layers.3.mlp.down_proj.weight --at 17,65"},
    [COMMAND_STATS] = {.name = "stats",
                       .operands = OPERANDS_PATHS,
                       .summary = "Give statistics and a histogram of each weight",
                       .description = "Covers every value, and exits 1 only if something could "
                                      "not be read.",
                       .example = "stats model --match '*.experts.*' --expert 7"},
    [COMMAND_DUMP] = {.name = "dump",
                      .operands = OPERANDS_PATH_WEIGHT,
                      .required = BIT(OUTPUT_FILE),
                      .optional = BIT(SLICE),
                      .summary = "Write a decoded weight as a NumPy file",
                      .description = "The file appears complete or not at all, and never replaces "
                                     "another.",
                      .example = "dump model lm_head.weight -o head.npy --slice 0:100"},
    [COMMAND_COMPARE] = {.name = "compare",
                         .operands = OPERANDS_PATH_REFERENCE,
                         .optional = BIT(EXACT) | BIT(MAX_REL_RMS) | BIT(RENAME),
                         .summary = "Measure the error of each weight against a reference",
                         .description = "Pairs weights by name and by known conventions. The "
                                        "verdict covers every value: nothing-compared, "
                                        "incomplete, lossy or lossless.",
                         .example = "compare model-nvfp4 model-mxfp4 --exact"},
    [COMMAND_TRANSCODE] = {.name = "transcode",
                           .operands = OPERANDS_PATHS,
                           .required = BIT(TO),
                           .optional = BIT(TIES) | BIT(REF) | BIT(RENAME) | BIT(EXACT) |
                                       BIT(OUTPUT_FOLDER) | BIT(LAYOUT),
                           .summary = "Measure what other formats would cost, or convert to one",
                           .description = "Without --match it takes the linear layers. With -o it "
                                          "writes a whole checkpoint in one MXFP4, NVFP4 or FP8 "
                                          "target.",
                           .example = "transcode model --to nvfp4,mxfp4,fp8"},
    [COMMAND_MATMUL] = {.name = "matmul",
                        .operands = OPERANDS_PATH_WEIGHT,
                        .required = BIT(INPUT),
                        .optional = BIT(WEIGHTS) | BIT(ACTIVATIONS) | BIT(INPUT_SCALE) |
                                    BIT(AGAINST) | BIT(TIES) | BIT(OUTPUT_FILE),
                        .summary = "Compute x W^T as a quantised kernel should",
                        .description = "With FP4 on both sides it works block by block on the "
                                       "codes and scales.",
                        .example = "matmul model w --input x.npy --activations nvfp4 "
                                   "--against y.npy"},
    [COMMAND_CHECK] = {.name = "check",
                       .operands = OPERANDS_PATHS,
                       .optional = BIT(REF) | BIT(RENAME) | BIT(QUICK) | BIT(STRICT),
                       .summary = "Find why a checkpoint fails to load or gives garbage",
                       .description = "Exits 1 on errors. With --ref it also names misreadings, "
                                      "such as swapped nibbles.",
                       .example = "check model-nvfp4 --ref model-bf16"},
    [COMMAND_DEVICES] = {.name = "devices",
                         .operands = OPERANDS_NONE,
                         .optional = BIT(TEST),
                         .summary = "List the CPU and the GPUs",
                         .description = "Says why any back end is unavailable.",
                         .example = "devices --test"},
};

bool option_is_common(OptionId id) {
    return id >= OPTION_JSON;
}

OptionId option_namesake(OptionId id) {
    OptionId first = 0;
    while (strcmp(grammar_options[first].name, grammar_options[id].name) != 0)
        first++;
    return first;
}

bool command_takes(const Command *command, OptionId id) {
    return option_is_common(id) || (command->required | command->optional) & OPTION_BIT(id);
}

const char *option_synopsis(Arena *arena, OptionId id) {
    const Option *option = &grammar_options[id];
    if (!option->value)
        return arena_printf(arena, "--%s", option->name);
    return option->letter ? arena_printf(arena, "-%c %s", option->letter, option->value)
                          : arena_printf(arena, "--%s %s", option->name, option->value);
}

const char *option_heading(Arena *arena, OptionId id) {
    const Option *option = &grammar_options[id];
    const char *brief = option->letter ? arena_printf(arena, "-%c, ", option->letter) : "";
    return arena_printf(arena, "%s--%s%s%s", brief, option->name, option->value ? " " : "",
                        option->value ? option->value : "");
}

const char *option_choices(Arena *arena, OptionId id) {
    const Option *option = &grammar_options[id];
    const char *choices = option->choices ? option->choices : "";
    for (int32_t i = 0; option->takes_target && i < target_count(); i++)
        choices = arena_printf(arena, "%s%s%s", choices, *choices ? " " : "", target_at(i)->name);
    return choices;
}

const char *command_synopsis(Arena *arena, const Command *command) {
    static const char *const operands[] = {
        [OPERANDS_NONE] = "",          [OPERANDS_ANY_PATHS] = " [PATH...]",
        [OPERANDS_FOLDER] = " [DIR]",  [OPERANDS_PATH_WEIGHT] = " PATH WEIGHT",
        [OPERANDS_PATHS] = " PATH...", [OPERANDS_PATH_REFERENCE] = " PATH REFERENCE",
    };
    const char *text = arena_printf(arena, "quantscope%s%s%s", *command->name ? " " : "",
                                    command->name, operands[command->operands]);
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (command->required & OPTION_BIT(id))
            text = arena_printf(arena, "%s %s", text, option_synopsis(arena, id));
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (command->optional & OPTION_BIT(id))
            text = arena_printf(arena, "%s [%s]", text, option_synopsis(arena, id));
    return text;
}

const char grammar_about[] = "A terminal inspector for quantised model checkpoints.";

const char grammar_paths[] =
    "PATH is a safetensors or GGUF file, an index, a folder, or org/model in the local Hugging "
    "Face cache. Several files open as one checkpoint.";

const char grammar_statuses[] =
    "The exit status is 0 when done, 1 when something was found wrong, and 2 when the command "
    "could not run.";

#include "tui/commands/inputs.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "model/reading.h"
#include "model/role.h"
#include "tui/text.h"

constexpr int32_t ERRORS_SHOWN = 5;

static void tell_errors(const Checkpoint *checkpoint) {
    int64_t errors = 0;
    for (int64_t i = 0; i < checkpoint->findings.count; i++) {
        const Finding *finding = &checkpoint->findings.items[i];
        if (finding->severity == SEVERITY_ERROR && ++errors <= ERRORS_SHOWN)
            print_notice("%s: %s: %s", checkpoint->name, finding->kind, finding->message);
    }
    if (errors > ERRORS_SHOWN)
        print_notice("%s has %s more errors, which quantscope check lists", checkpoint->name,
                     text_integer(errors - ERRORS_SHOWN).text);
}

static bool open_checkpoints(Invocation *invocation, Texts paths, const char *reference) {
    const int32_t threads = invocation->runner.threads;
    invocation->checkpoint = checkpoint_open(paths.items, paths.count, threads, &invocation->error);
    if (!invocation->checkpoint)
        return false;
    const CommandId command = invocation->arguments->command;
    if (command != COMMAND_LS && command != COMMAND_CHECK) // which report them in full
        tell_errors(invocation->checkpoint);
    if (!reference)
        return true;
    invocation->reference = checkpoint_open(&reference, 1, threads, &invocation->error);
    if (invocation->reference)
        tell_errors(invocation->reference);
    return invocation->reference != nullptr;
}

static bool select_named(Invocation *invocation, const char *name) {
    const Weight *weight = checkpoint_resolve(invocation->checkpoint, name, &invocation->error);
    if (!weight)
        return false;
    invocation->selection.weights = NEW(const Weight *, 1);
    invocation->selection.weights[invocation->selection.count++] = weight;
    return true;
}

static bool select_linear_layers(Invocation *invocation) {
    Selection *selection = &invocation->selection;
    const int64_t count = selection->count;
    selection->count = 0;
    for (int64_t i = 0; i < count; i++)
        if (weight_is_linear(selection->weights[i]))
            selection->weights[selection->count++] = selection->weights[i];
    return selection->count > 0 || invocation->checkpoint->incomplete ||
           invocation->checkpoint->partial ||
           error_set(&invocation->error, "%s has no linear layers; choose weights with --match",
                     invocation->checkpoint->name);
}

// In a run on one shard, the weights of the others count too.
static bool any_match(const Checkpoint *checkpoint, Texts globs) {
    for (int64_t i = 0; i < checkpoint->weight_names.count; i++)
        for (int32_t glob = 0; glob < globs.count; glob++)
            if (fnmatch(globs.items[glob], checkpoint->weights[i].name, 0) == 0)
                return true;
    return false;
}

static bool select_matching(Invocation *invocation) {
    const Arguments *arguments = invocation->arguments;
    const Texts globs = arguments->options[OPTION_MATCH];
    const Checkpoint *checkpoint = invocation->checkpoint;
    invocation->selection =
        checkpoint_select(checkpoint, globs.items, globs.count, invocation->selection.expert);
    if (globs.count == 0)
        return arguments->command != COMMAND_TRANSCODE || select_linear_layers(invocation);
    // Weights that damage hides, or that only the reference or other shards have, are no slip.
    if (invocation->selection.count > 0 || checkpoint->incomplete ||
        option_given(arguments, OPTION_STORED) ||
        (arguments->command != COMMAND_LS && any_match(checkpoint, globs)) ||
        (arguments->command == COMMAND_COMPARE && any_match(invocation->reference, globs)))
        return true;
    return error_set(&invocation->error,
                     "nothing in %s matches '%s'%s; a glob must cover a whole weight name, as in "
                     "'*.mlp.*', and quantscope ls lists the names",
                     checkpoint->name, globs.items[0], globs.count > 1 ? " or the others" : "");
}

static bool check_expert(Invocation *invocation) {
    const Selection *selection = &invocation->selection;
    if (selection->expert < 0)
        return true;
    int64_t most = 0;
    for (int64_t i = 0; i < selection->count; i++)
        if (weight_is_stack(selection->weights[i]))
            most = max_i64(most, selection->weights[i]->matrices);
    if (most == 0)
        print_notice("--expert changes nothing, as no selected weight is a stack of experts");
    return most == 0 || selection->expert < most ||
           error_set(&invocation->error, "there is no expert %" PRId64 ": they are 0 to %" PRId64,
                     selection->expert, most - 1);
}

static void apply_reading(Invocation *invocation, const char *reading) {
    const Selection *selection = &invocation->selection;
    Error first_reason;
    Error reason;
    int64_t left = 0;
    for (int64_t i = 0; i < selection->count; i++) {
        const Weight *weight = selection->weights[i];
        if (!checkpoint_read_as(invocation->checkpoint, weight, reading, &reason) && !left++)
            first_reason = reason;
    }
    if (left == 1)
        print_notice("note: %s, so it stays as it is", first_reason.message);
    else if (left > 1)
        print_notice("note: --read-as leaves %s weights as they are. For one, %s",
                     text_integer(left).text, first_reason.message);
}

static bool pair_up(Invocation *invocation) {
    const Texts globs = invocation->arguments->options[OPTION_MATCH];
    const Texts renames = invocation->arguments->options[OPTION_RENAME];
    for (int32_t i = 0; i < renames.count; i++)
        if (!strchr(renames.items[i], '='))
            return error_set(&invocation->error, "--rename takes FROM=TO, not '%s'",
                             renames.items[i]);
    if (!invocation->reference)
        return renames.count == 0 || error_set(&invocation->error, "--rename needs --ref");
    invocation->pairing = pairing_create(&(PairingRequest){.subject = invocation->checkpoint,
                                                           .reference = invocation->reference,
                                                           .selection = &invocation->selection,
                                                           .globs = globs.items,
                                                           .glob_count = globs.count,
                                                           .renames = renames.items,
                                                           .rename_count = renames.count});
    return true;
}

bool inputs_open(Invocation *invocation, Texts operands) {
    const Arguments *arguments = invocation->arguments;
    const Operands kind = grammar_commands[arguments->command].operands;
    const char *weight = kind == OPERANDS_PATH_WEIGHT ? operands.items[--operands.count] : nullptr;
    const char *reference = kind == OPERANDS_PATH_REFERENCE ? operands.items[--operands.count]
                                                            : option_text(arguments, OPTION_REF);
    if (!open_checkpoints(invocation, operands, reference) ||
        !(weight ? select_named(invocation, weight) : select_matching(invocation)) ||
        !check_expert(invocation))
        return false;
    if (option_given(arguments, OPTION_READ_AS))
        apply_reading(invocation, option_text(arguments, OPTION_READ_AS));
    return pair_up(invocation);
}

void inputs_close(Invocation *invocation) {
    if (invocation->pairing)
        pairing_destroy(invocation->pairing);
    if (invocation->reference)
        checkpoint_close(invocation->reference);
    if (invocation->checkpoint)
        checkpoint_close(invocation->checkpoint);
    free(invocation->selection.weights);
}

bool inputs_may_be_hidden(const Invocation *invocation) {
    const Texts globs = invocation->arguments->options[OPTION_MATCH];
    bool all_named = globs.count > 0;
    for (int32_t i = 0; i < globs.count; i++)
        all_named &= checkpoint_weight(invocation->checkpoint, globs.items[i]) != nullptr;
    return invocation->checkpoint->incomplete && !all_named;
}

const Weight *inputs_weight(Invocation *invocation) {
    const Weight *weight = invocation->selection.weights[0];
    if (!weight->problem)
        return weight;
    error_set(&invocation->error, "%s cannot be decoded: %s", weight->name, weight->problem);
    return nullptr;
}

bool inputs_leave_input_major(const Invocation *invocation, const Weight *weight) {
    const Checkpoint *checkpoint = invocation->checkpoint;
    return !option_given(invocation->arguments, OPTION_READ_AS) &&
           weight_is_input_major(checkpoint, weight, checkpoint_architecture(checkpoint));
}

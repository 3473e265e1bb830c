#include "tui/commands/command.h"

#include <errno.h>

#include "gpu/device.h"
#include "model/reading.h"
#include "tui/commands/inputs.h"
#include "tui/commands/output/meter.h"

constexpr int32_t THREAD_LIMIT = 1024;

static bool read_common_options(Invocation *invocation) {
    const Arguments *arguments = invocation->arguments;
    Error *error = &invocation->error;
    int64_t threads = default_thread_count();
    const char *reading = option_text(arguments, OPTION_READ_AS);
    if (!option_integer(arguments, OPTION_THREADS, 1, THREAD_LIMIT, &threads, error) ||
        !option_integer(arguments, OPTION_EXPERT, 0, INT32_MAX, &invocation->selection.expert,
                        error) ||
        (reading && !reading_valid(reading, error)))
        return false;
    invocation->runner.threads = (int32_t)threads;
    return true;
}

bool command_start_device(Invocation *invocation) {
    const char *named = option_text(invocation->arguments, OPTION_DEVICE);
    const char *choice = named ? named : "auto";
    invocation->runner.device = device_create(choice);
    if (!invocation->runner.device)
        return error_set(&invocation->error, "--device takes %s, not '%s'",
                         grammar_options[OPTION_DEVICE].help, choice);
    char reason[256];
    return device_start(invocation->runner.device, reason, sizeof reason) ||
           error_set(&invocation->error, "%s is unavailable: %s; see quantscope devices", choice,
                     reason);
}

// The browser starts its own device, since it never waits for one.
static bool prepare(Invocation *invocation) {
    const Arguments *arguments = invocation->arguments;
    const Operands operands = grammar_commands[arguments->command].operands;
    if (!read_common_options(invocation))
        return false;
    if (operands == OPERANDS_ANY_PATHS || operands == OPERANDS_FOLDER)
        return true;
    return command_start_device(invocation) &&
           (operands == OPERANDS_NONE || inputs_open(invocation, arguments->operands));
}

static void finish_device(Invocation *invocation) {
    Device *device = invocation->runner.device;
    if (!device)
        return;
    char text[512] = "cpu";
    if (invocation->runner.progress->used_gpu)
        device_label(device, text, sizeof text);
    if (invocation->json && emit_started(invocation->json))
        emit_text(invocation->json, "device", text);
    while (device_take_notice(device, text, sizeof text))
        print_notice("%s", text);
    device_destroy(device);
}

// What a merge of per-shard runs needs, to see that none is missing.
static void emit_shards(Emitter *json, const Checkpoint *checkpoint) {
    emit_array(json, "shards");
    for (int64_t i = 0; i < checkpoint->shard_count; i++)
        if (checkpoint->shards[i].asked)
            emit_text(json, nullptr, checkpoint->shards[i].name);
    emit_close(json);
    emit_integer(json, "model_shards", checkpoint->shard_count + checkpoint->hidden_shards);
}

Status command_flush(Status status) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    print_notice("cannot write to standard output: %s", strerror(errno ? errno : EIO));
    return STATUS_FAILED;
}

Status command_run(const Arguments *arguments, Status (*run)(Invocation *invocation)) {
    Progress progress = {};
    Emitter json = {.file = stdout};
    Invocation invocation = {.arguments = arguments,
                             .runner = {.progress = &progress},
                             .json = option_given(arguments, OPTION_JSON) ? &json : nullptr,
                             .selection = {.expert = -1}};
    Status status = STATUS_FAILED;
    if (prepare(&invocation)) {
        // JSON on a terminal leaves no whole line free for a meter.
        const bool metered =
            invocation.runner.device && !(invocation.json && console_is_terminal());
        const char *name = grammar_commands[arguments->command].name;
        Meter *meter = metered ? meter_start(name, &invocation.runner) : nullptr;
        status = run(&invocation);
        meter_stop(meter);
    }
    const char *message = *invocation.error.message ? invocation.error.message : nullptr;
    emit_unwind(&json);
    if (invocation.json && (emit_started(&json) || status != STATUS_FAILED))
        emit_text_if_any(&json, "error", message);
    if (emit_started(&json) && invocation.checkpoint && invocation.checkpoint->partial)
        emit_shards(&json, invocation.checkpoint);
    finish_device(&invocation);
    if (emit_started(&json))
        emit_finish(&json);
    errno = 0;
    status = command_flush(status);
    if (message)
        print_notice("%s", message);
    inputs_close(&invocation);
    return status;
}

// What every command is given: its arguments, with the device started and the inputs open.
// Progress, the JSON document's braces and failures of standard output are seen to around it.
#pragma once

#include "model/analysis/pairing.h"
#include "model/analysis/runner.h"
#include "tui/commands/output/console.h"
#include "tui/commands/output/finding.h"
#include "tui/commands/output/json.h"
#include "tui/commands/output/table.h"
#include "tui/commands/usage/arguments.h"

typedef enum {
    STATUS_DONE,
    STATUS_FOUND,  // it ran, and found something wrong
    STATUS_FAILED, // it could not run
} Status;

typedef struct {
    const Arguments *arguments;
    Runner runner;
    Emitter *json; // inside the document's object; nullptr when a table is wanted
    Error error;   // printed afterwards, if it is set
    // The rest is set as far as the command's operands and options call for it.
    Checkpoint *checkpoint; // with --read-as applied
    Selection selection;    // by --match and --expert, or of the WEIGHT operand alone
    Checkpoint *reference;
    Pairing *pairing;
} Invocation;

// Sets the error, so that a command can `return command_fail(...)`.
#define command_fail(invocation, ...) (error_set(&(invocation)->error, __VA_ARGS__), STATUS_FAILED)

// Runs a command from start to finish, and says what went wrong.
Status command_run(const Arguments *arguments, Status (*run)(Invocation *invocation));

// For a command that opens its inputs itself. False if the device of --device is unavailable.
bool command_start_device(Invocation *invocation);

// Flushes standard output; if that or any earlier write failed, says so and gives STATUS_FAILED.
Status command_flush(Status status);

Status command_block(Invocation *invocation);
Status command_browse(Invocation *invocation);
Status command_check(Invocation *invocation);
Status command_compare(Invocation *invocation);
Status command_demo(Invocation *invocation);
Status command_devices(Invocation *invocation);
Status command_dump(Invocation *invocation);
Status command_ls(Invocation *invocation);
Status command_matmul(Invocation *invocation);
Status command_stats(Invocation *invocation);
Status command_transcode(Invocation *invocation);

// Opens what a command works on: the checkpoint, the selected weights and the reference.
#pragma once

#include "tui/commands/command.h"

// `operands` are those of the command. Call inputs_close afterwards, even if it fails.
bool inputs_open(Invocation *invocation, Texts operands);
void inputs_close(Invocation *invocation);

// Whether damage may hide weights that --match would have selected.
bool inputs_may_be_hidden(const Invocation *invocation);

// The weight of a command that takes one; nullptr, with the error set, if it cannot be decoded.
const Weight *inputs_weight(Invocation *invocation);

// Whether a weight is stored [in, out], and --read-as has not said what to make of that.
bool inputs_leave_input_major(const Invocation *invocation, const Weight *weight);

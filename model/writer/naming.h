// The names and shapes of the tensors that a converted weight becomes.
#pragma once

#include "model/writer/plan.h"

// Decides how the weight divides into modules, and adds their tensors to the plan's output.
bool name_conversion(Plan *plan, Conversion *conversion, Error *error);

// The size of a block of values that has one stored scale; WHOLE_AXIS for a whole row.
Position scale_block(const Plan *plan);

// The module that a config would name for a weight: "mlp.experts" for a stack of them.
const char *declared_module(Arena *arena, const Weight *weight);

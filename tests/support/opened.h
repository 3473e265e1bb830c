// Questions to an open checkpoint. Each fails the test where the answer is not there.
#pragma once

#include "tests/support/builder.h"

// Writes the builder as FOLDER/model.safetensors, beside a config.json unless `config` is nullptr,
// and opens the folder. In the config, ' stands for ".
Checkpoint *open_built(Builder *builder, const char *folder, const char *config);

// JSON written with ' for ". Valid until the test program ends.
const char *json_quoted(const char *text);

const Weight *weight_named(const Checkpoint *checkpoint, const char *name);
const Finding *finding_of_kind(const Checkpoint *checkpoint, const char *kind);

// All the values in C order, to be freed. Those that the block view would explain are the same.
float *decode_weight(const Weight *weight);

// The kinds of all the findings in order, with commas between.
#define assert_findings(checkpoint, kinds) assert_string_equal(finding_kinds(checkpoint), kinds)
const char *finding_kinds(const Checkpoint *checkpoint);

// "NAME FORMAT" for all the weights, with commas between, and "!" after one with a problem.
#define assert_weights(checkpoint, listed) assert_string_equal(weight_list(checkpoint), listed)
const char *weight_list(const Checkpoint *checkpoint);

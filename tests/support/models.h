// Small models for tests, and comparisons between them.
#pragma once

#include "model/analysis/compare.h"
#include "tests/support/builder.h"

// A formatted text that lasts as long as the test program.
[[gnu::format(printf, 1, 2)]] const char *text(const char *format, ...);

// Writes `folder`/model.safetensors and, unless `config` is nullptr, its config.json, and opens
// them.
Checkpoint *open_model(Builder *builder, const char *folder, const char *config);

typedef struct {
    Pairing *pairing;
    CompareSummary summary;
} Comparison;

// `glob` and `rename` may be nullptr. Destroy the pairing afterwards.
Comparison compare_models(const Checkpoint *subject, const Checkpoint *reference, const char *glob,
                          const char *rename);

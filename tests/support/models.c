#include "tests/support/models.h"

#include <stdio.h>

#include "tests/support/testing.h"

const char *text(const char *format, ...) {
    static Arena texts;
    char formatted[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(formatted, sizeof formatted, format, arguments);
    va_end(arguments);
    return arena_text(&texts, formatted, strlen(formatted));
}

Checkpoint *open_model(Builder *builder, const char *folder, const char *config) {
    builder_write(builder, text("%s/model.safetensors", folder));
    if (config)
        write_text(text("%s/config.json", folder), config);
    return open_checkpoint(scratch_path(folder));
}

Comparison compare_models(const Checkpoint *subject, const Checkpoint *reference, const char *glob,
                          const char *rename) {
    const Selection selection = checkpoint_select(subject, &glob, glob != nullptr, -1);
    Comparison comparison = {
        .pairing = pairing_create(&(PairingRequest){subject, reference, &selection, &glob,
                                                    glob != nullptr, &rename, rename != nullptr}),
    };
    Progress progress = {};
    assert_true(compare_run(&(Runner){.threads = 2, .progress = &progress}, comparison.pairing,
                            &(CompareSink){}, &comparison.summary));
    free(selection.weights);
    return comparison;
}

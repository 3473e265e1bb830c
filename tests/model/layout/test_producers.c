// Checkpoints that the producers' own libraries packed, against the values that they decode.
// fixtures/producers/generate.py makes both.
#include "tests/support/testing.h"

#include <stdio.h>

#include "tests/support/codecs.h"
#include "tests/support/opened.h"

static uint32_t checksum(const Weight *weight) {
    float *values = decode_weight(weight);
    uint32_t crc = 0;
    for (int64_t i = 0; i < weight_values(weight); i++)
        crc = crc32_add(crc, float_bits(values[i] + 0.0F), sizeof *values);
    free(values);
    return crc;
}

static void check_weight(const char *folder, const char *name, const char *expected) {
    char *path = memory_printf(FIXTURES "/producers/%s", folder);
    Checkpoint *checkpoint = open_checkpoint(path);
    const Weight *weight = weight_named(checkpoint, name);
    char *actual = memory_printf("%s %lld %08x", weight->format, (long long)weight_values(weight),
                                 checksum(weight));
    if (strcmp(actual, expected) != 0)
        fail_msg("%s in %s is %s, not %s", name, folder, actual, expected);
    assert_findings(checkpoint, "");
    checkpoint_close(checkpoint);
    free(actual);
    free(path);
}

TEST(every_weight_decodes_as_its_producer_does) {
    FILE *list = fopen(FIXTURES "/producers/expected.txt", "r");
    char folder[64];
    char name[64];
    char expected[64];
    int32_t count = 0;
    for (; fscanf(list, "%63s %63s %63[^\n]", folder, name, expected) == 3; count++)
        check_weight(folder, name, expected);
    assert_true(feof(list) && count > 0);
    fclose(list);
}

TEST(any_gguf_split_opens_the_whole_model) {
    Checkpoint *checkpoint = open_checkpoint(FIXTURES "/producers/gguf/model-00002-of-00002.gguf");
    assert_weights(checkpoint, "BF16.weight bf16, Q4_1.weight q4_1, Q8_0.weight q8_0");
    assert_int_equal(weight_named(checkpoint, "Q4_1.weight")->matrices, 2);
    assert_string_equal(checkpoint_architecture(checkpoint), "llama");
    assert_int_equal(checkpoint_setting(checkpoint, "num_hidden_layers", 0), 3);
    checkpoint_close(checkpoint);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_weight_decodes_as_its_producer_does),
        cmocka_unit_test(any_gguf_split_opens_the_whole_model),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

// Headers as writers spell them, and as damage leaves them.
#include "tests/support/testing.h"

#include "tests/support/opened.h"
#include "tests/support/program.h"

#define ENTRY(name, range) "'" name "':{'dtype':'U8','shape':[4],'data_offsets':[" range "]}"

// The data is the bytes 1, 2, 3 and so on.
static Checkpoint *open_header(const char *header, int64_t data_bytes) {
    const int64_t length = (int64_t)strlen(header);
    uint8_t *bytes = NEW(uint8_t, 8 + length + max_i64(data_bytes, 0));
    uint8_t *data = mempcpy(mempcpy(bytes, &length, 8), json_quoted(header), (size_t)length);
    for (int64_t i = 0; i < data_bytes; i++)
        data[i] = (uint8_t)(i + 1);
    const char *path = write_bytes("raw.safetensors", bytes, 8 + length + data_bytes);
    free(bytes);
    return open_checkpoint(path);
}

TEST(every_dtype_decodes) {
    static const struct {
        const char *dtype;
        uint64_t code;
        float value;
    } cases[] = {
        {"BOOL", 1, 1},
        {"U8", 0xfe, 254},
        {"I8", 0xfe, -2},
        {"U16", 0xfffe, 65534},
        {"I16", 0xfffe, -2},
        {"U32", 0x80000000, 0x1p31F},
        {"I32", 0xfffffffe, -2},
        {"U64", 1ULL << 63, 0x1p63F},
        {"I64", UINT64_MAX, -1},
        {"F16", 0x3e00, 1.5F},
        {"BF16", 0x3fc0, 1.5F},
        {"F32", 0x3fc00000, 1.5F},
        {"F64", 0x3ff8ULL << 48, 1.5F},
        {"C64", 0x3fc00000, 1.5F},
        {"F8_E4M3", 0x7e, 448},
        {"F8_E5M2", 0x7b, 57344},
        {"F8_E4M3FNUZ", 0x7f, 240},
        {"F8_E5M2FNUZ", 0x7f, 57344},
        {"F8_E8M0", 126, 0.5F},
        {"F6_E2M3", 0x3f, -7.5F},
        {"F6_E3M2", 0x1f, 28},
        {"F4", 0x1f, -6},
    };
    for (int32_t i = 0; i < COUNT_OF(cases); i++) {
        Builder file = {};
        builder_add(&file, "t", cases[i].dtype, SHAPE(4, 1), (uint64_t[4]){cases[i].code});
        Checkpoint *checkpoint = open_built(&file, "dtype", nullptr);
        float *values = decode_weight(checkpoint->weights);
        assert_int_equal(strcasecmp(checkpoint->weights->format, cases[i].dtype), 0);
        assert_near(values[0], cases[i].value, 0);
        assert_findings(checkpoint, "");
        checkpoint_close(checkpoint);
        free(values);
    }
}

TEST(spelling_does_not_matter) {
    static const char *const headers[] = {
        "{" ENTRY("a", "0,4") "}",
        "{" ENTRY("\\u0061", "0, 4") ",'__metadata__':null}   ",
        " {\r\n\t'a' : { 'data_offsets' : [ 0 , 4 ] , 'shape' : [\n4\n] , 'dtype' : 'U8' } }\n",
        "{'__metadata__':{'k':'{\\'v\\':[1}'},'a':{'dtype':'U\\u0038','x':[{}],'shape':[4.0],'data_"
        "offsets':[0,4e0]}}",
    };
    for (int32_t i = 0; i < COUNT_OF(headers); i++) {
        Checkpoint *checkpoint = open_header(headers[i], 4);
        assert_findings(checkpoint, "");
        float *values = decode_weight(weight_named(checkpoint, "a"));
        assert_memory_equal(values, ((float[]){1, 2, 3, 4}), 4 * sizeof *values);
        checkpoint_close(checkpoint);
        free(values);
    }
}

TEST(damage_is_named_and_sound_tensors_stay) {
    static const struct {
        const char *header;
        int64_t data_bytes;
        const char *weights, *findings;
    } cases[] = {
        {"{}", 0, "", ""},
        {"{'a':{'dtype':'F32','shape':[0,3],'data_offsets':[0,0]},'b':{'dtype':'U8','shape':[],'"
         "data_offsets':[0,1]}}",
         1, "a f32, b u8", ""},
        {"{" ENTRY("a\\u0000b", "0,4") "," ENTRY("a", "4,8") "}", 8, "a u8, a\u2400b u8", ""},
        {"{" ENTRY("b", "4,8") "," ENTRY("a", "0,4") "}", 7, "a u8, b u8!", "truncated"},
        {"{" ENTRY("a", "0,4") "}", -1, "", "truncated"},
        {"{" ENTRY("a", "0,4") "}", 5, "a u8", "trailing-bytes"},
        {"{" ENTRY("a", "0,4") "," ENTRY("b", "3,7") "," ENTRY("c", "7,11") "}", 11,
         "a u8!, b u8!, c u8", "bad-offsets"},
        {"{" ENTRY("a", "1,5") "}", 5, "a u8", "bad-offsets"},
        {"{" ENTRY("a", "0,5") "}", 5, "a u8!", "bad-offsets"},
        {"{" ENTRY("a", "4,0") "}", 4, "a u8!", "bad-offsets"},
        {"{" ENTRY("a", "0,4") "," ENTRY("a", "4,8") "}", 8, "a u8", "duplicate-tensor"},
        {"{" ENTRY("a", "0,4") "," ENTRY("b", "4,9007199254740993") "}", 8, "a u8", "bad-header"},
        {"{" ENTRY("a", "0,4") "," ENTRY("b", "-4,8") "}", 8, "a u8", "bad-header"},
        {"{" ENTRY("a", "0,4") ",'b':7}", 4, "a u8", "bad-header"},
        {"{'a':{'DTYPE':'U8','shape':[4],'data_offsets':[0,4]}}", 4, "", "bad-header"},
        {"{" ENTRY("a long name\xff", "0,4") "}", 4, "a long name\xff u8", "bad-header"},
        {"{" ENTRY("a", "0,4,") "}", 4, "", "bad-header"},
        {"{" ENTRY("a", "0,4") ",}", 4, "", "bad-header"},
        {"{" ENTRY("a", "0,4") "}x", 4, "", "bad-header"},
        {"{" ENTRY("a", "0,4") "," ENTRY("a", "0,4") "}", 4, "a u8", "duplicate-tensor"},
        {"{'__metadata__':{'epochs':3}," ENTRY("a", "0,4") "}", 4, "a u8", "bad-header"},
        {"[]", 0, "", "bad-header"},
    };
    for (int32_t i = 0; i < COUNT_OF(cases); i++) {
        Checkpoint *checkpoint = open_header(cases[i].header, cases[i].data_bytes);
        assert_weights(checkpoint, cases[i].weights);
        assert_findings(checkpoint, cases[i].findings);
        checkpoint_close(checkpoint);
    }
}

TEST(a_truncation_gives_the_shortfall_and_the_weights_lost) {
    Checkpoint *checkpoint =
        open_header("{" ENTRY("a", "0,4") "," ENTRY("b", "4,8") "," ENTRY("c", "8,12") "}", 5);
    const Finding *finding = finding_of_kind(checkpoint, "truncated");
    assert_contains(finding->message, "ends 7 bytes short");
    assert_contains(finding->message, "starting with b");
    assert_int_equal(finding->count, 2);
    assert_string_equal(finding->file, "raw.safetensors");
    checkpoint_close(checkpoint);
}

TEST(a_file_that_is_something_else_says_what) {
    static const struct {
        char bytes[96];
        int64_t size;
        const char *kind, *words;
    } cases[] = {
        {"", 0, "bad-header", "is empty"},
        {"", 96, "bad-header", "zeros"},
        {"\n<!DOCTYPE html><html>", 22, "bad-header", "HTML"},
        {"PK\3\4archive/data.pkl", 20, "bad-header", "pickle"},
        {"\x80\2}q(X\6weight", 13, "bad-header", "pickle"},
        {"Entry not found", 15, "bad-header", "plain text"},
        {"{\"error\": \"gated\"}", 18, "bad-header", "plain text"},
        {"\x89PNG\r\n\x1a\n\1\2\3\4", 12, "bad-header", "neither safetensors nor GGUF"},
        {"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 4976698672\n", 73,
         "lfs-pointer", "4976698672"},
    };
    for (int32_t i = 0; i < COUNT_OF(cases); i++) {
        Checkpoint *checkpoint =
            open_checkpoint(write_bytes("other.safetensors", cases[i].bytes, cases[i].size));
        assert_findings(checkpoint, cases[i].kind);
        assert_contains(checkpoint->findings.items->message, cases[i].words);
        assert_true(checkpoint->incomplete);
        checkpoint_close(checkpoint);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_dtype_decodes),
        cmocka_unit_test(spelling_does_not_matter),
        cmocka_unit_test(damage_is_named_and_sound_tensors_stay),
        cmocka_unit_test(a_truncation_gives_the_shortfall_and_the_weights_lost),
        cmocka_unit_test(a_file_that_is_something_else_says_what),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

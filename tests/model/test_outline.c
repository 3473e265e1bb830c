#include "model/session/outline.h"
#include "tests/support/testing.h"

static Arena arena;

// Each name may end in ":FORMAT".
static Outline *outline_of(const char *const *names, int32_t count) {
    Selection selection = {ARENA_NEW(&arena, const Weight *, count), count, -1};
    for (int32_t i = 0; i < count; i++) {
        const size_t length = strcspn(names[i], ":");
        Weight *weight = ARENA_NEW(&arena, Weight, 1);
        weight->name = arena_text(&arena, names[i], length);
        weight->format = names[i][length] ? names[i] + length + 1 : "bf16";
        selection.weights[i] = weight;
    }
    return outline_of_weights(&selection);
}

// A fold is "#", a leaf has its count, and an odd one a "!": "layers(#(up=2 up=1!))".
static const char *sketch(const Outline *outline, int32_t first) {
    if (first < 0)
        return "";
    const OutlineNode *node = &outline->nodes[first];
    const char *rest = node->is_leaf
                           ? arena_printf(&arena, "=%d%s", node->count, node->is_odd ? "!" : "")
                           : arena_printf(&arena, "(%s)", sketch(outline, node->child));
    return arena_printf(&arena, "%s%s%s%s", node->is_fold ? "#" : node->label, rest,
                        node->sibling < 0 ? "" : " ", sketch(outline, node->sibling));
}

static void assert_outline_of(const char *expected, const char *const *names, int32_t count) {
    Outline *outline = outline_of(names, count);
    assert_string_equal(sketch(outline, outline->nodes[0].child), expected);
    outline_destroy(outline);
}

#define assert_outline(expected, ...)                                                              \
    assert_outline_of(expected, (const char *[]){__VA_ARGS__},                                     \
                      COUNT_OF(((const char *[]){__VA_ARGS__})))

TEST(layers_and_experts_share_one_branch) {
    assert_outline("l(#(e(#(up.weight=3)) norm.bias=2)) head.weight=1", "l.0.e.0.up.weight",
                   "l.0.e.1.up.weight", "l.0.norm.bias", "l.1.e.7.up.weight", "l.1.norm.bias",
                   "head.weight");
}

TEST(only_whole_parts_are_numbers) {
    assert_outline("w1=1 w2=1 #=2 1234567890=1", "w1", "w2", "3", "04", "1234567890");
    assert_string_equal(name_number_text("w1.23.x.4", 1), "4");
    assert_null(name_number_text("w1.23.x.4", 2));
}

TEST(another_format_makes_a_twin_that_follows_its_sibling) {
    assert_outline("#(a=1! a=2 b=3)", "0.a:f32", "0.b", "1.a", "1.b", "2.a", "2.b");
    assert_outline("#(a=1 a=1)", "0.a:f32", "1.a");
}

TEST(too_many_twins_end_in_a_mixed_one) {
    assert_outline("#=1! #=1! #=1! #=1! #=1! #=1! #=1! #=3", "0:a", "1:b", "2:c", "3:d", "4:e",
                   "5:f", "6:g", "7:h", "8:i", "9:j");
}

TEST(a_name_may_be_the_start_of_another) {
    assert_outline("a=1 a(b=1) =1 (=1)", "a", "a.b", "", ".");
}

static const char *random_name(Random *random) {
    static const char *const parts[] = {"", "a", "b", "0", "17", "weight", "\x01", "\x02", "a\x02"};
    const char *name = parts[random_below(random, COUNT_OF(parts))];
    for (int64_t more = random_below(random, random_below(random, 8) ? 4 : 40); more > 0; more--)
        name = arena_printf(&arena, "%s.%s", name, parts[random_below(random, COUNT_OF(parts))]);
    return arena_printf(&arena, "%s:%d", name, (int)random_below(random, 3));
}

TEST(any_names_each_lie_in_one_leaf_under_their_ancestors) {
    constexpr int32_t COUNT = 3000;
    Random random = {1};
    const char **names = ARENA_NEW(&arena, const char *, COUNT);
    for (int32_t i = 0; i < COUNT; i++)
        names[i] = random_name(&random);
    Outline *outline = outline_of(names, COUNT);
    assert_int_equal(outline->nodes[0].count, COUNT);
    for (int32_t i = 0; i < COUNT; i++) {
        const int32_t index = outline->as_given[i];
        const Item *item = &outline->items[index];
        assert_string_equal(arena_printf(&arena, "%s:%s", item->name, item->format), names[i]);
        for (int32_t at = outline_leaf_of(outline, index); at > 0; at = outline->nodes[at].parent) {
            const OutlineNode *node = &outline->nodes[at];
            assert_in_range(index, node->first, node->first + node->count - 1);
            assert_true(node->parent < at);
            assert_true(node->folds == 0 || outline->numbers[node->folds - 1]);
        }
    }
    outline_destroy(outline);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_and_experts_share_one_branch),
        cmocka_unit_test(only_whole_parts_are_numbers),
        cmocka_unit_test(another_format_makes_a_twin_that_follows_its_sibling),
        cmocka_unit_test(too_many_twins_end_in_a_mixed_one),
        cmocka_unit_test(a_name_may_be_the_start_of_another),
        cmocka_unit_test(any_names_each_lie_in_one_leaf_under_their_ancestors),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

#include "tui/commands/output/pairs.h"

#include "tui/commands/output/figures.h"

// JSON has them all.
constexpr int32_t CONVENTIONS_SHOWN = 12;
constexpr int32_t UNMATCHED_SHOWN = 20;

void print_conventions(const Pairing *pairing) {
    NameTable seen = {};
    const Pair *examples[CONVENTIONS_SHOWN] = {};
    int64_t counts[CONVENTIONS_SHOWN + 1] = {}; // the last is for all the rest
    for (int64_t i = 0; i < pairing->pair_count; i++) {
        const Pair *pair = &pairing->pairs[i];
        if (!pair->convention)
            continue;
        const int64_t slot =
            min_i64(name_table_add(&seen, pair->convention, seen.count), CONVENTIONS_SHOWN);
        if (counts[slot]++ == 0 && slot < CONVENTIONS_SHOWN)
            examples[slot] = pair;
    }
    name_table_free(&seen);
    for (int32_t i = 0; i < CONVENTIONS_SHOWN && examples[i]; i++) {
        const Pair *pair = examples[i];
        print_fact(i ? "" : "By convention", "%s: %s", label_tally(counts[i], "weight").text,
                   pair->convention);
        if (strcmp(pair->weight->name, pair->reference) != 0)
            print_fact("", "(%s with %s)", pair->weight->name, pair->reference);
    }
    if (counts[CONVENTIONS_SHOWN])
        print_fact("", "%s by others, which --json lists",
                   label_tally(counts[CONVENTIONS_SHOWN], "weight").text);
}

static void print_side(const Pairing *pairing, bool in_reference) {
    const Column columns[] = {
        {in_reference ? "UNMATCHED IN THE REFERENCE" : "UNMATCHED", false, 0}};
    Table *table = table_create(columns, COUNT_OF(columns));
    int64_t count = 0;
    for (int64_t i = 0; i < pairing->unmatched_count; i++) {
        const Unmatched *unmatched = &pairing->unmatched[i];
        if (unmatched->in_reference != in_reference || ++count > UNMATCHED_SHOWN)
            continue;
        table_cell(table, STYLE_PLAIN, unmatched->weight->name);
        table_remark(table, STYLE_WARNING, unmatched->reason);
    }
    table_finish(table);
    if (count > UNMATCHED_SHOWN)
        print_line(STYLE_FAINT, "and %s more, which --json lists",
                   text_integer(count - UNMATCHED_SHOWN).text);
    if (count > 0)
        print_newline();
}

void print_unmatched(const Pairing *pairing, bool of_reference) {
    print_side(pairing, false);
    if (of_reference)
        print_side(pairing, true);
}

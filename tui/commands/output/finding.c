#include "tui/commands/output/finding.h"

#include <inttypes.h>

#include "model/analysis/check/check.h"
#include "model/analysis/check/fold.h"
#include "model/container/names.h"
#include "tui/text.h"

constexpr int32_t FINDING_INDENT = 4;

// Where the first of a group is, if that says more than its subject does.
static void print_place(const FindingGroup *group, const Finding *first) {
    if (group->count == 1 && !first->has_offset && !first->has_index && !first->has_expert)
        return;
    print_pad(FINDING_INDENT);
    print_part(STYLE_FAINT, "%s%s", group->count > 1 ? "first: " : "at ", finding_subject(first));
    if (first->has_expert)
        print_part(STYLE_FAINT, " expert %" PRId64, first->expert);
    if (first->has_index)
        print_part(STYLE_FAINT, " %s", text_index(&first->index).text);
    if (first->weight && first->tensor && strcmp(first->weight, first->tensor) != 0)
        print_part(STYLE_FAINT, " (%s)", after_last(first->tensor, '.'));
    if (first->file && first->file != finding_subject(first))
        print_part(STYLE_FAINT, " in %s", first->file);
    if (first->has_offset)
        print_part(STYLE_FAINT, ", byte 0x%" PRIx64, first->offset);
    print_newline();
}

Style severity_style(Severity severity) {
    static const Style styles[] = {[SEVERITY_NOTE] = STYLE_ACCENT,
                                   [SEVERITY_WARNING] = STYLE_WARNING,
                                   [SEVERITY_ERROR] = STYLE_BAD};
    return styles[severity];
}

void print_findings(const Findings *findings) {
    FindingGroups groups = findings_fold(findings);
    for (const FindingGroup *group = groups.items; group < groups.items + groups.count; group++) {
        const Finding *first = &findings->items[group->members[0]];
        print_newline();
        print_text(severity_style(first->severity), severity_name(first->severity));
        print_part(STYLE_STRONG, " %s", first->kind);
        print_line(STYLE_PLAIN, "%s%s", *group->subject ? "  " : "", group->subject);
        print_pad(FINDING_INDENT);
        print_wrapped(STYLE_PLAIN, FINDING_INDENT, "%s", first->message);
        print_place(group, first);
        if (finding_has_reading(first)) {
            print_pad(FINDING_INDENT);
            print_line(STYLE_ACCENT, "to read it so: --read-as %s", first->reading);
        }
    }
    finding_groups_free(&groups);
}

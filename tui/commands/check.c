#include "model/analysis/check/check.h"
#include "tui/commands/command.h"
#include "tui/commands/output/finding.h"
#include "tui/text.h"

static void print_count(Severity severity, int64_t count, const char *after) {
    print_part(count ? severity_style(severity) : STYLE_PLAIN, "%s %s%s", text_integer(count).text,
               severity_name(severity), count == 1 ? "" : "s");
    print_part(STYLE_PLAIN, "%s", after);
}

static void print_summary(const CheckSummary *summary) {
    static const char tested[] = "Tested:     ";
    if (summary->errors + summary->warnings == 0) {
        print_part(STYLE_GOOD, "No errors or warnings");
    } else {
        print_count(SEVERITY_ERROR, summary->errors, ", ");
        print_count(SEVERITY_WARNING, summary->warnings, "");
    }
    if (summary->notes) {
        print_part(STYLE_PLAIN, ", ");
        print_count(SEVERITY_NOTE, summary->notes, "");
    }
    print_line(STYLE_PLAIN, "; %s scanned", text_bytes(summary->bytes_scanned).text);
    print_part(STYLE_FAINT, "%s", tested);
    print_wrapped(STYLE_PLAIN, sizeof tested - 1, "%s", summary->tested);
    if (*summary->untested) {
        print_part(STYLE_FAINT, "Not tested: ");
        print_wrapped(STYLE_PLAIN, sizeof tested - 1, "%s", summary->untested);
    }
}

static void keep_finding(void *context, const Finding *finding) {
    findings_add(context, *finding, "%s", finding->message);
}

static void write_finding(void *context, const Finding *finding) {
    emit_finding(context, finding);
}

static void check_as_table(const Runner *runner, const CheckRequest *request,
                           CheckSummary *summary) {
    Findings findings = {};
    check_run(runner, request, keep_finding, &findings, summary);
    print_findings(&findings);
    if (findings.count)
        print_newline();
    print_summary(summary);
    findings_free(&findings);
}

static void check_as_json(const Runner *runner, const CheckRequest *request, Emitter *json,
                          CheckSummary *summary) {
    emit_array(json, "findings");
    check_run(runner, request, write_finding, json, summary);
    emit_close(json);
    emit_integer(json, "errors", summary->errors);
    emit_integer(json, "warnings", summary->warnings);
    emit_integer(json, "notes", summary->notes);
    emit_integer(json, "bytes_scanned", summary->bytes_scanned);
    emit_integer(json, "unchecked", summary->unchecked);
    emit_text(json, "tested", summary->tested);
    emit_text(json, "not_tested", summary->untested);
}

Status command_check(Invocation *invocation) {
    const CheckRequest request = {invocation->checkpoint, &invocation->selection,
                                  invocation->pairing,
                                  option_given(invocation->arguments, OPTION_QUICK)};
    CheckSummary summary;
    if (invocation->json)
        check_as_json(&invocation->runner, &request, invocation->json, &summary);
    else
        check_as_table(&invocation->runner, &request, &summary);
    const bool strict = option_given(invocation->arguments, OPTION_STRICT);
    return summary.errors || (strict && summary.warnings) ? STATUS_FOUND : STATUS_DONE;
}

// The two commands that open the browser.
#include <unistd.h>

#include "model/demo/demo.h"
#include "tui/browser.h"
#include "tui/commands/command.h"
#include "tui/commands/inputs.h"

static bool can_browse(const Invocation *invocation) {
    return console_is_terminal() && !invocation->json;
}

static Status browse(const Invocation *invocation) {
    const Arguments *arguments = invocation->arguments;
    return (Status)browser_run(&(BrowserOptions){
        .paths = arguments->operands.items,
        .path_count = arguments->operands.count,
        .demo = arguments->command == COMMAND_DEMO,
        .reference = option_text(arguments, OPTION_REF),
        .weight = option_text(arguments, OPTION_WEIGHT),
        .at = option_text(arguments, OPTION_AT),
        .reading = option_text(arguments, OPTION_READ_AS),
        .globs = arguments->options[OPTION_MATCH].items,
        .glob_count = arguments->options[OPTION_MATCH].count,
        .expert = invocation->selection.expert,
        .device = option_text(arguments, OPTION_DEVICE),
        .threads = invocation->runner.threads,
        .no_mouse = option_given(arguments, OPTION_NO_MOUSE),
    });
}

static Status list(Invocation *invocation, Texts paths) {
    const Arguments *given = invocation->arguments;
    Arguments listing = *given;
    listing.command = COMMAND_LS;
    invocation->arguments = &listing;
    const bool open = command_start_device(invocation) && inputs_open(invocation, paths);
    const Status status = open ? command_ls(invocation) : STATUS_FAILED;
    invocation->arguments = given;
    return status;
}

Status command_browse(Invocation *invocation) {
    const Arguments *arguments = invocation->arguments;
    if (option_given(arguments, OPTION_AT) && !option_given(arguments, OPTION_WEIGHT))
        return command_fail(invocation, "--at needs --weight NAME");
    const char *first = arguments->operands.count ? arguments->operands.items[0] : ".";
    if (!strpbrk(first, "./") && access(first, F_OK) != 0)
        return command_fail(invocation, "%s is neither a command nor a path; see quantscope --help",
                            first);
    if (can_browse(invocation))
        return browse(invocation);
    if (arguments->operands.count == 0)
        return command_fail(invocation, "the browser needs a terminal; give a PATH to list, or "
                                        "see quantscope --help");
    return list(invocation, arguments->operands);
}

static void report_demo(const Invocation *invocation, const char *folder) {
    static const char *const names[] = {DEMO_BF16, DEMO_MXFP4, DEMO_NVFP4, DEMO_DAMAGED};
    if (invocation->json)
        emit_array(invocation->json, "checkpoints");
    for (int32_t i = 0; i < COUNT_OF(names); i++) {
        char *path = memory_printf("%s/%s", folder, names[i]);
        if (invocation->json)
            emit_text(invocation->json, nullptr, path);
        else
            print_line(STYLE_PLAIN, "%s", path);
        free(path);
    }
}

Status command_demo(Invocation *invocation) {
    const Texts operands = invocation->arguments->operands;
    const int32_t threads = invocation->runner.threads;
    if (operands.count > 0) {
        if (!demo_write(operands.items[0], threads, &invocation->error))
            return STATUS_FAILED;
        report_demo(invocation, operands.items[0]);
        return STATUS_DONE;
    }
    if (can_browse(invocation))
        return browse(invocation);
    const char *folder = demo_temporary(threads, &invocation->error);
    if (!folder)
        return STATUS_FAILED;
    char *path = memory_printf("%s/%s", folder, DEMO_NVFP4);
    const Status status = list(invocation, (Texts){(const char *[]){path}, 1});
    free(path);
    return status;
}

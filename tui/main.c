#include <locale.h>
#include <malloc.h>
#include <signal.h>

#include "tui/commands/command.h"
#include "tui/commands/usage/help.h"

static Status (*const runs[COMMAND_COUNT])(Invocation *invocation) = {
    [COMMAND_BROWSE] = command_browse,   [COMMAND_DEMO] = command_demo,
    [COMMAND_LS] = command_ls,           [COMMAND_BLOCK] = command_block,
    [COMMAND_STATS] = command_stats,     [COMMAND_DUMP] = command_dump,
    [COMMAND_COMPARE] = command_compare, [COMMAND_TRANSCODE] = command_transcode,
    [COMMAND_MATMUL] = command_matmul,   [COMMAND_DEVICES] = command_devices,
    [COMMAND_CHECK] = command_check,
};

static Status dispatch(const Arguments *arguments) {
    if (option_given(arguments, OPTION_HELP))
        print_help(arguments->command);
    else if (option_given(arguments, OPTION_VERSION))
        print_version();
    else
        return command_run(arguments, runs[arguments->command]);
    return command_flush(STATUS_DONE);
}

// cJSON would report a failed allocation as bad JSON, or leave a member out.
static void *allocate_for_json(size_t size) {
    return memory_granted(malloc(size));
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");             // for characters only: numbers keep their decimal point
    signal(SIGPIPE, SIG_DFL);            // a closed pipe ends us quietly, whatever our parent chose
    signal(SIGXFSZ, SIG_IGN);            // a limit on file size is then an error, as a full disk is
    mallopt(M_MMAP_THRESHOLD, 32 << 20); // freed arrays are reused, instead of faulted in afresh
    cJSON_InitHooks(&(cJSON_Hooks){allocate_for_json, free});
    Arguments arguments;
    Error error;
    Status status = STATUS_FAILED;
    if (arguments_parse(&arguments, argc, argv, &error))
        status = dispatch(&arguments);
    else
        print_notice("%s", error.message);
    arguments_free(&arguments);
    return (int)status;
}

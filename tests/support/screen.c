#include "tests/support/screen.h"

#include <stdio.h>
#include <unistd.h>

#include "model/support/memory.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

constexpr int32_t POLL_MICROSECONDS = 20000;
constexpr int32_t POLL_LIMIT = 3000;
constexpr int32_t WORD_LIMIT = 1024;

static Arena texts;
static int32_t
    started; // each terminal has a server of its own, as one that is ending takes no more

static const char *socket_path(void) {
    return scratch_path(arena_printf(&texts, "tmux-%d", started));
}

const char *screen_tmux(const char *format, ...) {
    char command[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    const Outcome outcome = shell("tmux -u -f /dev/null -S '%s' %s", socket_path(), command);
    assert_status(outcome, 0);
    return outcome.out;
}

static void stop(void) {
    shell("tmux -S '%s' kill-server", socket_path());
}

void screen_start(int32_t cols, int32_t rows, const char *format, ...) {
    char command[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    stop();
    if (started++ == 0)
        atexit(stop); // after the scratch folder's own handler, so that it runs first
    // A sanitizer that aborts lets the program show the report that it was holding back.
    screen_tmux("set -g status off \\; set -g set-clipboard on \\; new-session -d -x %d -y %d "
                "env -u NO_COLOR TERM=tmux-256color PS1='$ ' HISTFILE= "
                "TSAN_OPTIONS=abort_on_error=1:halt_on_error=1 "
                "ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1 "
                "bash --norc --noprofile --noediting",
                cols, rows);
    screen_wait("$");
    screen_type(arena_printf(&texts, "clear; %s; echo status=$?\n", command));
    screen_wait_gone("echo status");
}

static void send(const char *const *words, int32_t count) {
    const char *argv[WORD_LIMIT + 5] = {"tmux", "-S", socket_path(), "send-keys"};
    memcpy(argv + 4, words, (size_t)count * sizeof *words);
    assert_status(program_run(argv), 0);
}

void screen_keys(const char *keys) {
    const char *words[WORD_LIMIT] = {"--"};
    int32_t count = 1;
    for (char *rest = arena_text(&texts, keys, strlen(keys)); rest; count++) {
        assert_true(count < WORD_LIMIT);
        words[count] = strsep(&rest, " ");
    }
    send(words, count);
}

void screen_type(const char *text) {
    send((const char *const[]){"-l", "--", text}, 3);
}

// Which of the two encodings curses asks for depends on its description of tmux.
void screen_mouse(MouseButton button, int32_t y, int32_t x) {
    const bool is_decimal = screen_tmux("display -p '#{mouse_sgr_flag}'")[0] == '1';
    screen_type(is_decimal ? arena_printf(&texts, "\033[<%d;%d;%dM", button, x + 1, y + 1)
                           : arena_printf(&texts, "\033[M%c%c%c", ' ' + button, '!' + x, '!' + y));
    if (button == MOUSE_CLICK)
        screen_type(is_decimal ? "\033[<0;1;1m" : "\033[M#!!");
}

void screen_resize(int32_t cols, int32_t rows) {
    screen_tmux("resize-window -x %d -y %d", cols, rows);
}

const char *screen_text(void) {
    return screen_tmux("capture-pane -p -J");
}

const char *screen_colours(void) {
    return screen_tmux("capture-pane -p -e");
}

const char *screen_wait_at(const char *text, bool present, const char *file, int32_t line) {
    const char *screen = nullptr;
    for (int32_t poll = 0; poll < POLL_LIMIT; poll++, usleep(POLL_MICROSECONDS)) {
        screen = screen_text();
        const char *found = strstr(screen, text);
        if (!found && !present)
            return "";
        if (found && present) {
            const char *before = memrchr(screen, '\n', (size_t)(found - screen));
            const char *start = before ? before + 1 : screen;
            return arena_text(&texts, start, (size_t)(strchrnul(found, '\n') - start));
        }
    }
    fprintf(stderr, "\"%s\" %s:\n%s\n", text, present ? "never showed" : "stayed",
            screen_tmux("capture-pane -p -J -S -100"));
    _fail(file, line);
    return "";
}

void screen_quit(void) {
    screen_keys("q");
    if (!strstr(screen_wait("status="), "status=0"))
        fail_msg("the program failed:\n%.900s", screen_tmux("capture-pane -p -J -S -100"));
}

pid_t screen_process(void) {
    const long parent = strtol(screen_tmux("display -p '#{pane_pid}'"), nullptr, 10);
    const Outcome child =
        shell("pgrep -x quantscope -P %ld,$(pgrep -d, -P %ld)", parent, parent); // or a grandchild
    assert_status(child, 0);
    return (pid_t)strtol(child.out, nullptr, 10);
}

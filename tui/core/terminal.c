#include "tui/core/terminal.h"

#include <curses.h>
#include <fcntl.h>
#include <limits.h>
#include <openssl/evp.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#include "model/support/memory.h"
#include "quant/basics.h"

static const int32_t fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGQUIT};
static const int32_t ending_signals[] = {SIGINT, SIGTERM, SIGHUP};

// Signal handlers need this, so there can be only one.
static struct {
    SCREEN *screen;
    FILE *input;
    int32_t input_file, real_stderr, held_stderr;
    struct termios shell_mode;
    char farewell[256]; // what undoes curses' changes
    sigset_t waiting_mask;
    volatile sig_atomic_t is_taken, ending_signal, should_suspend;
} terminal;

static void write_all(int32_t file, const char *bytes, size_t size) {
    for (ssize_t written; size > 0 && (written = write(file, bytes, size)) > 0; bytes += written)
        size -= (size_t)written;
}

static void release_stderr(void) {
    dup2(terminal.real_stderr, STDERR_FILENO);
    lseek(terminal.held_stderr, 0, SEEK_SET);
    char bytes[1024];
    for (ssize_t size; (size = read(terminal.held_stderr, bytes, sizeof bytes)) > 0;)
        write_all(STDERR_FILENO, bytes, (size_t)size);
}

// Safe in a signal handler and on any thread, as endwin is not.
static void restore_in_haste(void) {
    if (!terminal.is_taken)
        return;
    terminal.is_taken = false;
    write_all(STDOUT_FILENO, terminal.farewell, strlen(terminal.farewell));
    tcsetattr(terminal.input_file, TCSANOW, &terminal.shell_mode);
    release_stderr();
}

static void on_fatal_signal(int number) {
    restore_in_haste();
    signal(number, SIG_DFL);
    raise(number);
}

// The first asks for an orderly end. A second does not wait for it.
static void on_ending_signal(int number) {
    if (terminal.ending_signal)
        on_fatal_signal(number);
    terminal.ending_signal = number;
    kill(getpid(), SIGWINCH); // wakes the interface thread, whichever thread this is
}

static void on_suspend_signal(int number) {
    terminal.should_suspend = number;
}

static void handle(int32_t number, void (*handler)(int)) {
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, nullptr);
}

// The signals that only wake the interface are blocked but while it waits, so none is missed.
static void catch_signals(void) {
    for (int32_t i = 0; i < COUNT_OF(fatal_signals); i++)
        handle(fatal_signals[i], on_fatal_signal);
    for (int32_t i = 0; i < COUNT_OF(ending_signals); i++)
        handle(ending_signals[i], on_ending_signal);
    handle(SIGTSTP, on_suspend_signal);
    sigset_t waking;
    sigemptyset(&waking);
    sigaddset(&waking, SIGWINCH);
    sigaddset(&waking, SIGTSTP);
    pthread_sigmask(SIG_BLOCK, &waking, &terminal.waiting_mask);
}

static void prepare_farewell(void) {
    static const char *const capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    char *end = stpcpy(terminal.farewell, "\033[?1006;1000l");
    for (int32_t i = 0; i < COUNT_OF(capabilities); i++) {
        const char *sequence = tigetstr(capabilities[i]);
        if (sequence && strlen(sequence) < sizeof terminal.farewell / 5)
            end = stpcpy(end, sequence);
    }
}

bool terminal_start(bool mouse, Error *error) {
    terminal.input = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!terminal.input)
        return error_set(error, "the browser needs a keyboard; try `quantscope ls PATH`");
    terminal.input_file = fileno(terminal.input);
    tcgetattr(terminal.input_file, &terminal.shell_mode);
    catch_signals();
    terminal.screen = newterm(nullptr, stdout, terminal.input);
    if (!terminal.screen || !tigetstr("cup")) {
        endwin();
        return error_set(error, "the browser cannot draw on this terminal; set TERM to its type, "
                                "such as xterm-256color, or try `quantscope ls PATH`");
    }
    prepare_farewell();
    terminal.real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
    terminal.held_stderr = memfd_create("stderr", MFD_CLOEXEC);
    dup2(terminal.held_stderr, STDERR_FILENO);
    terminal.is_taken = true;
    atexit(restore_in_haste);
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(15);
    typeahead(-1);
    curs_set(0);
    mouseinterval(0);
    if (mouse)
        mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, nullptr);
    theme_start();
    return true;
}

void terminal_stop(void) {
    endwin();
    terminal.is_taken = false;
    delscreen(terminal.screen);
    release_stderr();
}

void terminal_obey_signal(void) {
    if (terminal.ending_signal)
        on_fatal_signal(terminal.ending_signal);
}

Area terminal_begin_frame(void) {
    werase(stdscr);
    return (Area){0, 0, LINES, COLS};
}

static void suspend(void) {
    terminal.should_suspend = false;
    endwin();
    signal(SIGTSTP, SIG_DFL);
    raise(SIGTSTP);
    ppoll(nullptr, 0, &(struct timespec){}, &terminal.waiting_mask); // stops here
    handle(SIGTSTP, on_suspend_signal);
    raise(SIGWINCH); // the window may have changed meanwhile
    wrefresh(stdscr);
}

bool terminal_show_and_wait(int32_t alarm, int32_t milliseconds) {
    if (terminal.is_taken)
        wrefresh(stdscr);
    struct pollfd files[] = {{terminal.input_file, POLLIN, 0}, {alarm, POLLIN, 0}};
    const struct timespec timeout = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    ppoll(files, 2, milliseconds < 0 ? nullptr : &timeout, &terminal.waiting_mask);
    if (terminal.should_suspend)
        suspend();
    return !terminal.ending_signal && !(files[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

static const char *mouse_name(Key *key) {
    MEVENT event;
    if (getmouse(&event) != OK)
        return nullptr;
    key->y = event.y;
    key->x = event.x;
    return event.bstate & BUTTON1_PRESSED   ? "Click"
           : event.bstate & BUTTON4_PRESSED ? "WheelUp"
           : event.bstate & BUTTON5_PRESSED ? "WheelDown"
                                            : nullptr;
}

static const char *special_name(wint_t code, Key *key) {
    switch (code) {
    case KEY_UP: return "Up";
    case KEY_DOWN: return "Down";
    case KEY_LEFT: return "Left";
    case KEY_RIGHT: return "Right";
    case KEY_PPAGE: return "PgUp";
    case KEY_NPAGE: return "PgDn";
    case KEY_HOME: return "Home";
    case KEY_END: return "End";
    case KEY_BTAB: return "Shift-Tab";
    case KEY_ENTER: return "Enter";
    case KEY_BACKSPACE: return "Backspace";
    case KEY_DC: return "Delete";
    case KEY_F(1): return "F1";
    case KEY_MOUSE: return mouse_name(key);
    default: return nullptr;
    }
}

static const char *control_name(wint_t code) {
    switch (code) {
    case '\r':
    case '\n': return "Enter";
    case '\t': return "Tab";
    case '\033': return "Esc";
    case '\b':
    case 0x7f: return "Backspace";
    default: return code < ' ' ? unctrl(code) : nullptr;
    }
}

bool terminal_read_key(Key *key) {
    wint_t code = 0;
    const int32_t kind = wget_wch(stdscr, &code);
    if (kind == ERR)
        return false;
    *key = (Key){};
    const char *name = kind == KEY_CODE_YES ? special_name(code, key) : control_name(code);
    if (name)
        snprintf(key->name, sizeof key->name, "%s", name);
    else if (kind == OK)
        key->is_character = snprintf(key->name, sizeof key->name, "%lc", code) > 0;
    return true;
}

void terminal_repaint(void) {
    clearok(curscr, true);
}

void terminal_copy(const char *text) {
    const size_t length = strnlen(text, INT_MAX / 2);
    uint8_t *encoded = NEW(uint8_t, length / 3 * 4 + 8);
    EVP_EncodeBlock(encoded, (const uint8_t *)text, (int)length);
    dprintf(STDOUT_FILENO, "\033]52;c;%s\a", (const char *)encoded);
    free(encoded);
}

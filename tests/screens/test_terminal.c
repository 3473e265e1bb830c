// How the browser treats the terminal: what it draws there, and how it gives it back.
#include <signal.h>

#include "tests/support/builder.h"
#include "tests/support/program.h"
#include "tests/support/screen.h"
#include "tests/support/testing.h"
#include "tests/support/tiny_model.h"

#define MODES "display -p '#{alternate_on}#{cursor_flag}#{mouse_any_flag}#{keypad_cursor_flag}'"
#define TAKEN "1011\n"
#define GIVEN_BACK "0100\n"

static Arena texts;

// dash, unlike an interactive bash, does not repair the terminal's settings after a crash.
static void open_tiny(void) {
    screen_start(100, 30,
                 "ulimit -c 0; sh -c 'trap : INT; before=$(stty -g); quantscope %s; "
                 "echo ended=$? $([ $before = $(stty -g) ] && echo intact)'",
                 tiny_model());
    screen_wait("layers.{0..2,10}");
    assert_string_equal(screen_tmux(MODES), TAKEN);
}

static void assert_ended(int32_t status) {
    assert_contains(screen_wait("ended="), arena_printf(&texts, "ended=%d intact", status));
    assert_string_equal(screen_tmux(MODES), GIVEN_BACK);
}

TEST(the_terminal_is_restored_however_the_program_ends) {
    open_tiny();
    screen_keys("q");
    assert_ended(0);
    open_tiny();
    screen_keys("C-c");
    assert_ended(128 + SIGINT);
    static const int32_t signals[] = {SIGTERM, SIGSEGV, SIGABRT};
    for (int32_t i = 0; i < COUNT_OF(signals); i++) {
        open_tiny();
        kill(screen_process(), signals[i]);
        assert_ended(128 + signals[i]);
    }
}

TEST(it_is_suspended_and_comes_back_at_the_new_size) {
    screen_start(80, 24, "quantscope %s", tiny_model());
    screen_wait("6,688 params");
    for (int32_t round = 0; round < 2; round++) {
        screen_keys("C-z");
        screen_wait("Stopped");
        assert_string_equal(screen_tmux(MODES), GIVEN_BACK);
        screen_resize(round ? 80 : 130, 30);
        screen_type("clear; fg; echo status=$?\n");
        screen_wait(round ? "6,688 params" : "6,688 parameters");
        assert_string_equal(screen_tmux(MODES), TAKEN);
    }
    screen_quit();
}

TEST(it_ends_when_the_terminal_is_lost) {
    // In a session of its own it gets no SIGHUP, and has to notice by itself.
    static const char *const launchers[] = {"", "setsid -w"};
    for (int32_t i = 0; i < COUNT_OF(launchers); i++) {
        screen_start(100, 30, "%s quantscope %s", launchers[i], tiny_model());
        screen_wait("layers.{0..2,10}");
        const pid_t process = screen_process();
        screen_tmux("kill-server");
        assert_status(shell("for _ in {1..600}; do ps -o stat= -p %d | grep -qv Z || exit 0; "
                            "sleep 0.1; done; kill -9 %d; exit 1",
                            process, process),
                      0);
    }
}

TEST(an_idle_browser_is_never_woken) {
    screen_start(130, 30, "quantscope %s --ref %s", tiny_model(), tiny_reference());
    screen_wait("worst 2.57%");
    assert_status(
        shell("activity() { grep ctxt /proc/%d/status; cut -d' ' -f14,15 /proc/%d/stat; }\n"
              "for _ in {1..20}; do before=$(activity); sleep 1.2\n"
              "[[ $before == \"$(activity)\" ]] && exit 0; done; exit 1",
              screen_process(), screen_process()),
        0);
    screen_quit();
}

static void visit_views(void (*look)(void)) {
    static const char *const steps[][2] = {
        {"1", "FORMAT"}, {"2", "[0,0] = "}, {"3", "percentiles"}, {"5", "lossless"}};
    for (int32_t i = 0; i < COUNT_OF(steps); i++) {
        screen_keys(steps[i][0]);
        screen_wait(steps[i][1]);
        look();
    }
    screen_quit();
}

static void assert_ascii(void) {
    for (const char *at = screen_text(); *at; at++)
        assert_in_range((uint8_t)*at, 1, 127);
    assert_null(strstr(screen_text(), "\\u"));
}

TEST(outside_utf8_everything_is_ascii) {
    screen_start(80, 24, "LC_ALL=C quantscope %s --ref %s", tiny_model(), tiny_reference());
    screen_wait("4x32");
    visit_views(assert_ascii);
}

static void assert_colourless(void) {
    for (const char *at = screen_colours(); (at = strstr(at, "\033[")); at += 2)
        for (char *end = strchr(at, '['); *end != 'm';) {
            const long attribute = strtol(end + 1, &end, 10);
            assert_true(attribute < 30 || attribute == 39 || attribute == 49);
        }
}

TEST(no_color_is_honoured) {
    screen_start(80, 24, "quantscope %s", tiny_model());
    screen_wait("layers.{0..2,10}");
    assert_contains(screen_colours(), "38;5;");
    screen_start(80, 24, "NO_COLOR=1 quantscope %s --ref %s", tiny_model(), tiny_reference());
    screen_wait("layers.{0..2,10}");
    visit_views(assert_colourless);
}

TEST(a_terminal_that_cannot_draw_is_refused) {
    screen_start(130, 24, "TERM=dumb quantscope %s", tiny_model());
    screen_wait("status=2");
    screen_wait("cannot draw on this terminal");
}

static const char HOSTILE[] = "-a\033]2;owned\a\033[2J'$(touch x)\\\n\xe2\x80\xae重み";

static void open_hostile(void) {
    Builder file = {};
    builder_gaussian(&file, "first", "F32", SHAPE(4, 4), 1, 1);
    builder_gaussian(&file, HOSTILE, "F32", SHAPE(4, 4), 1, 1);
    builder_write(&file, "it's $HOME/model.safetensors");
    screen_start(200, 30, "cd %s; quantscope it?s*", scratch_path(""));
    screen_wait("first");
}

TEST(a_hostile_name_is_drawn_as_text) {
    open_hostile();
    const char *line = screen_wait("-a\\x1b]2;owned\\x07\\x1b[2J'$(touch x)\\\\n\\u202e重み");
    const char *plain = screen_wait("first");
    // Each wide character takes three bytes and two columns.
    assert_int_equal(strstr(line, "f32") - line, strstr(plain, "f32") - plain + 2);
    screen_keys("j y");
    screen_wait("copied");
    assert_null(strpbrk(screen_tmux("show-buffer"), "\033\a\n"));
    assert_null(strstr(screen_tmux("display -p '#{pane_title}'"), "owned"));
    screen_quit();
}

TEST(the_copied_command_reopens_the_place_from_another_folder) {
    open_hostile();
    screen_keys("j 2 j l l Y");
    screen_wait("copied");
    const char *script = write_text("again", screen_tmux("show-buffer"));
    screen_start(160, 30, "mkdir %s; cd $_; . %s", scratch_path("elsewhere"), script);
    screen_wait("[1,2] = ");
    screen_wait("owned");
    screen_quit();
    assert_string_equal(shell("ls %s", scratch_path("elsewhere")).out, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_terminal_is_restored_however_the_program_ends),
        cmocka_unit_test(it_is_suspended_and_comes_back_at_the_new_size),
        cmocka_unit_test(it_ends_when_the_terminal_is_lost),
        cmocka_unit_test(an_idle_browser_is_never_woken),
        cmocka_unit_test(outside_utf8_everything_is_ascii),
        cmocka_unit_test(no_color_is_honoured),
        cmocka_unit_test(a_terminal_that_cannot_draw_is_refused),
        cmocka_unit_test(a_hostile_name_is_drawn_as_text),
        cmocka_unit_test(the_copied_command_reopens_the_place_from_another_folder),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

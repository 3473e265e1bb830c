// Thousands of seeded keys, clicks and resizes, after which the browser must still quit cleanly.
// A bare pseudo-terminal stands in for tmux, so that most keys get a frame of their own.
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/demo/demo.h"
#include "tests/support/builder.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"
#include "tests/support/tiny_model.h"

constexpr int32_t KEYS_PER_MODEL = 1000;
constexpr int32_t FRAME_MILLISECONDS = 3;
constexpr int32_t QUIT_POLLS = 1200;

// No path may lead out of the scratch folder, so no `.` is typed and no `/` stays in a prompt. In
// the transcode view `w` starts writing a checkpoint, whose folder could then be edited: it comes
// only in fixed runs of keys, which keep the usual folder.
static const char characters[] = "12345678123456780123456789[]{}hjklhjkljjjgGHLnNmfTsaoxz+-$tTe!"
                                 "bpiuRMOAvcdyYr?:,@ ";

// clang-format off
static const char *const sequences[] = {
    "\r", "\r", "\r", "\r", "\r", "\t", "\033[Z", "\033", "\033", "\033", "\033", "\177",
    "\033OA", "\033OB", "\033OC", "\033OD", "\033[5~", "\033[6~", "\033OH", "\033OF", "\033[3~",
    "\014", "\027", "é", "重", "/\025", "/\025up\r", "/\025*\r",
    "\0331T", "\0331f", "\0332w", "\0335wG\r1", "\033v\033OB\r", "\033A\033OB\r",
    "\033:0x900\r", "\033:3,5\r"};
// clang-format on

static void start_browser(const char *path, const char *reference) {
    const char *home = scratch_path("");
    const int errors = open(scratch_path("errors"), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (chdir(home) != 0 || dup2(errors, STDERR_FILENO) < 0)
        _exit(EXIT_FAILURE);
    static const char *const folders[] = {"HOME", "TMPDIR", "HF_HUB_CACHE"};
    for (int32_t i = 0; i < COUNT_OF(folders); i++)
        setenv(folders[i], home, 1);
    setenv("TERM", "xterm-256color", 1);
    setenv("LC_ALL", "C.UTF-8", 1);
    // A sanitizer that aborts lets the program show the report that it was holding back.
    setenv("ASAN_OPTIONS", "abort_on_error=1", 1);
    setenv("UBSAN_OPTIONS", "abort_on_error=1:print_stacktrace=1", 1);
    execl(PROGRAM, PROGRAM, path, "--threads=3", reference ? "--ref" : nullptr, reference, nullptr);
    _exit(EXIT_FAILURE);
}

// Reads what the browser draws, waiting so long for the start of it. False once it has ended.
static bool drain(int terminal, int32_t milliseconds) {
    char drawn[1 << 14];
    for (; poll(&(struct pollfd){terminal, POLLIN, 0}, 1, milliseconds) > 0; milliseconds = 0)
        if (read(terminal, drawn, sizeof drawn) <= 0)
            return false;
    return true;
}

static uint16_t random_extent(Random *random, int64_t usual) {
    const int64_t kind = random_below(random, 4);
    return (uint16_t)(1 + random_below(random, kind == 0 ? 12 : usual) +
                      (kind > 1 ? usual / 2 : 0));
}

static void act(int terminal, Random *random, struct winsize *size) {
    static const int32_t buttons[] = {0, 0, 64, 65};
    const int64_t kind = random_below(random, 100);
    if (kind < 4) {
        size->ws_row = random_extent(random, 40);
        size->ws_col = random_extent(random, 160);
        ioctl(terminal, TIOCSWINSZ, size);
    } else if (kind < 12) {
        const int32_t button = buttons[random_below(random, COUNT_OF(buttons))];
        const int32_t x = 1 + (int32_t)random_below(random, size->ws_col);
        const int32_t y = 1 + (int32_t)random_below(random, size->ws_row);
        dprintf(terminal, "\033[<%d;%d;%dM\033[<0;%d;%dm", button, x, y, x, y);
    } else if (kind < 45) {
        dprintf(terminal, "%s", sequences[random_below(random, COUNT_OF(sequences))]);
    } else {
        dprintf(terminal, "%c", characters[random_below(random, sizeof characters - 1)]);
    }
}

static void survive(const char *path, const char *reference, uint64_t seed) {
    Random random = {seed};
    struct winsize size = {.ws_row = 36, .ws_col = 130};
    int terminal = -1;
    const pid_t process = forkpty(&terminal, nullptr, nullptr, &size);
    assert_true(process >= 0);
    if (process == 0)
        start_browser(path, reference);
    // An Esc while the first checkpoint opens would end the program, unless a key came before it.
    drain(terminal, -1);
    dprintf(terminal, "1");
    int32_t pressed = 0;
    for (; pressed < KEYS_PER_MODEL && drain(terminal, FRAME_MILLISECONDS); pressed++)
        act(terminal, &random, &size);
    int32_t polls = 0;
    for (; polls < QUIT_POLLS && drain(terminal, 0); polls++) {
        dprintf(terminal, polls % 2 ? "q" : "\033");
        poll(&(struct pollfd){terminal, 0, 0}, 1, 100); // until it hangs up
    }
    if (polls == QUIT_POLLS)
        kill(process, SIGKILL);
    int status = 0;
    waitpid(process, &status, 0);
    close(terminal);
    const char *errors = shell("cat %s", scratch_path("errors")).out;
    fputs(errors, stderr);
    if (status != 0 || *errors || pressed < KEYS_PER_MODEL)
        fail_msg("%s, seed %d: wait status %d after %d keys", path, (int)seed, status, pressed);
}

// QUANTSCOPE_SEED tries other keys.
static uint64_t first_seed(void) {
    const char *seed = getenv("QUANTSCOPE_SEED");
    return seed ? strtoull(seed, nullptr, 10) : 1;
}

static int write_demo(void **) {
    return quantscope("demo", scratch_path("")).status;
}

TEST(a_sound_model_survives) {
    survive(DEMO_MXFP4, DEMO_BF16, first_seed());
}

TEST(a_damaged_model_survives) {
    assert_status(
        shell("cd %s && truncate -s -99999 *-00002-* && rm *-00003-*", scratch_path(DEMO_DAMAGED)),
        0);
    survive(DEMO_DAMAGED, nullptr, first_seed() + 1);
}

TEST(odd_shapes_and_layouts_survive) {
    Builder file = {};
    builder_add(&file, "layers.0.empty", "F32", SHAPE(0, 4), nullptr);
    builder_add(&file, "layers.0.experts.up_proj", "BF16", SHAPE(0, 4, 4), nullptr);
    builder_random(&file, "layers.1.experts.up_proj", "F16", SHAPE(3, 5, 37), 1);
    builder_random(&file, "layers.1.scalar", "F64", SCALAR, 2);
    builder_random(&file, "layers.2.column.weight", "F32", SHAPE(300, 1), 3);
    builder_random(&file, "layers.2.flags", "BOOL", SHAPE(2, 3, 4, 5), 4);
    builder_random(&file, "layers.3.up_proj.codes_packed", "U8", SHAPE(7, 9), 5);
    builder_random(&file, "layers.4.up_proj.trellis", "I16", SHAPE(8, 8, 48), 6);
    builder_random(&file, "layers.4.up_proj.suh", "F16", SHAPE(128), 7);
    builder_random(&file, "layers.4.up_proj.svh", "F16", SHAPE(128), 8);
    builder_random(&file, "layers.5.up_proj_blocks", "U8", SHAPE(2, 3, 3, 16), 9);
    builder_random(&file, "layers.5.up_proj_scales", "U8", SHAPE(2, 3, 3), 10);
    builder_random(&file, "\033[2J.\xff..重.{", "I64", SHAPE(9), 11);
    builder_random(&file, "", "I8", SHAPE(2, 2), 12);
    survive(builder_write(&file, "odd/model.safetensors"), tiny_model(), first_seed() + 2);
}

TEST(a_file_with_nothing_to_show_survives) {
    survive(write_text("broken/model.safetensors", "<html>"), nullptr, first_seed() + 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_model_survives),
        cmocka_unit_test(a_damaged_model_survives),
        cmocka_unit_test(odd_shapes_and_layouts_survive),
        cmocka_unit_test(a_file_with_nothing_to_show_survives),
    };
    return cmocka_run_group_tests(tests, write_demo, nullptr);
}

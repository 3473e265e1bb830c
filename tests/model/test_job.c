#include <poll.h>
#include <unistd.h>

#include "model/job.h"
#include "tests/support/testing.h"

// A job squares its number. A negative one fails, and ENDLESS runs until it is cancelled.
constexpr int32_t ENDLESS = 1000;

static atomic_int runs, releases;
static int32_t finishes;

static bool square(Job *job) {
    const int64_t number = *(const int64_t *)job->request;
    runs++;
    while (number >= ENDLESS && !job->runner.progress->cancelled)
        usleep(200);
    *(int64_t *)job->result = number * number;
    return number < 0 ? error_set(&job->error, "negative") : number < ENDLESS;
}

static void count_finish(Job *job) {
    finishes += job->state == JOB_DONE;
}

static void count_release(Job *) {
    releases++;
}

#define KIND(in_lane)                                                                              \
    {"squaring",      in_lane, false,        sizeof(int64_t),                                      \
     sizeof(int64_t), square,  count_finish, count_release}

static const JobKind on_screen = KIND(LANE_SCREEN);
static const JobKind in_background = KIND(LANE_BACKGROUND);
static const JobKind chore = KIND(LANE_CHORE);

static Jobs *fresh_jobs(void) {
    runs = releases = finishes = 0;
    return jobs_create(1);
}

static Job *want(Jobs *jobs, const JobKind *kind, int64_t number) {
    return jobs_want(jobs, kind, &number);
}

// Ends a frame, and starts the next once some job has ended.
static void sleep_until_one_ends(Jobs *jobs) {
    jobs_dispatch(jobs);
    const int32_t ready = poll(&(struct pollfd){jobs_sleep(jobs), POLLIN, 0}, 1, 60000);
    jobs_wake(jobs);
    assert_int_equal(ready, 1);
    jobs_collect(jobs);
}

static Job *await(Jobs *jobs, const JobKind *kind, int64_t number) {
    while (job_is_active(want(jobs, kind, number)))
        sleep_until_one_ends(jobs);
    return want(jobs, kind, number);
}

static void await_rest(Jobs *jobs) {
    while (jobs_status(jobs).active)
        sleep_until_one_ends(jobs);
}

TEST(a_result_is_computed_once_and_kept) {
    Jobs *jobs = fresh_jobs();
    assert_int_equal(*(const int64_t *)await(jobs, &on_screen, 7)->result, 49);
    assert_int_equal(*(const int64_t *)await(jobs, &on_screen, 8)->result, 64);
    jobs_dispatch(jobs);
    assert_int_equal(want(jobs, &on_screen, 7)->state, JOB_DONE);
    assert_int_equal(runs, 2);
    assert_int_equal(finishes, 2);
    jobs_destroy(jobs);
    assert_int_equal(releases, 2);
}

TEST(a_failure_stays_while_it_is_shown_and_is_then_tried_again) {
    Jobs *jobs = fresh_jobs();
    assert_string_equal(await(jobs, &on_screen, -1)->error.message, "negative");
    jobs_dispatch(jobs);
    assert_int_equal(want(jobs, &on_screen, -1)->state, JOB_FAILED);
    jobs_dispatch(jobs);
    jobs_dispatch(jobs);
    await(jobs, &on_screen, -1);
    assert_int_equal(runs, 2);
    jobs_destroy(jobs);
}

TEST(work_for_the_screen_stops_when_it_leaves_the_screen) {
    Jobs *jobs = fresh_jobs();
    want(jobs, &on_screen, ENDLESS);
    jobs_dispatch(jobs);
    assert_int_equal(await(jobs, &on_screen, 3)->state, JOB_DONE);
    await_rest(jobs);
    assert_null(jobs_find(jobs, &on_screen, &(int64_t){ENDLESS}));
    jobs_destroy(jobs);
}

TEST(what_is_shown_does_not_wait_behind_the_background) {
    Jobs *jobs = fresh_jobs();
    const Job *endless = want(jobs, &in_background, ENDLESS);
    jobs_dispatch(jobs);
    assert_int_equal(await(jobs, &on_screen, 2)->state, JOB_DONE);
    assert_int_equal(await(jobs, &in_background, 3)->state, JOB_DONE);
    assert_int_equal(endless->state, JOB_RUNNING);
    assert_true(jobs_interrupt(jobs));
    assert_false(jobs_interrupt(jobs));
    assert_int_equal(await(jobs, &in_background, ENDLESS)->state, JOB_CANCELLED);
    jobs_destroy(jobs);
}

TEST(forgetting_spares_chores_and_skips_the_finish) {
    Jobs *jobs = fresh_jobs();
    jobs_start(jobs, &in_background, &(int64_t){4});
    jobs_start(jobs, &chore, &(int64_t){5});
    jobs_forget_all(jobs);
    assert_true(jobs_status(jobs).winding_down);
    await_rest(jobs);
    assert_false(jobs_status(jobs).winding_down);
    assert_int_equal(finishes, 1);
    jobs_dispatch(jobs);
    assert_int_equal(releases, 2);
    jobs_destroy(jobs);
}

TEST(the_cache_drops_what_was_wanted_longest_ago) {
    Jobs *jobs = fresh_jobs();
    for (int64_t number = 0; number < 3; number++) {
        await(jobs, &on_screen, number)->held_bytes = 10 << 20;
        jobs_dispatch(jobs);
        want(jobs, &on_screen, 0);
        jobs_dispatch(jobs);
        if (number == 1)
            assert_int_equal(releases, 0);
    }
    assert_non_null(jobs_find(jobs, &on_screen, &(int64_t){0}));
    assert_null(jobs_find(jobs, &on_screen, &(int64_t){1}));
    assert_non_null(jobs_find(jobs, &on_screen, &(int64_t){2}));
    jobs_destroy(jobs);
}

TEST(destroying_cancels_and_waits) {
    Jobs *jobs = fresh_jobs();
    jobs_start(jobs, &chore, &(int64_t){ENDLESS});
    jobs_start(jobs, &in_background, &(int64_t){ENDLESS});
    jobs_destroy(jobs);
    assert_int_equal(runs, 2);
    assert_int_equal(releases, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_result_is_computed_once_and_kept),
        cmocka_unit_test(a_failure_stays_while_it_is_shown_and_is_then_tried_again),
        cmocka_unit_test(work_for_the_screen_stops_when_it_leaves_the_screen),
        cmocka_unit_test(what_is_shown_does_not_wait_behind_the_background),
        cmocka_unit_test(forgetting_spares_chores_and_skips_the_finish),
        cmocka_unit_test(the_cache_drops_what_was_wanted_longest_ago),
        cmocka_unit_test(destroying_cancels_and_waits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

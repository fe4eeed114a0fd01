/* Span, seek and timeline, on recordings that are written here by the documented format. */
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "misstop/record.h"

#define PLAN(events)                                                                                       \
    "\"plan\":{\"mux\":\"kernel\",\"mode\":\"user\",\"origin\":\"measured\",\"wanted\":[\"page_faults\"]," \
    "\"kinds\":[{\"groups\":[{\"events\":[" events "]}],\"refusals\":[]}]}"
#define EVENT(name) \
    "{\"name\":\"" name "\",\"domain\":\"software\",\"type\":\"software\",\"counters\":0,\"counters_no_smt\":0}"

static const char header[] =
    "{\"misstop_recording\":1,\"selection\":{\"groups\":[],\"columns\":[],\"by\":\"cpu\",\"tick_ns\":1000000000},"
    "\"machine\":{\"kinds\":[{\"family\":0,\"model\":0,\"stepping\":0,\"l1d_bytes\":0,\"l2_bytes\":0,\"l3_bytes\":0}],"
    "\"cpus\":[{\"id\":0,\"kind\":0,\"core\":0,\"node\":0,\"socket\":0}]},"
    "\"profiles\":[{\"name\":\"test\",\"counters\":4,\"counters_no_smt\":4,\"shared_counters\":4,\"columns\":[],"
    "\"events\":[" EVENT("faults") "," EVENT(
        "other") "],"
                 "\"quantities\":[{\"name\":\"page_faults\",\"formula\":\"faults\"}]}]," PLAN(
                     "\"faults\",\"other\"") "}\n";

/* The two plans differ only in their order, so a frame that is read by the wrong one has a wrong value. */
static const char *const plans[] = {"{" PLAN("\"faults\",\"other\"") "}\n", "{" PLAN("\"other\",\"faults\"") "}\n"};

struct tape {
    char path[32];
    FILE *file;
    int plan;
    int padding;
    struct feed *feed;
};

static int set_up(void **state)
{
    struct tape *tape = calloc(1, sizeof *tape);
    *tape = (struct tape){.path = "playback-XXXXXX"};
    tape->file = fdopen(mkstemp(tape->path), "w");
    *state = tape;
    return !tape->file || fputs(header, tape->file) < 0;
}

static int tear_down(void **state)
{
    struct tape *tape = *state;
    if (tape->feed)
        tape->feed->ops->close(tape->feed);
    fclose(tape->file);
    unlink(tape->path);
    free(tape);
    return 0;
}

static void add_frame(struct tape *tape, int64_t second, int faults)
{
    fprintf(tape->file,
            "{\"time_ms\":%" PRId64 ",\"duration_ns\":1000000000,\"tick_ns\":1000000000,\"rows\":[{\"cpu\":0,"
            "\"times\":[0,0,0],\"groups\":[[1000000000,1000000000,%d,%d]]}]}%*s\n",
            second * 1000, tape->plan ? 999999 : faults, tape->plan ? faults : 999999, tape->padding, "");
}

static void change_plan(struct tape *tape)
{
    tape->plan = !tape->plan;
    fputs(plans[tape->plan], tape->file);
}

static struct feed *play(struct tape *tape)
{
    struct error error;
    assert_int_equal(fflush(tape->file), 0);
    tape->feed = replay_feed(tape->path, NULL, &error);
    if (!tape->feed)
        fail_msg("%s", error.text);
    return tape->feed;
}

static long next_faults(struct feed *feed)
{
    struct error error;
    struct frame *frame = NULL;
    assert_int_equal(feed->ops->next(feed, &frame, &error), FEED_FRAME);
    struct cell cell = table_cell(frame, SCOPE_CPU, 0, COL_PAGE_FAULTS);
    assert_int_equal(cell.status, STATUS_OK);
    frame_release(frame);
    return lround(cell.value);
}

static long faults_at(struct feed *feed, int64_t wall_ms)
{
    struct error error;
    assert_true(feed->playback->seek(feed, wall_ms, &error));
    return next_faults(feed);
}

static void assert_span(struct feed *feed, int64_t first_s, int64_t last_s)
{
    struct playback_span span = feed->playback->span(feed);
    assert_int_equal(span.first_ms, first_s * 1000);
    assert_int_equal(span.last_ms, last_s * 1000);
}

/* Sets peaks[i] to the highest value in the i-th of `count` equal stretches of the timeline. */
static void finish_timeline(struct feed *feed, int column, double *peaks, int count)
{
    const struct peaks *read;
    do
        read = feed->playback->timeline(feed, SCOPE_CPU, column);
    while (!read->complete);
    for (int i = 0; i < count; i++)
        peaks[i] = NAN;
    for (int part = 0; part < read->row_count * TIMELINE_PARTS; part++)
        peaks[part * count / TIMELINE_PARTS] =
            fmax(peaks[part * count / TIMELINE_PARTS], read->rows[0]->parts[part].value);
}

/* Padded to 80 MB, which is more than the index holds before it thins itself out. */
static void a_seek_finds_its_frame_and_plan_anywhere(void **state)
{
    enum { FRAMES = 2000 };
    struct tape *tape = *state;
    tape->padding = 40000;
    for (int second = 1; second <= FRAMES; second++) {
        if (second % 37 == 0)
            change_plan(tape);
        add_frame(tape, second, second);
    }
    struct feed *feed = play(tape);
    assert_span(feed, 1, FRAMES);
    for (int step = 1; step <= 200; step++) {
        int second = 1 + step * 769 % (FRAMES - 1);
        assert_int_equal(faults_at(feed, second * 1000 - (step % 2 ? 999 : 0)), second);
        assert_int_equal(next_faults(feed), second + 1);
    }
    assert_int_equal(faults_at(feed, 0), 1);
    assert_int_equal(faults_at(feed, INT64_MAX), FRAMES);
    struct frame *frame = NULL;
    struct error error;
    assert_int_equal(feed->ops->next(feed, &frame, &error), FEED_END);
    assert_int_equal(faults_at(feed, 37000), 37);
}

static void a_clock_that_was_set_back_does_not_mislead_a_seek(void **state)
{
    static const int seconds[] = {10, 11, 50, 12, 13, 60};
    struct tape *tape = *state;
    tape->padding = 70000;
    for (int i = 0; i < 6; i++)
        add_frame(tape, seconds[i], i);
    struct feed *feed = play(tape);
    assert_int_equal(faults_at(feed, 51000), 5);
    assert_int_equal(faults_at(feed, 13000), 2);
}

static void a_cut_frame_is_outside_the_span(void **state)
{
    struct tape *tape = *state;
    add_frame(tape, 5, 1);
    add_frame(tape, 6, 2);
    fputs("{\"time_ms\":7000,\"dura", tape->file);
    struct feed *feed = play(tape);
    assert_span(feed, 5, 6);
    assert_int_equal(faults_at(feed, 7000), 2);
}

static void a_seek_does_not_pass_over_a_damaged_plan(void **state)
{
    struct tape *tape = *state;
    add_frame(tape, 1, 1);
    fputs("{\"plan\":{\"mux\n", tape->file);
    tape->plan = 1;
    add_frame(tape, 2, 2);
    struct feed *feed = play(tape);
    struct error error;
    assert_false(feed->playback->seek(feed, 2000, &error));
    assert_int_equal(error.status, EXIT_USAGE);
}

static void the_timeline_shows_spikes_and_gaps_and_does_not_move_the_player(void **state)
{
    struct tape *tape = *state;
    for (int second = 0; second <= 1000; second++) {
        if (second == 500)
            change_plan(tape);
        if (second < 195 || second > 305)
            add_frame(tape, second, second == 750 ? 4000 : 7);
    }
    struct feed *feed = play(tape);
    double peaks[TIMELINE_PARTS];
    feed->playback->timeline(feed, SCOPE_CPU, COL_PAGE_FAULTS);
    finish_timeline(feed, COL_L3_MISS, peaks, 10);
    for (int part = 0; part < 10; part++)
        assert_true(isnan(peaks[part]));
    finish_timeline(feed, COL_PAGE_FAULTS, peaks, 10);
    for (int part = 0; part < 10; part++)
        assert_true(part == 2 ? isnan(peaks[part]) : lround(peaks[part]) == (part == 7 ? 4000 : 7));
    assert_int_equal(next_faults(feed), 7);
}

static void one_frame_fills_the_timeline(void **state)
{
    struct tape *tape = *state;
    add_frame(tape, 9, 3);
    double peaks[3];
    finish_timeline(play(tape), COL_PAGE_FAULTS, peaks, 3);
    for (int part = 0; part < 3; part++)
        assert_int_equal(lround(peaks[part]), 3);
}

/* Seconds 11 to 95 are replayed, so the merged ticks end at 20, 30 and so on, and the last at 95. */
static void merged_ticks_are_the_same_wherever_a_seek_lands(void **state)
{
    struct tape *tape = *state;
    for (int second = 1; second <= 200; second++)
        add_frame(tape, second, 2 * second);
    struct feed *feed = play(tape);
    struct replay_part part = {.tick_ns = 10 * NS_PER_S};
    struct error error;
    assert_true(moment_parse("00:00:11Z", &part.from, &error) && moment_parse("00:01:35Z", &part.to, &error));
    assert_true(replay_choose_part(feed, &part, &error));
    assert_span(feed, 20, 95);
    for (int second = 90; second > 10; second--) {
        int end = (second + 9) / 10 * 10;
        assert_int_equal(faults_at(feed, second * 1000), (end - 9) + end);
    }
    assert_int_equal(faults_at(feed, 0), 11 + 20);
    assert_int_equal(faults_at(feed, INT64_MAX), 91 + 95);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_seek_finds_its_frame_and_plan_anywhere),
        TEST(a_clock_that_was_set_back_does_not_mislead_a_seek),
        TEST(a_cut_frame_is_outside_the_span),
        TEST(a_seek_does_not_pass_over_a_damaged_plan),
        TEST(the_timeline_shows_spikes_and_gaps_and_does_not_move_the_player),
        TEST(one_frame_fills_the_timeline),
        TEST(merged_ticks_are_the_same_wherever_a_seek_lands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

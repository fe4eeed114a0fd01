/* The sampler's and the recorder's threads, and their queues. Nothing here depends on how fast either side runs. */
#include <poll.h>

#include "misstop/record.h"
#include "toy.h"

enum { QUEUE_FRAMES = 64, EARLY_FRAMES = 5, PATIENCE_MS = 60000 };

/* Shorter than users may choose, to fill the queue quickly. */
#define QUICK_TICK_NS NS_PER_MS

static struct feed *prepare(int64_t tick_ns)
{
    struct error error = {0};
    toy_open(TOY_SYSTEM_CLOCK);
    struct sampler *sampler =
        toy_sampler((struct sampler_settings){.request = {.columns = COLUMNS(COL_IPC), .tick_ns = tick_ns}});
    struct feed *feed = live_feed_prepare(sampler, &error);
    assert_string_equal(error.text, "");
    return feed;
}

static struct feed *start(int64_t tick_ns)
{
    struct error error;
    struct feed *feed = prepare(tick_ns);
    assert_true(live_feed_run(feed, &error));
    return feed;
}

static void end(struct feed *feed)
{
    feed->ops->close(feed);
    toy_close();
}

/* NULL at the end. */
static struct frame *next(struct feed *feed)
{
    struct frame *frame = NULL;
    struct error error;
    enum feed_result result;
    while ((result = feed->ops->next(feed, &frame, &error)) == FEED_WAIT)
        assert_int_equal(poll(&(struct pollfd){.fd = feed->fd, .events = POLLIN}, 1, PATIENCE_MS), 1);
    assert_int_not_equal(result, FEED_ERROR);
    return result == FEED_FRAME ? frame : NULL;
}

static void await_full_queue(int frames_taken)
{
    for (int waited_ms = 0; fake.state_reads <= frames_taken + QUEUE_FRAMES; waited_ms++) {
        assert_true(waited_ms < PATIENCE_MS);
        poll(NULL, 0, 1);
    }
    /* Time for a thread that would not wait to show it. */
    poll(NULL, 0, 20);
    assert_int_equal(fake.state_reads, frames_taken + QUEUE_FRAMES + 1);
}

static int cycles_index(const struct plan *plan)
{
    return group_index_of(&plan->kinds[BIG].groups[0], CYCLES);
}

TEST(a_reader_that_turns_slow_loses_no_frame_and_no_count)
{
    struct feed *feed = start(QUICK_TICK_NS);
    uint64_t cycles = 0;
    int frames = 0;
    for (struct frame *frame; (frame = next(feed)); frame_release(frame)) {
        cycles += frame->rows[0].counts[cycles_index(frame->plan)];
        if (++frames == EARLY_FRAMES)
            await_full_queue(frames);
        if (frames == QUEUE_FRAMES + 2 * EARLY_FRAMES)
            live_feed_finish(feed);
    }
    assert_true(frames > QUEUE_FRAMES + 2 * EARLY_FRAMES);
    assert_int_equal(frames, fake.state_reads);
    assert_int_equal(cycles, fake.last_read[0].counts[cycles_index(feed->plan)]);
    end(feed);
}

TEST(finishing_publishes_what_has_been_counted_and_then_ends)
{
    struct feed *feed = start(MAX_TICK_NS);
    poll(NULL, 0, 2);
    live_feed_finish(feed);
    struct frame *frame = next(feed);
    assert_non_null(frame);
    assert_null(next(feed));
    assert_null(next(feed));
    end(feed);
    assert_cell(table_cell(frame, SCOPE_ALL, 0, COL_IPC), 1.5, 1e-3); /* a frame outlives its feed */
    frame_release(frame);
}

TEST(a_request_wakes_the_thread)
{
    struct feed *feed = start(MAX_TICK_NS);
    feed->ops->request(feed, &(struct request){.columns = COLUMNS(COL_L2_MISS), .tick_ns = MIN_TICK_NS});
    struct frame *before = next(feed), *after = next(feed);
    assert_ptr_equal(before->plan, feed->plan);
    assert_absent(table_cell(before, SCOPE_CPU, 0, COL_L2_MISS), STATUS_OFF);
    assert_cell(table_cell(after, SCOPE_CPU, 0, COL_L2_MISS), 10e6, 1e-3);
    frame_release(before);
    frame_release(after);
    end(feed);
}

TEST(closing_frees_every_group_whatever_the_thread_waits_for)
{
    end(start(MAX_TICK_NS));
    struct feed *feed = start(QUICK_TICK_NS);
    await_full_queue(0);
    end(feed);
    end(prepare(NS_PER_S));
}

/* Gives one frame again and again, as fast as it is asked. */
struct flood {
    struct feed feed;
    struct frame *frame;
    atomic_int given;
};

enum { FLOOD_FRAMES = 200, FLOOD_ROOM = 1 << 13 };

static enum feed_result flood_next(struct feed *feed, struct frame **frame, struct error *error)
{
    struct flood *flood = (struct flood *)feed;
    (void)error;
    if (flood->given == FLOOD_FRAMES)
        return FEED_END;
    *frame = frame_hold(flood->frame);
    flood->given++;
    return FEED_FRAME;
}

/* Returns how many frames a reader gets that takes one, and then none until the recorder has read `awaited`. */
static int record_flood(bool replayed, int awaited)
{
    static const struct feed_ops ops = {.next = flood_next};
    struct feed *live = prepare(NS_PER_S);
    struct flood flood = {
        {.ops = &ops, .fd = -1, .plan = live->plan, .replayed = replayed}, frame_new(live->plan, FLOOD_ROOM), 0};
    assert_true(frame_bytes(flood.frame) * FLOOD_FRAMES > 64 << 20); /* twice what the recorder keeps */
    struct selection selection = {.sort = NO_COLUMN};
    struct record_settings settings = {.path = "/dev/null", .selection = &selection};
    struct feed *recorder = record_feed(&flood.feed, &settings, &(struct error){0});
    assert_non_null(recorder);
    frame_release(next(recorder));
    for (int waited_ms = 0; flood.given < awaited; waited_ms++) {
        assert_true(waited_ms < PATIENCE_MS);
        poll(NULL, 0, 1);
    }
    poll(NULL, 0, 20); /* time for a thread that would not wait to show it */
    int frames = 1;
    for (struct frame *frame; (frame = next(recorder)); frame_release(frame))
        frames++;
    recorder->ops->close(recorder);
    assert_int_equal(flood.given, FLOOD_FRAMES);
    frame_release(flood.frame);
    end(live);
    return frames;
}

TEST(a_live_recording_goes_on_in_bounded_memory_while_its_reader_stalls)
{
    assert_in_range(record_flood(false, FLOOD_FRAMES), 2, FLOOD_FRAMES / 2 + 3);
}

TEST(a_recording_of_a_replay_waits_for_its_reader)
{
    assert_int_equal(record_flood(true, 2), FLOOD_FRAMES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reader_that_turns_slow_loses_no_frame_and_no_count),
        cmocka_unit_test(finishing_publishes_what_has_been_counted_and_then_ends),
        cmocka_unit_test(a_request_wakes_the_thread),
        cmocka_unit_test(closing_frees_every_group_whatever_the_thread_waits_for),
        cmocka_unit_test(a_live_recording_goes_on_in_bounded_memory_while_its_reader_stalls),
        cmocka_unit_test(a_recording_of_a_replay_waits_for_its_reader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

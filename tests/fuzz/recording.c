/* Reads the input as a recording, and puts what it accepts through all that a replay does. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "misstop/alloc.h"
#include "misstop/output.h"
#include "misstop/record.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

struct token {
    size_t start, length;
};

/* The number, word or string around a random place. */
static struct token pick_token(const uint8_t *data, size_t size, unsigned *seed)
{
    static const char separators[] = "{}[],:\n";
    size_t start = (size_t)rand_r(seed) % size;
    size_t end = start;
    while (start > 0 && !strchr(separators, data[start - 1]))
        start--;
    while (end < size && !strchr(separators, data[end]))
        end++;
    return (struct token){start, end - start};
}

/* Random bytes seldom leave JSON valid, so most changes put an edge case or another token in place of one. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    static const char *const edges[] = {"0",    "1",     "2",      "-1", "8191", "2147483647", "9223372036854775807",
                                        "null", "1e308", "1e-308", "[]", "{}",   "\"\""};
    if (size == 0 || rand_r(&seed) % 4 == 0)
        return LLVMFuzzerMutate(data, size, room);
    struct token old = pick_token(data, size, &seed);
    struct token other = pick_token(data, size, &seed);
    struct text changed = {0};
    text_add_bytes(&changed, (const char *)data, old.start);
    if (rand_r(&seed) % 2)
        text_add(&changed, "%s", edges[rand_r(&seed) % COUNT_OF(edges)]);
    else
        text_add_bytes(&changed, (const char *)data + other.start, other.length);
    text_add_bytes(&changed, (const char *)data + old.start + old.length, size - old.start - old.length);
    if (changed.length <= room) {
        size = changed.length;
        memcpy(data, changed.data, size);
    }
    text_free(&changed);
    return size;
}

/* Replaces standard input, which "-" then names. */
static void store(const uint8_t *data, size_t size)
{
    int fd = open(as_file(data, size), O_RDONLY);
    REQUIRE(fd >= 0 && dup2(fd, STDIN_FILENO) == STDIN_FILENO);
    close(fd);
}

static void browse(struct feed *feed, int column)
{
    struct error error;
    struct playback_span span = feed->playback->span(feed);
    const struct peaks *peaks;
    do
        peaks = feed->playback->timeline(feed, (enum scope)(column % SCOPE_COUNT), column);
    while (!peaks->complete);
    bool *wanted = xcalloc((size_t)peaks->row_count, sizeof *wanted);
    memset(wanted, true, (size_t)peaks->row_count);
    peaks_find_spikes(peaks, &feed->plan->catalog->columns[column], wanted, (struct spike[MAX_SPIKES]){0});
    free(wanted);
    feed->playback->seek(feed, span.last_ms, &error);
    feed->playback->seek(feed, span.first_ms, &error);
}

/* The input's length chooses among formats and scopes, so that the seeds can be plain recordings. */
static void print(struct feed *feed, const struct baseline *baseline, size_t choice)
{
    const struct catalog *catalog = feed->plan->catalog;
    size_t format_count = 1;
    while (formats[format_count])
        format_count++;
    struct output_settings settings = {.format = formats[choice % format_count],
                                       .path = "/dev/null",
                                       .scope = (enum scope)(choice % SCOPE_COUNT),
                                       .ranking = (enum code_ranking)(choice / 7 % (RANK_LINES + 1)),
                                       .sort = (int)(choice % (size_t)catalog->column_count),
                                       .baseline = baseline};
    if (settings.ranking && choice % 11) /* most columns could not be ranked by */
        settings.sort = COL_L3_MISS;
    for (int column = 0; column < catalog->column_count; column++)
        column_list_add(&settings.columns, column);
    browse(feed, settings.sort);
    struct error error;
    output_run(feed, &settings, &(bool){false}, &error);
}

static void copy(struct feed *feed, const struct selection *selection)
{
    struct error error;
    struct feed *recorder =
        record_feed(feed, &(struct record_settings){.path = "/dev/null", .selection = selection}, &error);
    REQUIRE(recorder);
    struct output_settings settings = {.format = &text_format, .sort = NO_COLUMN, .silent = true};
    output_run(recorder, &settings, &(bool){false}, &error);
    recorder->ops->close(recorder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    struct settings settings = {0};
    store(data, size);
    struct baseline *baseline = size % 5 == 0 ? replay_baseline("-", &error) : NULL;
    struct feed *feed = replay_feed("-", &settings, &error);
    struct selection selection;
    struct replay_part part = {.tick_ns = size % 3 == 0 ? 3 * NS_PER_S : 0};
    if (size % 4 == 0)
        REQUIRE(moment_parse("10%", &part.from, &error) && moment_parse("90%", &part.to, &error));
    if (feed && replay_choose_part(feed, &part, &error) &&
        settings_select(&settings, feed->plan->catalog, &selection, &error)) {
        print(feed, baseline, size);
        feed->playback->seek(feed, 0, &error);
        copy(feed, &selection);
    }
    if (feed)
        feed->ops->close(feed);
    baseline_free(baseline);
    settings_free(&settings);
    return 0;
}

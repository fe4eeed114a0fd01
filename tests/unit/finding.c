/* Which CPU stands out, by the rules of doc/screen.md, and when the screen says so. */
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/finding.h"
#include "stage.h"

enum { CPUS = 16 };

struct load {
    int cpus;
    double gb_per_s, prefetched_pct, stalled_pct;
};

/* The loads take the CPUs in order, and the rest are idle. */
static struct table table_of(const struct load loads[3])
{
    static struct cell cells[CPUS][BUILT_IN_COLUMNS];
    static struct table_row rows[CPUS];
    const struct load *load = loads;
    for (int cpu = 0, first = 0; cpu < CPUS; cpu++) {
        if (load->cpus && cpu == first + load->cpus)
            first += load++->cpus;
        for (int column = 0; column < BUILT_IN_COLUMNS; column++)
            cells[cpu][column] = (struct cell){.status = STATUS_UNSUPPORTED};
        double lines = load->gb_per_s * 1e9 / 64;
        cells[cpu][COL_BUSY_PCT] = (struct cell){.value = load->cpus ? 100 : 0};
        cells[cpu][COL_RAM_FILL_BYTES] =
            (struct cell){.status = lines < 0 ? STATUS_STARVED : STATUS_OK, .value = lines * 64};
        cells[cpu][COL_L3_ALL_MISS] = (struct cell){.value = lines};
        cells[cpu][COL_L3_MISS] = (struct cell){.value = lines * (1 - load->prefetched_pct / 100)};
        cells[cpu][COL_STALL_MEM_PCT] = (struct cell){.value = load->stalled_pct};
        rows[cpu] = (struct table_row){.id = cpu, .members = 1, .cells = cells[cpu]};
    }
    return (struct table){.scope = SCOPE_CPU, .rows = rows, .row_count = CPUS};
}

static void the_cpu_that_stands_out_is_found(void **state)
{
    (void)state;
    static const struct {
        struct load loads[3];
        struct finding previous, expected;
    } examples[] = {
        {{{16, 0.4, 50, 35}}, {0}, {FINDING_NONE, NOWHERE}},
        {{{16, 9, 99, 20}}, {0}, {FINDING_NONE, NOWHERE}}, /* all stream alike */
        {{{6, 9, 99, 20}}, {0}, {FINDING_NONE, NOWHERE}},
        {{{2, 9, 99, 20}}, {0}, {FINDING_FILLS, 0}}, /* a few, on an idle machine */
        {{{15, 0.4, 50, 35}, {1, 9, 99, 20}}, {0}, {FINDING_FILLS, 15}},
        {{{15, 0.4, 50, 35}, {1, 9, 70, 20}}, {0}, {FINDING_FILLS, 15}},
        {{{15, 4, 50, 35}, {1, 9, 99, 20}}, {0}, {FINDING_NONE, NOWHERE}},
        {{{15, -1, 50, 35}, {1, 9, 99, 20}}, {0}, {FINDING_NONE, NOWHERE}}, /* the others were not counted */
        {{{1, 8, 0, 90}, {1, 3, 99, 20}}, {0}, {FINDING_FILLS, 0}},
        {{{15, 0.1, 50, 15}, {1, 0.1, 0, 60}}, {0}, {FINDING_STALLS, 15}},
        {{{15, 0.1, 50, 5}, {1, 0.1, 0, 25}}, {0}, {FINDING_NONE, NOWHERE}},
        /* What was found before stays near a limit, and against a rival that is only a little ahead. */
        {{{1, 1.9, 99, 5}}, {0}, {FINDING_NONE, NOWHERE}},
        {{{1, 1.9, 99, 5}}, {FINDING_FILLS, 0}, {FINDING_FILLS, 0}},
        {{{1, 1.2, 99, 5}}, {FINDING_FILLS, 0}, {FINDING_NONE, NOWHERE}},
        {{{1, 8, 99, 5}, {1, 9, 99, 5}}, {FINDING_FILLS, 0}, {FINDING_FILLS, 0}},
        {{{1, 5, 99, 5}, {1, 9, 99, 5}}, {FINDING_FILLS, 0}, {FINDING_FILLS, 1}},
    };
    for (int i = 0; i < COUNT_OF(examples); i++) {
        struct table cpus = table_of(examples[i].loads);
        struct finding found = finding_of(&cpus, examples[i].previous);
        if (found.kind != examples[i].expected.kind || found.cpu != examples[i].expected.cpu)
            fail_msg("example %d gives kind %d on CPU %d", i, (int)found.kind, found.cpu);
    }
}

/* Each character is a tick. In '0' and '1' that CPU is heavy, in 'b' both are and CPU 1 leads, and in '.' neither is.
 * `expected` has the CPU that is named after each. */
static void assert_named(const char *ticks, const char *expected)
{
    struct stage *stage = stage_open(laptop, ORIGIN_MEASURED);
    struct headline headline = {0};
    char named[32] = "";
    for (int i = 0; ticks[i]; i++) {
        const struct load loads[] = {{1, strchr("0b", ticks[i]) ? 5 : 0.3, 50, 5},
                                     {1, strchr("1b", ticks[i]) ? 9 : 0.3, 99, 5},
                                     {CPUS - 2, 0.3, 50, 5}};
        struct table cpus = table_of(loads);
        stage_tick(stage, 1);
        headline_update(&headline, &stage->screen->history, &cpus);
        named[i] = headline.finding.kind == FINDING_NONE ? '.' : "01"[headline.finding.cpu];
    }
    assert_string_equal(named, expected);
    stage_close(stage);
}

static void the_finding_does_not_flicker(void **state)
{
    (void)state;
    assert_named("1.1..11...", "111111111."); /* pauses */
    assert_named(".1.11.111", "........1");   /* bursts */
    assert_named(".b0b00bb00", "....000000"); /* bursts beside a steady CPU */
    assert_named("0bbbb", "00011");
    assert_named("01111", "00011");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_that_stands_out_is_found),
        cmocka_unit_test(the_finding_does_not_flicker),
    };
    return cmocka_run_group_tests(tests, stage_environment, NULL);
}

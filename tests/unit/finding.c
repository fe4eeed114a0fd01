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
static struct finding judge(const struct load loads[3], struct finding previous)
{
    static struct cell cells[CPUS][BUILT_IN_COLUMNS];
    struct table_row rows[CPUS];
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
    return finding_of(&(struct table){.scope = SCOPE_CPU, .rows = rows, .row_count = CPUS}, previous);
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
        {{{2, 9, 99, 20}}, {0}, {FINDING_STREAMS, 0}}, /* a few, on an idle machine */
        {{{15, 0.4, 50, 35}, {1, 9, 99, 20}}, {0}, {FINDING_STREAMS, 15}},
        {{{15, 0.4, 50, 35}, {1, 9, 70, 20}}, {0}, {FINDING_DRAWS, 15}},
        {{{15, 4, 50, 35}, {1, 9, 99, 20}}, {0}, {FINDING_NONE, NOWHERE}},
        {{{15, -1, 50, 35}, {1, 9, 99, 20}}, {0}, {FINDING_NONE, NOWHERE}}, /* the others were not counted */
        {{{1, 8, 0, 90}, {1, 3, 99, 20}}, {0}, {FINDING_STREAMS, 1}},
        {{{15, 0.1, 50, 15}, {1, 0.1, 0, 60}}, {0}, {FINDING_STALLS, 15}},
        {{{15, 0.1, 50, 5}, {1, 0.1, 0, 25}}, {0}, {FINDING_NONE, NOWHERE}},
        /* What was found before stays near a limit, and against a rival that is only a little ahead. */
        {{{1, 1.9, 99, 5}}, {0}, {FINDING_NONE, NOWHERE}},
        {{{1, 1.9, 99, 5}}, {FINDING_STREAMS, 0}, {FINDING_STREAMS, 0}},
        {{{1, 1.2, 99, 5}}, {FINDING_STREAMS, 0}, {FINDING_NONE, NOWHERE}},
        {{{1, 8, 99, 5}, {1, 9, 99, 5}}, {FINDING_STREAMS, 0}, {FINDING_STREAMS, 0}},
        {{{1, 5, 99, 5}, {1, 9, 99, 5}}, {FINDING_STREAMS, 0}, {FINDING_STREAMS, 1}},
    };
    for (int i = 0; i < COUNT_OF(examples); i++) {
        struct finding found = judge(examples[i].loads, examples[i].previous);
        if (found.kind != examples[i].expected.kind || found.cpu != examples[i].expected.cpu)
            fail_msg("example %d gives kind %d on CPU %d", i, (int)found.kind, found.cpu);
    }
}

static bool names_cpu_3(struct stage *stage)
{
    stage_tick(stage, 1);
    return strstr(stage_text(stage), "CPU 3 waits for loads") != NULL;
}

static void a_finding_that_comes_and_goes_is_not_shown(void **state)
{
    (void)state;
    struct stage *stage = stage_open(laptop, ORIGIN_MEASURED);
    assert_true(names_cpu_3(stage));
    for (int tick = 0; tick < 9; tick++) {
        stage->offline_cpu = tick % 3 ? NOWHERE : 3;
        assert_false(names_cpu_3(stage));
    }
    assert_true(names_cpu_3(stage));
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_that_stands_out_is_found),
        cmocka_unit_test(a_finding_that_comes_and_goes_is_not_shown),
    };
    return cmocka_run_group_tests(tests, stage_environment, NULL);
}

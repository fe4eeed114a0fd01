/* The UltraSPARC IIi's profile under the real sampler. Linux has no driver for that CPU, so the source is a model:
 * two counters, on which the same select means different events. */
#include <errno.h>

#include "check.h"
#include "misstop/sampler.h"
#include "misstop/table.h"

enum { PIC0, PIC1, PICS, SELECTS = 16 };

/* Millions a second, by counter and by the select in the control register. */
static const double rates[PICS][SELECTS] = {
    [PIC0] = {[0x0] = 400, [0x1] = 300, [0x3] = 20, [0x8] = 150, [0x9] = 80, [0xa] = 20, [0xb] = 100, [0xc] = 25},
    [PIC1] = {[0x0] = 400, [0x1] = 300, [0x8] = 147, [0x9] = 72, [0xa] = 13, [0xc] = 21, [0xe] = 1},
};

struct model {
    struct source source;
    struct clock clock;
    int64_t now_ns;
    const void *holders[PICS];
};

struct open_group {
    int count, pics[PICS], selects[PICS];
    bool started;
    int64_t started_ns, run_ns;
};

static struct model model;

static int64_t now_ns(struct clock *clock)
{
    (void)clock;
    return model.now_ns;
}

static int64_t wall_ms(struct clock *clock)
{
    return now_ns(clock) / NS_PER_MS;
}

static int64_t never_suspended(struct clock *clock)
{
    (void)clock;
    return 0;
}

static void sleep_ns(struct clock *clock, int64_t duration_ns)
{
    (void)clock;
    model.now_ns += duration_ns;
}

/* The code alone says where an event may go, as in Linux's driver for later UltraSPARCs: 2 is PIC0 and 1 is PIC1. */
static bool allowed(const struct event *event, int pic)
{
    return event->code & (pic == PIC0 ? 2 : 1);
}

static counters *open_group(struct source *source, const struct target_spec *target, const struct event *const *events,
                            int count, struct open_failure *failure)
{
    (void)source;
    (void)target;
    for (int first = 0; count <= PICS && first < PICS; first++) {
        if (!allowed(events[0], first) || (count > 1 && !allowed(events[1], !first)))
            continue;
        struct open_group *group = xcalloc(1, sizeof *group);
        group->count = count;
        for (int i = 0; i < count; i++) {
            group->pics[i] = i ? !first : first;
            group->selects[i] = (int)(events[i]->code >> 16) % SELECTS;
        }
        return group;
    }
    *failure = (struct open_failure){.fault = FAULT_GROUP, .member = count - 1, .error = EINVAL};
    return NULL;
}

static int start_group(struct source *source, counters *opened)
{
    (void)source;
    struct open_group *group = opened;
    if (group->started)
        return 0;
    for (int i = 0; i < group->count; i++)
        if (model.holders[group->pics[i]])
            return EBUSY;
    for (int i = 0; i < group->count; i++)
        model.holders[group->pics[i]] = group;
    group->started = true;
    group->started_ns = model.now_ns;
    return 0;
}

static int stop_group(struct source *source, counters *opened)
{
    (void)source;
    struct open_group *group = opened;
    for (int pic = 0; pic < PICS; pic++)
        if (model.holders[pic] == group)
            model.holders[pic] = NULL;
    group->run_ns += group->started ? model.now_ns - group->started_ns : 0;
    group->started = false;
    return 0;
}

static int read_group(struct source *source, counters *opened, struct totals *totals)
{
    (void)source;
    const struct open_group *group = opened;
    uint64_t run_ns = (uint64_t)(group->run_ns + (group->started ? model.now_ns - group->started_ns : 0));
    *totals = (struct totals){.enabled_ns = run_ns, .running_ns = run_ns};
    for (int i = 0; i < group->count; i++)
        totals->counts[i] = (uint64_t)(rates[group->pics[i]][group->selects[i]] * (double)run_ns / 1000);
    return 0;
}

static void close_group(struct source *source, counters *group)
{
    stop_group(source, group);
    free(group);
}

static void cpu_states(struct source *source, const struct machine *machine, struct cpu_state *states)
{
    (void)source;
    (void)machine;
    states[0] =
        (struct cpu_state){.online = true, .user_ns = (uint64_t)model.now_ns, .total_ns = (uint64_t)model.now_ns};
}

static const struct source_ops ops = {
    .open = open_group,
    .start = start_group,
    .stop = stop_group,
    .read = read_group,
    .close = close_group,
    .cpu_states = cpu_states,
};

static struct catalog *set_up_model(void)
{
    struct machine *machine = machine_new(1);
    machine->cpus[0] = (struct cpu){.l3 = NOWHERE};
    machine->kinds[0] = (struct core_kind){.identity = {"sparc", .variant = "ultra12"}, .pmu = "cpu", .lacks_l3 = true};
    machine->kind_count = 1;
    machine_number(machine);
    model = (struct model){
        .source = {.ops = &ops, .name = "model", .machine = machine},
        .clock = {now_ns, wall_ms, never_suspended, sleep_ns},
        .now_ns = NS_PER_S,
    };
    struct error error = {0};
    struct profile_setting setting = {.machine = machine, .kind = &machine->kinds[0], .built_in_only = true};
    struct profile *profile = profile_load("ultrasparc-2i", &setting, &error);
    struct catalog *catalog = profile ? catalog_new(&profile, 1, &error) : NULL;
    assert_string_equal(error.text, "");
    return catalog;
}

static struct frame *next_frame(struct sampler *sampler)
{
    struct frame *frame = NULL;
    while (!frame) {
        int64_t due_ns = sampler_step(sampler, &frame);
        model.now_ns = due_ns > model.now_ns ? due_ns : model.now_ns;
    }
    return frame;
}

TEST(two_fixed_counters_answer_how_often_ram_is_reached)
{
    static const struct {
        int column;
        double value;
    } expected[] = {
        {COL_IPC, 0.75},       {COL_L1D_ACCESS, 100e6}, {COL_L1D_MISS, 15e6}, {COL_L1D_MISS_PCT, 15},
        {COL_L2_ACCESS, 25e6}, {COL_L2_MISS_PCT, 16},   {COL_RAM_PCT, 4},     {COL_RAM_ALL_PCT, 4},
        {COL_L1I_MISS, 3e6},   {COL_STALL_MEM_PCT, 30},
    };
    struct sampler_settings settings = {.request = {bits_of(COL_L3_MISS), NS_PER_S, false}, .mux = MUX_SAMPLER};
    for (int i = 0; i < COUNT_OF(expected); i++)
        settings.request.columns = bits_with(settings.request.columns, expected[i].column);
    struct error error = {0};
    struct catalog *catalog = set_up_model();
    struct sampler *sampler = sampler_new(&model.source, catalog, &model.clock, &settings, &error);
    assert_string_equal(error.text, "");

    for (int tick = 0; tick < 3; tick++) {
        struct frame *frame = next_frame(sampler);
        for (int i = 0; i < COUNT_OF(expected); i++) {
            struct cell cell = table_cell(frame, SCOPE_CPU, 0, expected[i].column);
            if (cell.status != STATUS_OK || fabs(cell.value / expected[i].value - 1) > 1e-3)
                fail_msg("%s is %s %g, not %g", built_in_columns[expected[i].column].name, status_names[cell.status],
                         cell.value, expected[i].value);
        }
        assert_true(table_cell(frame, SCOPE_CPU, 0, COL_RAM_PCT).marks & MARK_ESTIMATE);
        assert_false(table_cell(frame, SCOPE_CPU, 0, COL_L2_MISS_PCT).marks & MARK_ESTIMATE);
        assert_int_equal(table_cell(frame, SCOPE_CPU, 0, COL_L3_MISS).status, STATUS_UNSUPPORTED);
        frame_release(frame);
    }
    sampler_free(sampler);
    catalog_release(catalog);
    machine_release(model.source.machine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(two_fixed_counters_answer_how_often_ram_is_reached)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

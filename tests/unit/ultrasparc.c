/* The UltraSPARC IIi's profile under the real sampler. Linux has no driver for that CPU, so the fake source models it:
 * it has two counters, on which the same event select means different events. */
#include "check.h"
#include "fake_source.h"
#include "misstop/sampler.h"
#include "misstop/table.h"

enum { PIC0, PIC1, PICS, SELECTS = 16 };

/* Millions a second, by counter and by the select in the control register. */
static const double rates[PICS][SELECTS] = {
    [PIC0] = {[0x0] = 400, [0x1] = 300, [0x3] = 20, [0x8] = 150, [0x9] = 80, [0xa] = 20, [0xb] = 100, [0xc] = 25},
    [PIC1] = {[0x0] = 400, [0x1] = 300, [0x8] = 147, [0x9] = 72, [0xa] = 13, [0xc] = 21, [0xe] = 1},
};

/* The code alone says where an event may go, as in Linux's driver for later UltraSPARCs: 2 is PIC0 and 1 is PIC1. */
static uint32_t counters_for(const struct event *event)
{
    return (event->code & 2 ? 1U << PIC0 : 0) | (event->code & 1 ? 1U << PIC1 : 0);
}

static double rate(const struct target_spec *target, const struct event *event, int pic)
{
    (void)target;
    return rates[pic][(event->code >> 16) % SELECTS] * 1e6;
}

static struct catalog *set_up_model(void)
{
    struct machine *machine = machine_new(1);
    machine->cpus[0] = (struct cpu){.l3 = NOWHERE};
    machine->kinds[0] = (struct core_kind){.identity = {"sparc", .variant = "ultra12"}, .pmu = "cpu", .lacks_l3 = true};
    machine->kind_count = 1;
    machine_number(machine);
    fake_open(machine, (struct fake_settings){PICS, counters_for, rate, .cannot_multiplex = true});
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
        fake_advance(due_ns - fake.now_ns);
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
    struct sampler_settings settings = {.request = {.columns = bits_of(COL_L3_MISS), .tick_ns = NS_PER_S},
                                        .mux = MUX_SAMPLER};
    for (int i = 0; i < COUNT_OF(expected); i++)
        settings.request.columns = bits_with(settings.request.columns, expected[i].column);
    struct error error = {0};
    struct catalog *catalog = set_up_model();
    struct sampler *sampler = sampler_new(&fake.source, catalog, fake.clock, &settings, &error);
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
    machine_release(fake.source.machine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(two_fixed_counters_answer_how_often_ram_is_reached)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

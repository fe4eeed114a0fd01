/* Which events are sampled, and how the sampler makes room for them and adapts their frequency. */
#include "misstop/sampling.h"
#include "toy.h"

#define CACHE_LEVELS_AND_STALLS \
    COLUMNS(COL_L1D_MISS_PCT, COL_L2_MISS_PCT, COL_L3_MISS_PCT, COL_STALL_MEM_PCT, COL_PAGE_FAULTS)

/* The names of the events, or else the reason why there are none. */
static const char *choice_for(const char *profile_name, int column, bool unknown_to_kernel)
{
    static struct error error;
    struct profile *profile = profile_load(profile_name, &(struct profile_setting){.built_in_only = true}, &error);
    struct machine *machine = machine_new(1);
    struct catalog *catalog = catalog_new(&profile, 1, &error);
    struct plan *plan = plan_new(machine, catalog, &(struct method){0}, bits_of(column));
    struct sampling_plan sampling;
    struct text names = {0};
    machine->kinds[0].unknown_to_kernel = unknown_to_kernel;
    if (sampling_choose(plan, column, &sampling, &error)) {
        sampling_name_events(&sampling, &names);
        text_copy(error.text, sizeof error.text, names.data);
    }
    text_free(&names);
    plan_release(plan);
    catalog_release(catalog);
    machine_release(machine);
    return error.text;
}

TEST(a_ratio_is_sampled_by_its_numerator_and_a_sum_by_each_term)
{
    assert_string_equal(choice_for("skylake", COL_L2_MISS_PCT, false), "MEM_LOAD_RETIRED.L2_MISS");
    assert_string_equal(choice_for("skylake", COL_L3_MPKI, false), "MEM_LOAD_RETIRED.L3_MISS");
    assert_string_equal(choice_for("cortex-a53", COL_STALL_MEM_PCT, false), "LD_DEP_STALL + ST_DEP_STALL");
}

TEST(what_cannot_be_sampled_says_why)
{
    assert_contains(choice_for("skylake", COL_L1D_HIT, false),
                    "l1d_hit cannot be sampled: on this CPU it is a difference");
    assert_contains(choice_for("nehalem", COL_L1D_MISS, false), "the sum of more events");
    assert_contains(choice_for("zen3", COL_SHARED_L3_MISS, false), "belong to a whole L3");
    assert_contains(choice_for("skylake", COL_DRAM_LOCAL, false), "no event for the source of an L3 miss");
    assert_contains(choice_for("skylake", COL_BUSY_PCT, false), "only by a column that counts events");
    assert_contains(choice_for("skylake", COL_L3_MISS, true), "the kernel is older than this CPU");
    assert_string_equal(choice_for("skylake", COL_PAGE_FAULTS, true), "page-faults");
}

TEST(a_sampled_event_takes_one_of_the_counters_that_can_count_it)
{
    struct error error;
    struct profile *profile = profile_load("icelake", &(struct profile_setting){.built_in_only = true}, &error);
    struct bits funnel = {{0}}; /* Ice Lake has eight counters, of which four can count these */
    BITS_EACH (column, COLUMNS(COL_L1D_ACCESS, COL_L1D_MISS, COL_L2_MISS, COL_L3_MISS))
        funnel = bits_with(funnel, profile_plain_event(profile, built_in_columns[column].numerator));
    struct capacity capacity = capacity_of(profile);
    assert_true(capacity_fits(&capacity, funnel));
    capacity.sampled = bits_of(profile_plain_event(profile, "l3_miss"));
    assert_false(capacity_fits(&capacity, funnel));
    capacity.sampled = bits_of(profile_plain_event(profile, "l3_all_miss"));
    assert_true(capacity_fits(&capacity, funnel));
    profile_free(profile);
}

/* What the fake source has been asked, and what it answers. Each tick lasts a second. */
static struct {
    struct sampling_plan plan;
    bool on;
    int starts, busy_cpus, throttled;
} sampled;

static bool start_sampling(struct source *source, const struct sampling_plan *plan, struct error *error)
{
    (void)source, (void)error;
    sampled.plan = *plan;
    sampled.starts++;
    return sampled.on = true;
}

static struct code *collect_samples(struct source *source, int64_t patience_ns)
{
    (void)source, (void)patience_ns;
    struct code_builder *builder = code_builder_new(1);
    code_builder_add(builder, &(struct code_row){.samples = (uint32_t)(sampled.busy_cpus * sampled.plan.frequency_hz)},
                     &(uint64_t){1});
    return code_builder_finish(builder, &(struct code_method){.measures = {sampled.plan.quantity},
                                                              .measure_count = 1,
                                                              .throttled = (uint64_t)sampled.throttled});
}

static void stop_sampling(struct source *source)
{
    (void)source;
    sampled.on = false;
}

static struct sampler *sampler;
static struct frame *frame;

static void tick(void)
{
    frame_release(frame);
    for (frame = NULL; !frame;)
        fake_advance(sampler_step(sampler, &frame) - fake.now_ns);
}

static void ask(bool code, int column)
{
    sampler_request(sampler,
                    &(struct request){
                        .columns = CACHE_LEVELS_AND_STALLS, .tick_ns = NS_PER_S, .code = code, .code_column = column});
    tick();
    tick();
}

static void begin(unsigned flags, bool can_sample)
{
    static struct source_ops ops;
    toy_open(flags);
    ops = *fake.source.ops;
    ops.start_sampling = can_sample ? start_sampling : NULL;
    ops.collect_samples = collect_samples;
    ops.stop_sampling = stop_sampling;
    fake.source.ops = &ops;
    memset(&sampled, 0, sizeof sampled);
    sampled.busy_cpus = 1;
    sampler =
        toy_sampler((struct sampler_settings){.request = {.columns = CACHE_LEVELS_AND_STALLS, .tick_ns = NS_PER_S}});
    frame = NULL;
    tick();
}

static void end(void)
{
    frame_release(frame);
    sampler_free(sampler);
    assert_false(sampled.on);
    toy_close();
}

static int largest_group(void)
{
    const struct kind_plan *plan = &frame->plan->kinds[0];
    int largest = 0;
    for (const struct group *group = plan->groups; group < plan->groups + plan->group_count; group++)
        largest = group_on_core(group) && group->event_count > largest ? group->event_count : largest;
    return largest;
}

TEST(a_counter_is_kept_free_only_while_a_hardware_event_is_sampled)
{
    begin(0, true);
    assert_true(!sampled.starts && !frame->code && largest_group() == TOY_COUNTERS);
    ask(true, COL_L3_MISS_PCT);
    assert_true(sampled.on && bits_equal(sampled.plan.events[0], bits_of(MISS3)));
    assert_int_equal(largest_group(), TOY_COUNTERS - 1);
    assert_int_equal(frame->plan->method.mux, MUX_SAMPLER);
    ask(true, COL_PAGE_FAULTS);
    assert_string_equal(frame->code->method.measures[0], "page_faults");
    assert_true(largest_group() == TOY_COUNTERS && frame->plan->method.mux == MUX_KERNEL);
    ask(true, COL_L1D_HIT);
    assert_true(!sampled.on && frame->code->method.absent);
    ask(true, COL_L3_MISS);
    ask(false, COL_L3_MISS);
    assert_true(!sampled.on && !frame->code && largest_group() == TOY_COUNTERS);
    end();
}

TEST(the_frequency_falls_while_many_cpus_are_busy_or_the_kernel_throttles)
{
    begin(0, true);
    ask(true, COL_L3_MISS);
    int first_hz = sampled.plan.frequency_hz;
    sampled.busy_cpus = 64;
    for (int i = 0; i < 10; i++)
        tick();
    assert_in_range(64 * sampled.plan.frequency_hz, 2000, 6000);
    assert_int_equal(sampled.starts, 2);
    sampled.busy_cpus = 1;
    for (int i = 0; i < 20; i++)
        tick();
    assert_int_equal(sampled.plan.frequency_hz, first_hz);
    sampled.throttled = 1;
    tick();
    assert_near(sampled.plan.frequency_hz, first_hz / 2.0, 0.01);
    tick(); /* in which the events have only just opened */
    assert_near(sampled.plan.frequency_hz, first_hz / 2.0, 0.01);
    end();
}

TEST(sampling_follows_cpus_that_leave_and_return)
{
    begin(0, true);
    ask(true, COL_L3_MISS);
    fake_set_online(2, false);
    tick();
    assert_true(cpulist_has(&sampled.plan.cpus, 1) && !cpulist_has(&sampled.plan.cpus, 2));
    fake_set_online(2, true);
    tick();
    assert_true(cpulist_has(&sampled.plan.cpus, 2));
    int starts = sampled.starts;
    fake_suspend(60 * NS_PER_S);
    tick();
    assert_int_equal(sampled.starts, starts + 1);
    end();
}

TEST(a_kind_of_core_without_the_event_makes_the_ranking_partial)
{
    begin(TOY_HYBRID, true);
    ask(true, COL_L3_MISS);
    assert_true(!bits_empty(sampled.plan.events[BIG]) && bits_empty(sampled.plan.events[LITTLE]));
    assert_non_null(sampled.plan.partial);
    ask(true, COL_L2_MISS);
    assert_null(sampled.plan.partial);
    end();
}

TEST(a_source_that_cannot_sample_gives_the_reason)
{
    begin(0, false);
    ask(true, COL_L3_MISS);
    assert_contains(frame->code->method.absent, "only Linux");
    assert_int_equal(largest_group(), TOY_COUNTERS);
    end();
}

#ifndef WITH_ELFUTILS
TEST(a_build_without_elfutils_gives_the_reason)
{
    struct error error;
    struct machine *machine = toy_machine(false);
    struct source *source = source_open_native(machine, MODE_USER);
    assert_false(source->ops->start_sampling(source, &(struct sampling_plan){0}, &error));
    assert_contains(error.text, "built without elfutils");
    source->ops->destroy(source);
    machine_release(machine);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ratio_is_sampled_by_its_numerator_and_a_sum_by_each_term),
        cmocka_unit_test(what_cannot_be_sampled_says_why),
        cmocka_unit_test(a_sampled_event_takes_one_of_the_counters_that_can_count_it),
        cmocka_unit_test(a_counter_is_kept_free_only_while_a_hardware_event_is_sampled),
        cmocka_unit_test(the_frequency_falls_while_many_cpus_are_busy_or_the_kernel_throttles),
        cmocka_unit_test(sampling_follows_cpus_that_leave_and_return),
        cmocka_unit_test(a_kind_of_core_without_the_event_makes_the_ranking_partial),
        cmocka_unit_test(a_source_that_cannot_sample_gives_the_reason),
#ifndef WITH_ELFUTILS
        cmocka_unit_test(a_build_without_elfutils_gives_the_reason),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

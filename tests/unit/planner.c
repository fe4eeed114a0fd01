/* The planner on random profiles, held against a search that tries every seating. */
#include "misstop/planner.h"
#include "check.h"
#include "misstop/plan.h"

enum { ROUNDS = 300 };

/* Indices of events. Every profile starts with three software events. */
enum { CYCLES = 3, INSTRUCTIONS, OTHERS, SHARED = 12, EVENTS = 14 };
static const uint64_t CORE_EVENTS = (1U << SHARED) - (1U << CYCLES);

static void add_events(struct text *text, int counters, uint64_t *seed)
{
    text_add(text, "[events]\n");
    for (int event = CYCLES; event < SHARED; event++) {
        text_add(text, "e%d = %d", event, event);
        if (event <= INSTRUCTIONS && random_below(seed, 2))
            text_add(text, " fixed=%d", event);
        else if (event > INSTRUCTIONS && !random_below(seed, 6)) /* a rival for one of those */
            text_add(text, " fixed=%d", CYCLES + random_below(seed, 2));
        if (!random_below(seed, 3))
            text_add(text, " counters=%d,%d", random_below(seed, counters), random_below(seed, counters));
        text_add(text, "%s\n", event > INSTRUCTIONS && !random_below(seed, 8) ? " halves" : "");
    }
    text_add(text, "e12 = 12 pmu=l3\ne13 = 13 pmu=l3\n");
}

static void add_quantities(struct text *text, uint64_t *seed)
{
    static const char *const names[] = {"l1d_access", "l1d_miss",  "l2_miss",   "l3_miss",
                                        "stall_mem",  "stall_l1d", "dtlb_walk", "hitm"};
    text_add(text, "[quantities]\ncycles = e3\ninstructions = e4\n"
                   "shared_l3_access = e12\nshared_l3_miss = e13\nram_all = shared_l3_miss\n");
    for (int i = 0; i < COUNT_OF(names); i++) {
        text_add(text, "%s = e%d", names[i], OTHERS + random_below(seed, SHARED - OTHERS));
        for (int more = random_below(seed, 5); more > 2; more--)
            text_add(text, " %c e%d", "+-/"[random_below(seed, 3)], OTHERS + random_below(seed, SHARED - OTHERS));
        text_add(text, "\n");
    }
}

static struct plan *random_plan(uint64_t seed, enum mux mux)
{
    struct text text = {0};
    struct error error = {0};
    int counters = 2 + random_below(&seed, 5);
    text_add(&text, "[profile]\ncounters = %d\nshared_counters = %d\n", counters, 1 + random_below(&seed, 2));
    add_events(&text, counters, &seed);
    add_quantities(&text, &seed);
    struct profile *profile =
        profile_parse("random", text.data, text.length, &(struct profile_setting){.built_in_only = true}, &error);
    assert_string_equal(error.text, "");
    assert_int_equal(profile->event_count, EVENTS);
    text_free(&text);

    struct bits wanted = {{0}};
    for (int column = 0, one_in = 1 + random_below(&seed, 6); column < BUILT_IN_COLUMNS; column++)
        wanted = random_below(&seed, one_in) ? wanted : bits_with(wanted, column);
    struct machine *machine = machine_new(1);
    struct catalog *catalog = catalog_new(&profile, 1, &error);
    struct plan *plan = plan_on_paper(machine, catalog, &(struct method){.mux = mux}, wanted);
    catalog_release(catalog);
    machine_release(machine);
    return plan;
}

/* `unused` has the free general counters, and `fixed` the free fixed ones. */
static bool seats(const struct profile *profile, struct bits events, int from, uint32_t unused, uint32_t fixed,
                  int allowed)
{
    int index = bits_next(events, from);
    if (index < 0)
        return true;
    const struct event *event = &profile->events[index];
    if (index < CYCLES)
        return seats(profile, events, index + 1, unused, fixed, allowed);
    if (event->fixed != NO_FIXED && fixed >> event->fixed & 1 &&
        seats(profile, events, index + 1, unused, fixed & ~(1U << event->fixed), allowed))
        return true;
    for (int counter = 0; allowed && counter < MAX_COUNTERS; counter++)
        if ((event->counters & unused) >> counter & 1 &&
            seats(profile, events, index + 1, unused & ~(1U << counter), fixed, allowed - 1))
            return true;
    return false;
}

static bool fit(const struct plan *plan, struct bits events)
{
    const struct profile *profile = plan->catalog->profiles[0];
    int shared = bits_has(events, SHARED) + bits_has(events, SHARED + 1), allowed = profile->counters;
    if (shared)
        return shared == bits_count(events) && shared <= profile->shared_counters;
    /* The core's other thread counts every group too, and its events halve this thread's counters as well. */
    struct bits on_core = events;
    for (int i = 0; i < plan->kinds[0].group_count; i++)
        on_core = bits_union(on_core, group_events(&plan->kinds[0].groups[i]));
    BITS_EACH (event, on_core)
        allowed = profile->events[event].halves ? profile->counters / 2 : allowed;
    return seats(profile, events, 0, (1U << profile->counters) - 1, UINT32_MAX, allowed);
}

static struct bits events_of(const struct plan *plan, const char *name)
{
    const struct quantity *quantity = name ? profile_find_quantity(plan->catalog->profiles[0], name) : NULL;
    return quantity ? formula_events(&quantity->formula) : (struct bits){{0}};
}

/* None unless it is wanted and the profile has it. */
static struct bits needs_of(const struct plan *plan, int column)
{
    const struct column *about = &built_in_columns[column];
    struct bits numerator = events_of(plan, about->numerator), denominator = events_of(plan, about->denominator);
    bool needed =
        bits_has(plan->wanted, column) && !bits_empty(numerator) && !(about->denominator && bits_empty(denominator));
    return needed ? bits_union(numerator, denominator) : (struct bits){{0}};
}

/* The groups that all of a term's events are read from. */
static uint64_t common_groups(const struct plan *plan, const struct term *term, bool *alike)
{
    uint64_t common = UINT64_MAX;
    for (int i = 0; term->formula && i < term->formula->count; i++) {
        if (term->formula->nodes[i].operation != OP_EVENT)
            continue;
        assert_true(term->groups[i] != 0);
        for (int group = 0; group < MAX_GROUPS; group++)
            if (term->groups[i] >> group & 1)
                assert_true(group_index_of(&plan->kinds[0].groups[group], term->formula->nodes[i].event) >= 0);
        *alike &= common == UINT64_MAX || common == term->groups[i];
        common &= term->groups[i];
    }
    return common;
}

static void for_each_plan(enum mux mux, void (*check)(const struct plan *plan))
{
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        struct plan *plan = random_plan(seed, mux);
        check(plan);
        plan_release(plan);
    }
}

static void check_groups(const struct plan *plan)
{
    const struct kind_plan *own = &plan->kinds[0];
    struct bits needed = bits_with(bits_of(CYCLES), INSTRUCTIONS);
    for (int column = 0; column < BUILT_IN_COLUMNS; column++)
        needed = bits_union(needed, needs_of(plan, column));
    for (const struct group *group = own->groups; group < own->groups + own->group_count; group++) {
        struct bits events = group_events(group);
        assert_int_equal(bits_count(events), group->event_count);
        assert_true(fit(plan, events));
        assert_true(bits_within(events, needed));
        assert_true(group->software || bits_next(events, 0) >= CYCLES);
        for (const struct group *other = own->groups; other < group; other++)
            assert_false(other->owner == group->owner && other->software == group->software &&
                         fit(plan, bits_union(events, group_events(other))));
    }
}

TEST(every_group_fits_and_no_two_could_be_one)
{
    for_each_plan(MUX_KERNEL, check_groups);
    for_each_plan(MUX_NONE, check_groups);
}

static int whole_ratios, split_ratios;

static void check_recipes(const struct plan *plan)
{
    for (int column = 0; column < BUILT_IN_COLUMNS; column++) {
        const struct recipe *recipe = &plan->kinds[0].recipes[column];
        struct bits needs = needs_of(plan, column);
        assert_true(recipe->status == STATUS_OK || recipe->reason);
        if (!bits_empty(needs))
            assert_int_equal(recipe->status, STATUS_OK);
        bool alike = true;
        uint64_t numerator = common_groups(plan, &recipe->numerator, &alike),
                 denominator = common_groups(plan, &recipe->denominator, &alike);
        const struct formula *formula = recipe->numerator.formula;
        if (!formula || (!recipe->denominator.formula && formula->nodes[formula->count - 1].operation != OP_SUBTRACT))
            continue;
        bool together = alike && (!recipe->denominator.formula || numerator == denominator);
        assert_true(together || (recipe->marks & MARK_ESTIMATE));
        if (!bits_empty(needs) && fit(plan, needs))
            assert_true(together && !recipe->marks);
        ++*(together ? &whole_ratios : &split_ratios);
    }
}

TEST(the_terms_of_a_ratio_or_difference_share_a_group_or_it_is_an_estimate)
{
    for_each_plan(MUX_KERNEL, check_recipes);
    assert_true(whole_ratios > ROUNDS && split_ratios > ROUNDS);
}

static void check_reference(const struct plan *plan)
{
    const struct kind_plan *own = &plan->kinds[0];
    int reference = NO_REFERENCE, turns = 0;
    bool always_room = true;
    for (const struct group *group = own->groups; group < own->groups + own->group_count; group++) {
        turns += group_on_core(group);
        if (group->reference != NO_REFERENCE) {
            assert_true(reference == NO_REFERENCE || reference == group->events[group->reference]);
            reference = group->events[group->reference];
            assert_true(reference == CYCLES || reference == INSTRUCTIONS);
        }
    }
    for (int column = 0; column < BUILT_IN_COLUMNS; column++) {
        struct bits needs = needs_of(plan, column);
        needs.words[0] &= CORE_EVENTS;
        always_room &= fit(plan, bits_with(needs, CYCLES));
    }
    for (const struct group *group = own->groups; group < own->groups + own->group_count; group++) {
        if (!group_on_core(group) || group->reference != NO_REFERENCE)
            continue;
        assert_false(turns > 1 && always_room);
        assert_false(fit(plan, bits_with(group_events(group), reference == NO_REFERENCE ? CYCLES : reference)));
    }
}

TEST(groups_have_one_measure_of_activity_wherever_there_is_room)
{
    for_each_plan(MUX_KERNEL, check_reference);
}

static void check_no_turns(const struct plan *plan)
{
    const struct kind_plan *own = &plan->kinds[0];
    struct bits counted[OWNER_COUNT] = {0}, software = {0};
    for (const struct group *group = own->groups; group < own->groups + own->group_count; group++) {
        struct bits *same = group->software ? &software : &counted[group->owner];
        assert_true(bits_empty(*same));
        *same = group_events(group);
    }
    for (int column = 0; column < BUILT_IN_COLUMNS; column++) {
        struct bits needs = needs_of(plan, column), with[OWNER_COUNT];
        if (bits_empty(needs) || own->recipes[column].status == STATUS_OK)
            continue;
        assert_int_equal(own->recipes[column].status, STATUS_OFF);
        assert_contains(own->recipes[column].reason, "--mux none");
        memcpy(with, counted, sizeof with);
        BITS_EACH (event, needs) {
            const struct event *about = &plan->catalog->profiles[0]->events[event];
            if (!about->software)
                with[about->owner] = bits_with(with[about->owner], event);
        }
        assert_false(fit(plan, with[OWNER_CPU]) && fit(plan, with[OWNER_L3]));
    }
}

TEST(without_turns_a_column_is_left_out_only_if_it_does_not_fit)
{
    for_each_plan(MUX_NONE, check_no_turns);
}

static void check_capacity(const struct plan *plan)
{
    struct capacity capacity = capacity_of(plan->catalog->profiles[0]);
    for (int i = 0; i < plan->kinds[0].group_count; i++)
        BITS_EACH (event, group_events(&plan->kinds[0].groups[i]))
            capacity.halved |= capacity.profile->events[event].halves;
    for (uint64_t events = 1; events < 1U << SHARED; events += 53)
        assert_int_equal(capacity_fits(&capacity, (struct bits){{events}}), fit(plan, (struct bits){{events}}));
    struct bits shared = bits_with(bits_of(SHARED), SHARED + 1);
    assert_int_equal(capacity_fits(&capacity, shared), fit(plan, shared));
}

TEST(seating_agrees_with_the_search)
{
    for_each_plan(MUX_NONE, check_capacity);
}

TEST(a_fixed_counter_goes_to_the_event_that_has_no_other)
{
    static const char text[] = "[profile]\ncounters = 1\n[events]\nany = 1 fixed=1\nonly = 2 fixed=1 counters=none\n";
    struct error error = {0};
    struct profile *profile =
        profile_parse("rivals", text, strlen(text), &(struct profile_setting){.built_in_only = true}, &error);
    assert_string_equal(error.text, "");
    struct bits both = bits_with(bits_of(profile_find_event(profile, "any")), profile_find_event(profile, "only"));
    struct capacity capacity = capacity_of(profile);
    assert_int_equal(capacity_needed(&capacity, both), 1);
    capacity.fixed_taken = 1U << 1;
    assert_int_equal(capacity_needed(&capacity, both), -1);
    profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_group_fits_and_no_two_could_be_one),
        cmocka_unit_test(the_terms_of_a_ratio_or_difference_share_a_group_or_it_is_an_estimate),
        cmocka_unit_test(groups_have_one_measure_of_activity_wherever_there_is_room),
        cmocka_unit_test(without_turns_a_column_is_left_out_only_if_it_does_not_fit),
        cmocka_unit_test(seating_agrees_with_the_search),
        cmocka_unit_test(a_fixed_counter_goes_to_the_event_that_has_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

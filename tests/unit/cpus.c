/* Every built-in profile: it is chosen for a real CPU, it loads, and its columns fit its counters. */
#include "check.h"
#include "misstop/encode.h"
#include "misstop/explain.h"
#include "misstop/planner.h"
#include "ui/state/columns.h"

#define INTEL "GenuineIntel"
#define AMD "AuthenticAMD"
#define NO_L3 true

struct sample {
    const char *chip, *profile;
    struct identity identity;
    const char *pmu; /* NULL: "cpu" */
    bool lacks_l3;
};

/* clang-format off */
#define X86(vendor, family, model, stepping) {vendor, family, model, stepping, ""}
#define ARM(implementer, part) {"arm", implementer, part, 0, ""}, "armv8_pmuv3_0"
#define PLAIN(...) __VA_ARGS__, NULL, false

/* As /proc/cpuinfo has them, in decimal for x86. */
static const struct sample samples[] = {
    {"Core i7-920", "nehalem", PLAIN(X86(INTEL, 6, 26, 5))},
    {"Xeon X7560", "nehalem-ex", PLAIN(X86(INTEL, 6, 46, 6))},
    {"Core i5-650", "westmere", PLAIN(X86(INTEL, 6, 37, 2))},
    {"Xeon X5670", "westmere-ep", PLAIN(X86(INTEL, 6, 44, 2))},
    {"Xeon E7-4870", "westmere-ex", PLAIN(X86(INTEL, 6, 47, 2))},
    {"Core i7-2600", "sandybridge", PLAIN(X86(INTEL, 6, 42, 7))},
    {"Xeon E5-2670", "sandybridge-ep", PLAIN(X86(INTEL, 6, 45, 7))},
    {"Core i7-3630QM", "ivybridge", PLAIN(X86(INTEL, 6, 58, 9))},
    {"Xeon E5-2680 v2", "ivybridge-ep", PLAIN(X86(INTEL, 6, 62, 4))},
    {"Core i7-4770", "haswell", PLAIN(X86(INTEL, 6, 60, 3))},
    {"Xeon E5-2680 v3", "haswell-ep", PLAIN(X86(INTEL, 6, 63, 2))},
    {"Core i5-5200U", "broadwell", PLAIN(X86(INTEL, 6, 61, 4))},
    {"Xeon E5-2686 v4", "broadwell-ep", PLAIN(X86(INTEL, 6, 79, 1))},
    {"Xeon D-1541", "broadwell-de", PLAIN(X86(INTEL, 6, 86, 3))},
    {"Core i7-6700K", "skylake", PLAIN(X86(INTEL, 6, 94, 3))},
    {"Core i7-8550U", "skylake", PLAIN(X86(INTEL, 6, 142, 10))},
    {"Xeon Gold 6130", "skylakex", PLAIN(X86(INTEL, 6, 85, 4))},
    {"Xeon Platinum 8259CL", "cascadelake", PLAIN(X86(INTEL, 6, 85, 7))},
    {"Core i7-1065G7", "icelake", PLAIN(X86(INTEL, 6, 126, 5))},
    {"Xeon Platinum 8375C", "icelakex", PLAIN(X86(INTEL, 6, 106, 6))},
    {"Core i7-1165G7", "tigerlake", PLAIN(X86(INTEL, 6, 140, 1))},
    {"Core i9-11900K", "rocketlake", PLAIN(X86(INTEL, 6, 167, 1))},
    {"Xeon Platinum 8488C", "sapphirerapids", PLAIN(X86(INTEL, 6, 143, 8))},
    {"Xeon Platinum 8592+", "emeraldrapids", PLAIN(X86(INTEL, 6, 207, 2))},
    {"Xeon 6980P", "graniterapids", PLAIN(X86(INTEL, 6, 173, 1))},
    {"Core i9-12900K", "alderlake-p", X86(INTEL, 6, 151, 2), "cpu_core", false},
    {"Core i9-13900K", "alderlake-e", X86(INTEL, 6, 183, 1), "cpu_atom", false},
    {"N100", "alderlake-n", PLAIN(X86(INTEL, 6, 190, 0))},
    {"Core Ultra 7 155H", "meteorlake-p", X86(INTEL, 6, 170, 4), "cpu_core", false},
    {"Core Ultra 7 155H", "meteorlake-e", X86(INTEL, 6, 170, 4), "cpu_atom", false},
    {"Core Ultra 7 155H", "meteorlake-lpe", X86(INTEL, 6, 170, 4), "cpu_atom", NO_L3},
    {"Core Ultra 7 258V", "lunarlake-p", X86(INTEL, 6, 189, 1), "cpu_core", false},
    {"Core Ultra 7 258V", "lunarlake-e", X86(INTEL, 6, 189, 1), "cpu_atom", NO_L3},
    {"Core Ultra 9 285K", "arrowlake-p", X86(INTEL, 6, 198, 2), "cpu_core", false},
    {"Core Ultra 9 285K", "arrowlake-e", X86(INTEL, 6, 198, 2), "cpu_atom", false},
    {"Core Ultra 7 255H", "meteorlake-lpe", X86(INTEL, 6, 197, 2), "cpu_lowpower", NO_L3},
    {"Panther Lake", "pantherlake-p", X86(INTEL, 6, 204, 0), "cpu_core", false},
    {"Panther Lake", "pantherlake-e", X86(INTEL, 6, 204, 0), "cpu_atom", false},
    {"Panther Lake", "pantherlake-lpe", X86(INTEL, 6, 204, 0), "cpu_atom", NO_L3},
    {"Nova Lake", "novalake-p", X86(INTEL, 18, 1, 0), "cpu_core", false},
    {"Nova Lake", "novalake-e", X86(INTEL, 18, 3, 0), "cpu_atom", false},
    {"Celeron J3455", "goldmont", X86(INTEL, 6, 92, 9), NULL, NO_L3},
    {"Celeron J4125", "goldmont-plus", X86(INTEL, 6, 122, 8), NULL, NO_L3},
    {"Celeron N5105", "tremont", PLAIN(X86(INTEL, 6, 156, 0))},
    {"Xeon 6780E", "sierraforest", PLAIN(X86(INTEL, 6, 175, 3))},
    {"Grand Ridge", "grandridge", PLAIN(X86(INTEL, 6, 182, 0))},
    {"Clearwater Forest", "clearwaterforest", PLAIN(X86(INTEL, 6, 221, 0))},
    {"Core 2 Duo E8400", "intel-generic", X86(INTEL, 6, 23, 10), NULL, NO_L3},
    {"Xeon Phi 7250", "intel-generic", X86(INTEL, 6, 87, 1), NULL, NO_L3},
    {"Core i9-12900K, on a kernel that cannot tell its cores apart", "intel-generic", PLAIN(X86(INTEL, 6, 151, 2))},

    {"Athlon 64 X2 5000+", "k8", X86(AMD, 15, 107, 2), NULL, NO_L3},
    {"Opteron 2356", "fam10h", PLAIN(X86(AMD, 16, 2, 3))},
    {"Phenom II X4 965", "fam10h", PLAIN(X86(AMD, 16, 4, 3))},
    {"Opteron 2435", "fam10h-revd", PLAIN(X86(AMD, 16, 8, 0))},
    {"Opteron 6174", "fam10h-revd", PLAIN(X86(AMD, 16, 9, 1))},
    {"Athlon II X4 640", "fam10h-nol3", X86(AMD, 16, 5, 3), NULL, NO_L3},
    {"FX-8350", "fam15h", PLAIN(X86(AMD, 21, 2, 0))},
    {"A10-7850K", "fam15h-nol3", X86(AMD, 21, 48, 1), NULL, NO_L3},
    {"Athlon 5350", "fam16h", X86(AMD, 22, 0, 1), NULL, NO_L3},
    {"EPYC 7601", "zen1", PLAIN(X86(AMD, 23, 1, 2))},
    {"Ryzen 7 2700X", "zen1", PLAIN(X86(AMD, 23, 8, 2))},
    {"EPYC 7742", "zen2", PLAIN(X86(AMD, 23, 49, 0))},
    {"Ryzen 9 5950X", "zen3", PLAIN(X86(AMD, 25, 33, 0))},
    {"EPYC 9654", "zen4", PLAIN(X86(AMD, 25, 17, 1))},
    {"Ryzen 9 7950X", "zen4", PLAIN(X86(AMD, 25, 97, 2))},
    {"Ryzen 9 9950X", "zen5", PLAIN(X86(AMD, 26, 68, 0))},
    {"Zen 6", "zen6", PLAIN(X86(AMD, 26, 80, 0))},
    {"Hygon C86 7185", "hygon", PLAIN(X86("HygonGenuine", 24, 0, 1))},
    {"a later Hygon", "amd-generic", PLAIN(X86("HygonGenuine", 24, 4, 1))},
    {"E-350", "amd-generic", X86(AMD, 20, 1, 0), NULL, NO_L3},

    {"Raspberry Pi 3", "cortex-a53", ARM(0x41, 0xd03), NO_L3},
    {"Raspberry Pi 4", "cortex-a72", ARM(0x41, 0xd08), NO_L3},
    {"RK3588", "cortex-a55", ARM(0x41, 0xd05), false},
    {"RK3588", "cortex-a76", ARM(0x41, 0xd0b), false},
    {"Snapdragon 865", "cortex-a77", ARM(0x41, 0xd0d), false},
    {"Jetson Orin", "cortex-a78", ARM(0x41, 0xd42), false},
    {"Snapdragon 8cx Gen 3", "cortex-x1", ARM(0x41, 0xd4c), false},
    {"Snapdragon 8 Gen 1", "cortex-a510", ARM(0x41, 0xd46), false},
    {"Snapdragon 8 Gen 1", "cortex-a710", ARM(0x41, 0xd47), false},
    {"Snapdragon 8 Gen 1", "cortex-x2", ARM(0x41, 0xd48), false},
    {"Snapdragon 8 Gen 2", "cortex-a715", ARM(0x41, 0xd4d), false},
    {"Snapdragon 8 Gen 2", "cortex-x3", ARM(0x41, 0xd4e), false},
    {"Snapdragon 8 Gen 3", "cortex-a520", ARM(0x41, 0xd80), false},
    {"Snapdragon 8 Gen 3", "cortex-a720", ARM(0x41, 0xd81), false},
    {"Snapdragon 8 Gen 3", "cortex-x4", ARM(0x41, 0xd82), false},
    {"NVIDIA GB10", "cortex-a725", ARM(0x41, 0xd87), false},
    {"NVIDIA GB10", "cortex-x925", ARM(0x41, 0xd85), false},
    {"Ampere Altra, whose cache list has no L3", "neoverse-n1", ARM(0x41, 0xd0c), NO_L3},
    {"Graviton3", "neoverse-v1", ARM(0x41, 0xd40), false},
    {"Yitian 710", "neoverse-n2", ARM(0x41, 0xd49), false},
    {"Cobalt 100", "neoverse-n2", ARM(0x6d, 0xd49), false},
    {"Graviton4", "neoverse-v2", ARM(0x41, 0xd4f), false},
    {"Neoverse N3", "neoverse-n3", ARM(0x41, 0xd8e), false},
    {"Graviton5", "neoverse-v3", ARM(0x41, 0xd84), false},
    {"AmpereOne", "ampereone", ARM(0xc0, 0xac3), false},
    {"AmpereOne X", "ampereone-x", ARM(0xc0, 0xac4), false},
    {"Kunpeng 920", "kunpeng-920", ARM(0x48, 0xd01), false},
    {"A64FX", "a64fx", ARM(0x46, 0x001), NO_L3},
    {"Apple M1", "apple-e", {"arm", 0x61, 0x022, 0, ""}, "apple_icestorm_pmu", NO_L3},
    {"Apple M2 Max", "apple-p", {"arm", 0x61, 0x039, 0, ""}, "apple_avalanche_pmu", NO_L3},
    {"ThunderX2", "arm-generic", ARM(0x43, 0x0af), false},

    {"POWER9", "power9", {"power", 0, 0x4e, 0, "POWER9"}, NULL, false},
    {"POWER10", "power10", {"power", 0, 0x80, 0, "POWER10"}, NULL, false},
    {"Power11", "power10", {"power", 0, 0x82, 0, "Power11"}, NULL, false},
    {"POWER10, with the compatibility driver", "generic", {"power", 0, 0x80, 0, "ISAv3"}, NULL, false},
    {"Ultra 5", "ultrasparc-2i", {"sparc", 0, 0, 0, "ultra12"}, NULL, NO_L3},
    {"Sun Blade 1000", "ultrasparc-3", {"sparc", 0, 0, 0, "ultra3"}, NULL, NO_L3},
    {"Sun Fire V240", "generic", {"sparc", 0, 0, 0, "ultra3i"}, NULL, NO_L3},
    {"VIA Nano", "generic", PLAIN(X86("CentaurHauls", 6, 15, 2))},
};
/* clang-format on */

static const char common_arm_events[] =
    " cpu_cycles inst_retired l1d_cache l1d_cache_refill l1i_cache_refill l2d_cache l2d_cache_refill l3d_cache "
    "l3d_cache_refill ll_cache_rd ll_cache_miss_rd remote_access dtlb_walk stall_backend stall_backend_mem ";

static struct machine *machine_of(const struct sample *sample, bool smt)
{
    struct machine *machine = machine_new(1);
    machine->cpus[0] = (struct cpu){.l3 = sample->lacks_l3 ? NOWHERE : 0};
    machine->kind_count = 1;
    machine->kinds[0] = (struct core_kind){
        .identity = sample->identity,
        .smt = smt,
        .lacks_l3 = sample->lacks_l3,
        .advertised = xstrdup(common_arm_events),
    };
    text_copy(machine->kinds[0].pmu, sizeof machine->kinds[0].pmu, sample->pmu ? sample->pmu : "cpu");
    machine_add_shared_pmu(machine, "amd_l3", 11);
    machine_add_shared_pmu(machine, "amd_nb", 12);
    machine_number(machine);
    machine->l3_count *= 2; /* so that Zen has its events for lines from another CCX */
    return machine;
}

static const struct sample *sample_of(const char *profile)
{
    const struct sample *sample = samples;
    while (strcmp(sample->profile, profile) != 0)
        sample++;
    return sample;
}

/* Sets of columns, beside those that are bits of column groups. */
enum {
    ALL_COLUMN_GROUPS = COLUMN_GROUP_BIT(COLUMN_GROUP_COUNT) - 1,
    GROUPS_1_TO_9 = ALL_COLUMN_GROUPS & ~COLUMN_GROUP_BIT(COLUMN_GROUP_MEMORY),
    EVERY_COLUMN = COLUMN_GROUP_BIT(COLUMN_GROUP_COUNT), /* of groups 1 to 9 */
    SCREEN = EVERY_COLUMN << 1,
    SCREEN_WITHOUT_EXTRAS = EVERY_COLUMN << 2
};

static struct plan *plan_for(const struct sample *sample, bool smt, unsigned column_group_bits)
{
    struct error error = {0};
    struct machine *machine = machine_of(sample, smt);
    struct profile_setting setting = {.machine = machine, .kind = &machine->kinds[0], .built_in_only = true};
    struct profile *profile = profile_load(sample->profile, &setting, &error);
    struct catalog *catalog = profile ? catalog_new(&profile, 1, &error) : NULL;
    assert_string_equal(error.text, "");
    struct bits wanted = catalog_main_columns(catalog, column_group_bits);
    for (int column = 0; column_group_bits == EVERY_COLUMN && column < COL_DRAM_READ_BYTES; column++)
        wanted = bits_with(wanted, column);
    struct selection selection = {.column_groups = DEFAULT_COLUMN_GROUPS, .sort = NO_COLUMN};
    if (column_group_bits >= SCREEN)
        wanted = selection_counted(&selection, catalog);
    if (column_group_bits == SCREEN_WITHOUT_EXTRAS)
        wanted = bits_minus(wanted, bits_with(selection_unseen(&selection), COL_BOUND_STORE_PCT));
    struct plan *plan = plan_on_paper(machine, catalog, &(struct method){0}, wanted);
    catalog_release(catalog);
    machine_release(machine);
    return plan;
}

TEST(real_cpus_get_their_profiles)
{
    for (int i = 0; i < COUNT_OF(samples); i++) {
        struct error error = {0};
        struct machine *machine = machine_of(&samples[i], true);
        char *name = profile_match(
            &(struct profile_setting){.machine = machine, .kind = &machine->kinds[0], .built_in_only = true}, &error);
        if (!name || strcmp(name, samples[i].profile) != 0)
            fail_msg("%s gets %s, not %s", samples[i].chip, name ? name : error.text, samples[i].profile);
        free(name);
        machine_release(machine);
    }
}

TEST(every_profile_has_a_sample)
{
    struct names names = profile_names(true);
    assert_true(names.count > 0);
    for (int i = 0; i < names.count; i++) {
        bool sampled = false;
        for (int j = 0; j < COUNT_OF(samples); j++)
            sampled |= strcmp(samples[j].profile, names.items[i]) == 0;
        if (!sampled)
            fail_msg("add a real CPU for %s to this test", names.items[i]);
    }
    names_free(&names);
}

/* The counters that an event may use: the general ones in the low word, and the fixed ones in the high. */
static uint64_t counters_of(const struct profile *profile, const struct event *event)
{
    int general = profile->smt ? profile->counters : profile->counters_no_smt;
    uint64_t usable = (profile->smt ? event->counters : event->counters_no_smt) & ((UINT64_C(1) << general) - 1);
    return usable | (event->fixed == NO_FIXED ? 0 : UINT64_C(1) << (32 + event->fixed));
}

/* By Hall's theorem, and so not by the planner's method: every subset needs as many counters as it has events. */
static bool fits_the_counters(const struct profile *profile, const struct group *group)
{
    int on_general = 0;
    bool halved = false;
    for (int i = 0; i < group->event_count; i++) {
        on_general += profile->events[group->events[i]].fixed == NO_FIXED;
        halved |= profile->events[group->events[i]].halves && profile->smt;
    }
    for (unsigned subset = 1; subset < 1U << group->event_count; subset++) {
        uint64_t usable = 0;
        for (int i = 0; i < group->event_count; i++)
            if (subset >> i & 1)
                usable |= counters_of(profile, &profile->events[group->events[i]]);
        if (__builtin_popcountll(usable) < __builtin_popcount(subset))
            return false;
    }
    return !halved || on_general <= profile->counters / 2;
}

static void check_plan(const struct plan *plan)
{
    const struct profile *profile = plan->catalog->profiles[0];
    const struct kind_plan *kind = &plan->kinds[0];
    for (const struct group *group = kind->groups; group < kind->groups + kind->group_count; group++) {
        if (group_on_core(group) && !fits_the_counters(profile, group))
            fail_msg("%s: group %d does not fit", profile->name, (int)(group - kind->groups));
        if (owner_is_shared(group->owner))
            assert_true(group->event_count <= profile->shared_counters);
    }
    BITS_EACH (column, plan->wanted) {
        const struct column *about = &plan->catalog->columns[column];
        if (about->numerator && !catalog_lacks(plan->catalog, 0, column) && kind->recipes[column].status != STATUS_OK)
            fail_msg("%s: %s is not planned", profile->name, about->name);
    }
    assert_int_equal(kind->recipes[COL_IPC].status, STATUS_OK);
}

TEST(groups_fit_the_counters)
{
    for (int i = 0; i < COUNT_OF(samples); i++) {
        struct plan *plans[] = {
            plan_for(&samples[i], true, DEFAULT_COLUMN_GROUPS),
            plan_for(&samples[i], false, DEFAULT_COLUMN_GROUPS),
            plan_for(&samples[i], true, ALL_COLUMN_GROUPS),
        };
        for (int j = 0; j < COUNT_OF(plans); j++) {
            check_plan(plans[j]);
            plan_release(plans[j]);
        }
    }
}

/* The least numbers come from an exhaustive search, with each ratio in one group and cycles wherever they fit.
 * Ivy Bridge's last two and Skylake's last are only the least that the planner has reached. */
TEST(the_modelled_cpus_get_the_fewest_groups)
{
    static const unsigned wishes[] = {DEFAULT_COLUMN_GROUPS, GROUPS_1_TO_9, EVERY_COLUMN};
    static const struct {
        const char *profile;
        int least[COUNT_OF(wishes)];
    } cpus[] = {
        {"ivybridge", {7, 11, 16}}, {"skylakex", {2, 5, 8}},    {"emeraldrapids", {2, 5, 5}},
        {"alderlake-p", {2, 4, 5}}, {"alderlake-e", {2, 3, 4}}, {"fam10h-revd", {2, 3, 5}},
        {"zen2", {2, 4, 6}},        {"zen4", {2, 4, 6}},        {"neoverse-n1", {2, 2, 3}},
    };
    for (int i = 0; i < COUNT_OF(cpus); i++) {
        for (int wish = 0; wish < COUNT_OF(wishes); wish++) {
            struct plan *plan = plan_for(sample_of(cpus[i].profile), true, wishes[wish]);
            int core_groups = 0;
            for (int group = 0; group < plan->kinds[0].group_count; group++)
                core_groups += group_on_core(&plan->kinds[0].groups[group]);
            if (core_groups != cpus[i].least[wish])
                fail_msg("%s has %d groups, not %d; only a change of columns or events may alter that", cpus[i].profile,
                         core_groups, cpus[i].least[wish]);
            check_plan(plan);
            plan_release(plan);
        }
    }
}

TEST(the_screen_counts_fills_and_store_stalls_without_another_group)
{
    static const char *const current[] = {
        "icelakex",    "emeraldrapids", "graniterapids", "sierraforest", "alderlake-p", "alderlake-e", "lunarlake-p",
        "lunarlake-e", "zen2",          "zen3",          "zen4",         "zen5",        "neoverse-n1", "neoverse-v2"};
    for (int i = 0; i < COUNT_OF(current); i++) {
        const struct sample *sample = sample_of(current[i]);
        struct plan *with = plan_for(sample, true, SCREEN), *without = plan_for(sample, true, SCREEN_WITHOUT_EXTRAS);
        assert_int_equal(with->kinds[0].recipes[COL_RAM_FILL_BYTES].status, STATUS_OK);
        int added =
            plan_hardware_groups(&with->kinds[0], OWNER_CPU) - plan_hardware_groups(&without->kinds[0], OWNER_CPU);
        /* That core's one group has room for either, but not for both. */
        if (added > text_same(current[i], "lunarlake-e"))
            fail_msg("%s needs another group", current[i]);
        plan_release(with);
        plan_release(without);
    }
}

/* Without an L3, what misses the L2 goes to RAM. Neoverse has a system cache, whatever the cache list says. */
TEST(cores_without_an_l3_claim_none)
{
    for (int i = 0; i < COUNT_OF(samples); i++) {
        if (!samples[i].lacks_l3)
            continue;
        struct plan *plan = plan_for(&samples[i], false, DEFAULT_COLUMN_GROUPS);
        bool has_l3 = !catalog_lacks(plan->catalog, 0, COL_L3_ACCESS) || !catalog_lacks(plan->catalog, 0, COL_L3_ALL);
        assert_int_equal(has_l3, strcmp(samples[i].profile, "neoverse-n1") == 0);
        bool has_l2 = !catalog_lacks(plan->catalog, 0, COL_L2_MISS);
        assert_int_equal(has_l2, !plan->catalog->profiles[0]->fallback && strncmp(samples[i].profile, "apple", 5) != 0);
        assert_int_equal(!catalog_lacks(plan->catalog, 0, COL_RAM_PCT), has_l2);
        plan_release(plan);
    }
}

static void check_lines(const char *text, size_t width)
{
    for (const char *line = text; *line; line += strcspn(line, "\n") + 1) {
        size_t length = strcspn(line, "\n");
        bool breakable = length > width && !strchr(line, '{');
        if (breakable || line[length] != '\n')
            fail_msg("too long, or not ended: %.*s", (int)length, line);
    }
}

/* Only a group in a perf command may be too long, as it cannot be broken. */
TEST(every_column_can_be_explained)
{
    struct text text = {0};
    for (int i = 0; i < COUNT_OF(samples); i++) {
        struct plan *plan = plan_for(&samples[i], true, DEFAULT_COLUMN_GROUPS);
        for (int column = 0; column < BUILT_IN_COLUMNS; column++) {
            text_clear(&text);
            explain_column(plan, column, 80, &text);
            check_lines(text.data, 80);
            bool counted = built_in_columns[column].numerator && !catalog_lacks(plan->catalog, 0, column);
            assert_int_equal(strstr(text.data, encode_to_codes ? "perf stat " : "pmcstat ") != NULL, counted);
        }
        plan_release(plan);
    }
    text_free(&text);
}

static void assert_row_finds_code(const char *profile, enum scope scope, struct table_row row, int column,
                                  const char *command)
{
    const struct sample *sample = sample_of(profile);
    struct text text = {0};
    struct plan *plan = plan_for(sample, true, DEFAULT_COLUMN_GROUPS);
    plan->machine->kind_count += sample->pmu && strcmp(sample->pmu, "cpu_atom") == 0; /* a hybrid part */
    explain_find_code(plan, scope, &row, column, &text);
    assert_string_equal(text_string(&text), command);
    plan_release(plan);
    text_free(&text);
}

static void assert_finds_code(const char *profile, int column, const char *command)
{
    assert_row_finds_code(profile, SCOPE_CPU, (struct table_row){.status = STATUS_OK}, column, command);
}

TEST(perf_record_gets_the_best_event_for_misses)
{
    if (!encode_to_codes) {
        assert_finds_code("ivybridge", NO_COLUMN, "pmcstat -T -c 0 -S MEM_LOAD_UOPS_RETIRED.LLC_MISS");
        return;
    }
    assert_finds_code("ivybridge", NO_COLUMN, "perf record -C 0 -e mem_load_uops_retired.llc_miss:pp -- sleep 10");
    assert_finds_code("alderlake-e", NO_COLUMN,
                      "perf record -C 0 -e cpu_atom/mem_load_uops_retired.dram_hit/pp -- sleep 10");
    assert_finds_code("zen4", NO_COLUMN, "perf record -C 0 -e rdc43 -- sleep 10");
    assert_finds_code("fam10h-revd", NO_COLUMN, "perf record -C 0 -e r1e43 -- sleep 10");
    assert_finds_code("skylakex", COL_HITM, "perf c2c record -a -- sleep 10 && perf c2c report");
}

/* Intel's lists give MEM_LOAD_RETIRED as 0xd1, with 0x08 for L1_MISS and 0x10 for L2_MISS, and LONGEST_LAT_CACHE.MISS
 * as 0x2e with 0x41. */
TEST(perf_record_gets_the_event_of_the_level_that_is_blamed)
{
    if (!encode_to_codes) {
        assert_finds_code("skylakex", COL_L1D_MISS, "pmcstat -T -c 0 -S MEM_LOAD_RETIRED.L1_MISS");
        return;
    }
    assert_finds_code("skylakex", COL_L1D_MISS, "perf record -C 0 -e r8d1:P -- sleep 10");
    assert_finds_code("skylakex", COL_L2_MISS, "perf record -C 0 -e r10d1:P -- sleep 10");
    assert_finds_code("skylakex", COL_L3_MISS, "perf record -C 0 -e mem_load_retired.l3_miss:pp -- sleep 10");
    assert_finds_code("skylakex", COL_L3_ALL_MISS, "perf record -C 0 -e r412e:P -- sleep 10");
}

TEST(perf_record_follows_a_process_a_thread_or_a_cgroup)
{
    struct table_row row = {.status = STATUS_OK, .id = 42, .pid = 42, .cgroup = "/a\\x2db.slice/c@1.service"};
    if (!encode_to_codes) {
        assert_row_finds_code("ivybridge", SCOPE_PROCESS, row, NO_COLUMN,
                              "pmcstat -T -t 42 -P MEM_LOAD_UOPS_RETIRED.LLC_MISS");
        return;
    }
    assert_row_finds_code("zen4", SCOPE_PROCESS, row, NO_COLUMN, "perf record -p 42 -e rdc43 -- sleep 10");
    assert_row_finds_code("zen4", SCOPE_THREAD, row, NO_COLUMN, "perf record -t 42 -e rdc43 -- sleep 10");
    assert_row_finds_code("zen4", SCOPE_CGROUP, row, NO_COLUMN,
                          "perf record -a -e rdc43 -G '/a\\x2db.slice/c@1.service' -- sleep 10");
    row.cgroup = "/it's";
    assert_row_finds_code("zen4", SCOPE_CGROUP, row, NO_COLUMN, "");
    row.id = UNATTRIBUTED;
    assert_row_finds_code("zen4", SCOPE_PROCESS, row, NO_COLUMN, "");
}

TEST(a_term_of_a_sum_does_not_show_the_code_of_the_whole)
{
    static const struct embedded files[] = {{"intel", "[events]\nLONGEST_LAT_CACHE.MISS = reads + writes\n"}, {0}};
    struct error error = {0};
    struct machine *machine = machine_of(samples, true);
    struct profile_setting setting = {machine, &machine->kinds[0], &(struct event_names){files, "a source"}, true};
    struct profile *profile = profile_load(samples->profile, &setting, &error);
    struct catalog *catalog = profile ? catalog_new(&profile, 1, &error) : NULL;
    assert_string_equal(error.text, "");
    struct plan *plan = plan_on_paper(machine, catalog, &(struct method){0}, bits_of(COL_L3_ALL_MISS));
    struct text text = {0};
    explain_column(plan, COL_L3_ALL_MISS, 80, &text);
    assert_non_null(strstr(text.data, "reads: a part of LONGEST_LAT_CACHE.MISS\n"));
    text_free(&text);
    plan_release(plan);
    catalog_release(catalog);
    machine_release(machine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_cpus_get_their_profiles),
        cmocka_unit_test(every_profile_has_a_sample),
        cmocka_unit_test(groups_fit_the_counters),
        cmocka_unit_test(the_modelled_cpus_get_the_fewest_groups),
        cmocka_unit_test(the_screen_counts_fills_and_store_stalls_without_another_group),
        cmocka_unit_test(cores_without_an_l3_claim_none),
        cmocka_unit_test(every_column_can_be_explained),
        cmocka_unit_test(perf_record_gets_the_best_event_for_misses),
        cmocka_unit_test(perf_record_gets_the_event_of_the_level_that_is_blamed),
        cmocka_unit_test(perf_record_follows_a_process_a_thread_or_a_cgroup),
        cmocka_unit_test(a_term_of_a_sum_does_not_show_the_code_of_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

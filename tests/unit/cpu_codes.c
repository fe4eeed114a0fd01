/* Holds every code of every profile against libpfm4's tables. */
#include <fnmatch.h>
#include <inttypes.h>

#include "check.h"
#include "misstop/encode.h"

/* In libpfm 4.13. Profiles and events are patterns. */
static const struct disagreement {
    const char *profile, *event;
    uint64_t flipped; /* the bits in which libpfm4's code differs; 0 if it lacks the event */
    const char *reason;
} known[] = {
    {"ivybridge-ep", "*.LOCAL_DRAM", 0x200, "it has the client's 0x1d3, and Intel's list has 0x3d3"},
    {"westmere-ex", "*.REMOTE_DRAM", 0x3000, "it has Westmere-EP's table for this chip; Intel's list has 0x200f"},
    {"ultrasparc-*", "*", 0x3, "it numbers PIC0 and PIC1 the other way round from the kernel"},
    {"power*", "PM_RUN_CYC", 0x40000, "it takes PMC2, and the profile the fixed PMC6"},
    {"power*", "PM_RUN_INST_CMPL", 0x10000, "it takes PMC4, and the profile the fixed PMC5"},
    {"power10", "PM_DATA_FROM_?MEM", 0x10000, "it ties the event to PMC1, and the profile leaves it free"},
    {"nehalem*", "UOPS_EXECUTED.CORE_STALL_CYCLES", 0, "only its Westmere tables have it"},
    {"*lake", "L2_RQSTS.REFERENCES", 0, "Tiger and Rocket Lake get Ice Lake's table, where Intel deprecates it"},
    {"*lake", "L2_RQSTS.MISS", 0, "likewise"},
    {"*rapids", "L2_RQSTS.REFERENCES", 0, "its Sapphire Rapids table lacks it"},
    {"*rapids", "L2_RQSTS.MISS", 0, "likewise"},
    {"tremont", "*", 0, "its table has only a few of the events that Intel lists"},
    {"zen1", "ls_refills_from_sys.*", 0, "its table lacks event 0x43, which LIKWID has"},
    {"hygon", "ls_refills_from_sys.*", 0, "as on Zen 1"},
};

static bool is_known(const struct profile *profile, const struct event *event, uint64_t flipped)
{
    for (const struct disagreement *entry = known; entry < known + COUNT_OF(known); entry++)
        if (entry->flipped == flipped && fnmatch(entry->profile, profile->name, 0) == 0 &&
            fnmatch(entry->event, event->name, 0) == 0)
            return true;
    return false;
}

/* libpfm4's name: its own, or the vendor's with the unit masks that the code combines. */
static char *name_of(const struct event *event)
{
    if (event->libpfm || !event->masks)
        return xstrdup(event->libpfm ? event->libpfm : event->name);
    char *name = xformat("%.*s:%s", (int)strcspn(event->name, "."), event->name, event->masks);
    for (char *plus = strchr(name, '+'); plus; plus = strchr(plus, '+'))
        *plus = ':';
    return name;
}

static bool encode(const char *table, const struct event *event, struct event *theirs)
{
    struct error error = {0};
    char *name = name_of(event);
    enum lookup result = encode_event(table, name, theirs, &error);
    free(name);
    return result == LOOKUP_FOUND;
}

struct tally {
    int agreed, unexplained;
};

static void check_profile(const struct profile *profile, struct tally *tally)
{
    for (const struct event *event = profile->events; event < profile->events + profile->event_count; event++) {
        if (event->type != CODE_RAW || encode_is_removed(event) ||
            (event->libpfm && strcmp(event->libpfm, "none") == 0))
            continue;
        struct event theirs = {0};
        bool found = encode(profile->libpfm_pmu, event, &theirs);
        if (found && theirs.code == event->code && theirs.code1 == event->code1) {
            tally->agreed++;
        } else if (!is_known(profile, event, found ? theirs.code ^ event->code : 0)) {
            print_error("%s: %s is 0x%" PRIx64 ", and in libpfm4 %s0x%" PRIx64 "\n", profile->name, event->name,
                        event->code, found ? "" : "missing: ", theirs.code);
            tally->unexplained++;
        }
    }
}

static void count_event(void *count, const char *name, const char *description)
{
    (void)name;
    (void)description;
    ++*(int *)count;
}

static bool has_table(const char *table)
{
    int count = 0;
    encode_each_event(table, count_event, &count);
    return count > 0;
}

TEST(codes_agree_with_libpfm4)
{
    if (!has_table("ivb")) {
        print_message("this build has no libpfm4 with x86 tables\n");
        skip();
    }
    struct tally tally = {0};
    struct names names = profile_names(true);
    for (int i = 0; i < names.count; i++) {
        struct error error = {0};
        struct profile *profile =
            profile_load(names.items[i], &(struct profile_setting){.built_in_only = true}, &error);
        assert_string_equal(error.text, "");
        if (has_table(profile->libpfm_pmu))
            check_profile(profile, &tally);
        profile_free(profile);
    }
    names_free(&names);
    print_message("%d codes agree\n", tally.agreed);
    assert_int_equal(tally.unexplained, 0);
    assert_true(tally.agreed > 700); /* a table's name that is misspelt would be passed over */
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(codes_agree_with_libpfm4)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

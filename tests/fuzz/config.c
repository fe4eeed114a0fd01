/* A config file gives settings within their limits, or an error. */
#include "fuzz.h"
#include "misstop/feed.h"
#include "misstop/settings.h"

static const struct catalog *shared_catalog(void)
{
    static struct catalog *catalog;
    if (!catalog) {
        struct error error = {0};
        struct profile *profile = profile_load("ivybridge", &(struct profile_setting){.built_in_only = true}, &error);
        REQUIRE(profile);
        catalog = catalog_new(&profile, 1, &error);
    }
    return catalog;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct settings settings = {0};
    struct selection selection = {0};
    struct error error = {0};
    if (settings_load(&settings, as_file(data, size), &error) &&
        settings_select(&settings, shared_catalog(), &selection, &error)) {
        REQUIRE(selection.tick_ns >= MIN_TICK_NS && selection.tick_ns <= MAX_TICK_NS);
        REQUIRE(selection.sort >= NO_COLUMN && selection.sort < shared_catalog()->column_count);
        REQUIRE(selection.scope < SCOPE_COUNT);
        REQUIRE(bits_next(selection_columns(&selection, shared_catalog()), shared_catalog()->column_count) < 0);
    } else {
        require_explained(&error);
    }
    settings_free(&settings);
    return 0;
}

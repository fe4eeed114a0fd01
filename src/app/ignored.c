/* The situations in which some options have no effect. The table in options.c says which options those are. */
#include "misstop/alloc.h"
#include "options.h"

const char *const situation_phrases[SITUATION_COUNT] = {
    [IN_DOCTOR] = "with --doctor",
    [IN_SELFTEST] = "with --selftest",
    [IN_EXPLAIN] = "with --explain",
    [IN_LIST_COLUMNS] = "with --list-columns",
    [IN_LIST_EVENTS] = "with --list-events",
    [IN_LIST_NAMES] = "with --list-names",
    [IN_FIXED_NAMES] = "on this list of names",
    [IN_BATCH] = "without the screen",
    [IN_SIMULATOR] = "with --simulate, which counts all of its events at once",
    [IN_NO_SIMULATOR] = "without --simulate",
    [IN_NAMED_COLUMNS] = "beside --columns, which alone says what is printed",
    [IN_ONE_ROW] = "on the one row of --by all",
    [IN_EXPORTER] = "on Prometheus output, which has no order",
    [IN_NO_ROWS] = "here, as no table is printed; ask for one with -b, -f or -o",
    [IN_NO_VALUES] = "here, as no table is printed; ask for one with -o",
};

unsigned situations_of_report(const struct options *options)
{
    static const enum situation by_action[] = {
        [ACTION_DOCTOR] = IN_DOCTOR,           [ACTION_SELFTEST] = IN_SELFTEST,
        [ACTION_EXPLAIN] = IN_EXPLAIN,         [ACTION_LIST_COLUMNS] = IN_LIST_COLUMNS,
        [ACTION_LIST_EVENTS] = IN_LIST_EVENTS, [ACTION_LIST_NAMES] = IN_LIST_NAMES};
    bool fixed_names = options->action == ACTION_LIST_NAMES && !text_same(options->word, "columns");
    return 1U << by_action[options->action] | (unsigned)fixed_names << IN_FIXED_NAMES;
}

/* A recording keeps the groups, the sort and the kind of row for its replay, and a summary can list functions. */
unsigned situations_of_run(const struct options *options, bool on_screen, bool prints_table)
{
    const struct settings *settings = &options->settings;
    bool only_printed = !on_screen && !options->record;
    bool of_rows = only_printed && !settings->ranking && !options->simulate;
    const bool holds[SITUATION_COUNT] = {
        [IN_BATCH] = !on_screen,
        [IN_SIMULATOR] = options->simulate,
        [IN_NO_SIMULATOR] = !options->simulate,
        [IN_NAMED_COLUMNS] = only_printed && settings->columns,
        [IN_ONE_ROW] = of_rows && settings->has_scope && settings->scope == SCOPE_ALL,
        [IN_EXPORTER] = of_rows && options->format->exporter,
        [IN_NO_ROWS] = of_rows && !prints_table,
        [IN_NO_VALUES] = !on_screen && !prints_table && !options->command && !options->rules.count,
    };
    unsigned situations = 0;
    for (int i = 0; i < SITUATION_COUNT; i++)
        situations |= (unsigned)holds[i] << i;
    return situations;
}

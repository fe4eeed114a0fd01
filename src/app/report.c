/* The options that print a report and end. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/doctor.h"
#include "misstop/explain.h"
#include "misstop/platform.h"
#include "run.h"
#include "ui/terminal/theme.h"

enum { LEAST_WIDTH = 40, USUAL_WIDTH = 80, MOST_WIDTH = 120 };

static int report_width(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || size.ws_col < LEAST_WIDTH)
        return USUAL_WIDTH;
    return size.ws_col < MOST_WIDTH ? size.ws_col : MOST_WIDTH;
}

static bool list_names(const struct catalog *catalog, const char *word, struct text *out, struct error *error)
{
    enum { COLUMNS, GROUPS, THEMES, PROFILES };
    static const char *const kinds[] = {"columns", "groups", "themes", "profiles"};
    int kind = text_choose(word, kinds, COUNT_OF(kinds), "kind of name", error);
    struct names names = kind == THEMES ? theme_names() : kind == PROFILES ? profile_names(false) : (struct names){0};
    if (kind == COLUMNS)
        for (int i = 0; i < catalog->column_count; i++)
            names_add(&names, catalog->columns[i].name);
    if (kind == GROUPS)
        for (int column_group = COLUMN_GROUP_L1D; column_group < COLUMN_GROUP_COUNT; column_group++)
            names_add(&names, column_groups[column_group].name);
    for (int i = 0; i < names.count; i++) {
        text_add_clean(out, names.items[i], -1, false);
        text_add(out, "\n");
    }
    names_free(&names);
    return kind >= 0;
}

/* Planning the groups of every column is slow, so only the reports that need a plan get one. */
static bool describe(const struct session *session, const struct options *options, struct text *out,
                     struct error *error)
{
    bool present = session->present && !options->demo, ok = true;
    if (options->action == ACTION_LIST_NAMES)
        return list_names(session->catalog, options->word, out, error);
    if (options->action == ACTION_LIST_EVENTS)
        return explain_list_events(session->catalog, options->word, present, report_width(), out, error);
    struct plan *plan = session_plan_unopened(session, options);
    if (options->action == ACTION_EXPLAIN)
        ok = explain_name(plan, options->word, present, report_width(), out, error);
    else
        explain_list_columns(plan, report_width(), out);
    plan_release(plan);
    return ok;
}

static int report_from_profiles(struct session *session, const struct options *options, struct error *error)
{
    struct text out = {0};
    if (session_open_for_report(session, options, error) && describe(session, options, &out, error)) {
        fputs(text_string(&out), stdout);
        error->status = 0;
    }
    text_free(&out);
    return error->status;
}

/* --doctor and --selftest open real counters, and print as they go. */
static int report_by_probing(struct session *session, const struct options *options, struct error *error)
{
    bool selftest = options->action == ACTION_SELFTEST;
    if (!session_open_whole(session, options, selftest ? MODE_USER : options->mode, error) ||
        !session_load_catalog(session, options, error))
        return error->status;
    error->status = 0;
    platform_avoid_isolated(session->source->machine);
    return selftest ? selftest_run(session->source, session->catalog)
                    : doctor_run(session->source, session->catalog, session_mux(session, options));
}

int app_report(const struct options *options, struct error *error)
{
    struct session session = {0};
    struct text warnings = {0};
    options_warn(options, situations_of_report(options), &warnings);
    report_lines(text_string(&warnings));
    text_free(&warnings);
    bool probes = options->action == ACTION_DOCTOR || options->action == ACTION_SELFTEST;
    int status = (probes ? report_by_probing : report_from_profiles)(&session, options, error);
    session_close(&session);
    return status;
}

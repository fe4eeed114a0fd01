/* Joins a feed to the screen or to batch output. */
#include <stdlib.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/record.h"
#include "misstop/tasks.h"
#include "misstop/ui.h"
#include "run.h"
#include "ui/terminal/terminal.h"

#define CONFIG_NAME "misstop.ini"

static bool wants_screen(const struct options *options)
{
    return !options->batch && !options_want_totals(options) && !options_cut_recording(options) &&
           !options->has_format && !options->output && !is_standard_stream(options->record) && isatty(STDOUT_FILENO) &&
           terminal_can_draw();
}

static char *config_path(const struct options *options)
{
    return options->config ? xstrdup(options->config) : file_config_path(CONFIG_NAME);
}

/* A config file written by a later release may name a theme that this one lacks, which is only a warning. */
static void drop_unknown_theme(struct settings *settings)
{
    if (!settings->theme_origin || !*settings->theme || theme_is_path(settings->theme))
        return;
    struct names names = theme_names();
    struct speller speller = speller_among(settings->theme, (const char *const *)names.items, names.count);
    if (!speller.known) {
        speller_warn(&speller, "theme", settings->theme_origin, &settings->warnings);
        xreplace(&settings->theme, NULL);
    }
    names_free(&names);
}

/* The screen reads the default config file, which need not exist yet. Batch output reads a config file only if
 * --config names one. */
static bool load_config(struct run *run, struct error *error)
{
    struct options *options = run->options;
    bool has_scope = options->settings.has_scope;
    enum code_ranking ranking = options->settings.ranking;
    char *path = run->on_screen || options->config ? config_path(options) : NULL;
    bool missing = path && run->on_screen && !options->config && access(path, F_OK) != 0;
    bool ok = !path || missing || settings_load(&options->settings, path, error);
    if (run->on_screen)
        drop_unknown_theme(&options->settings);
    /* The saved kind of row was chosen for the whole machine, so it does not apply to -p, -G or a command. */
    if (options_count_tasks(options)) {
        options->settings.has_scope = has_scope;
        options->settings.ranking = ranking;
    }
    free(path);
    return ok;
}

static bool start(struct run *run, struct error *error)
{
    struct options *options = run->options;
    options_warn(options, situations_of_run(options, run->on_screen, run_prints_table(run)),
                 &options->settings.warnings);
    if (!signals_open(error) || !load_config(run, error))
        return false;
    if (options->baseline && !(run->baseline = replay_baseline(options->baseline, error)))
        return false;
    if (options->repeat && !run_repeat(run, error))
        return false;
    if (!(options->replay ? run_start_replay(run, error) : run_start_live(run, error)))
        return false;
    if (options->command || options_want_totals(options))
        run_start_totals(run);
    return true;
}

static bool print(struct run *run, struct feed *feed, struct error *error)
{
    const struct options *options = run->options;
    struct output_settings output = {
        .format = options->format,
        .path = options->output,
        .scope = run->selection.scope,
        .ranking = run->selection.ranking,
        .columns = run_output_columns(run),
        .columns_named = run->selection.named.count > 0,
        .sort = run->selection.sort,
        .iterations = options->iterations,
        .baseline = run->baseline,
        .silent = !run_prints_table(run),
        .quiet = run->repetition > 0,
        .totals = run_prints_whole_run(run) ? run->totals : NULL,
        .counts = run_prints_whole_run(run) && run_prints_counts(run),
    };
    return output_run(feed, &output, &run->output_lost, error);
}

static bool draw(struct run *run, struct feed *feed, struct error *error)
{
    const struct options *options = run->options;
    char *path = config_path(options);
    char *warnings = xformat("%s%s", text_string(&options->settings.warnings), text_string(&run->session.warnings));
    struct ui_settings ui = {
        .selection = run->selection,
        .theme = options->settings.theme,
        .theme_origin = options->settings.theme_origin,
        .config_path = path,
        .mouse = !options->settings.has_mouse || options->settings.mouse,
        .iterations = options->iterations,
        .baseline = run->baseline,
        .warnings = warnings,
        .command = run->child.name,
        .command_lacks_input = child_lacks_input(&run->child),
    };
    bool ok = ui_run(feed, &ui, error);
    free(warnings);
    free(path);
    return ok;
}

static bool show(struct run *run, struct error *error)
{
    struct feed *feed = run->recorder ? run->recorder : run->feed;
    return run->on_screen ? draw(run, feed, error) : print(run, feed, error);
}

/* The files are checked again once the recording exists, as only then can its other names be known. */
static bool start_recording(struct run *run, struct error *error)
{
    const struct options *options = run->options;
    if (!options->record)
        return true;
    struct record_settings settings = {.path = options->record,
                                       .overwrite = options->overwrite,
                                       .appends = run->repetition > 1,
                                       .on_screen = run->on_screen,
                                       .reports_ticks = options_cut_recording(options) && !run_prints_table(run),
                                       .iterations = options->iterations,
                                       .selection = &run->selection};
    run->recorder = record_feed(run->feed, &settings, error);
    return run->recorder && run_check_files(run, error);
}

int app_watch(struct options *options, struct error *error)
{
    struct run *run = xcalloc(1, sizeof *run);
    run->options = options;
    run->on_screen = wants_screen(options);
    if (start(run, error) && run_check_files(run, error) && start_recording(run, error) && show(run, error))
        error->status = 0;
    int status = run_finish(run, error);
    if (run->feed)
        run->feed->ops->close(run->feed);
    if (options->cgroup && run->feed && !tasks_remain(run->session.source))
        report("the cgroup '%s' was removed, so counting has ended; a service gets a new one when it restarts",
               options->cgroup);
    status = run_conclude(run, status);
    run_end_repeat(run);
    run_totals_free(run->totals);
    free(run->rules.items);
    text_free(&run->counted_name);
    session_close(&run->session);
    baseline_free(run->baseline);
    free(run);
    return status;
}

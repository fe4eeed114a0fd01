#include "screen.h"

#include <stdlib.h>

#include "misstop/alloc.h"

const struct view *const views[] = {&grid_view, &heat_view, &tree_view, &task_view, &code_view, NULL};

static void note_baseline(struct screen *screen, const struct baseline *baseline, const struct plan *plan)
{
    struct text caveats = {0};
    baseline_add_caveats(baseline, plan, &caveats);
    messages_note(&screen->messages, caveats.data);
    text_free(&caveats);
}

static void note_fallbacks(struct screen *screen)
{
    for (int kind = 0; kind < screen->catalog->kind_count; kind++) {
        /* Without a PMU, a profile would not help. */
        if (screen->catalog->profiles[kind]->fallback && screen_plan(screen)->machine->kinds[kind].pmu[0])
            messages_note(&screen->messages,
                          "This CPU has no profile of its own, so only events that are safe on any are counted. "
                          "To count more, add one; 'man misstop' says how.");
    }
}

static void note_command_input(struct screen *screen)
{
    if (!screen->settings->command_lacks_input)
        return;
    char *note = xformat("%s cannot read the terminal while this screen is open, so its input is empty. "
                         "If it needs the keyboard, run it with -b or -o FILE.",
                         screen->settings->command);
    messages_note(&screen->messages, note);
    free(note);
}

static void choose_first_view(struct choices *choices, const struct selection *selection)
{
    bool of_tasks = scope_of_tasks(selection->scope);
    choices->selection = *selection;
    choices->selection.scope = of_tasks ? SCOPE_CPU : selection->scope;
    choices->task_scope = of_tasks ? selection->scope : SCOPE_PROCESS;
    choices->view = selection->ranking ? &code_view : of_tasks ? &task_view : &grid_view;
    choices->code = (struct code_choices){.scope = SCOPE_ALL,
                                          .blamed_column = NO_COLUMN,
                                          .ranking = selection->ranking ? selection->ranking : RANK_FUNCTIONS};
}

struct screen *screen_new(struct feed *feed, const struct ui_settings *settings, const struct key_table *keys,
                          int64_t now_ns, struct error *error)
{
    struct screen *screen = xcalloc(1, sizeof *screen);
    screen->catalog = feed->plan->catalog;
    screen->first_plan = plan_hold(feed->plan);
    screen->settings = settings;
    screen->keys = keys;
    screen->now_ns = now_ns;
    screen->takes_requests = feed->ops->request != NULL;
    screen->history.replayed = feed->replayed;
    choose_first_view(&screen->choices, &settings->selection);
    screen->sources = source_files_new();
    screen->choices.mouse = settings->mouse;
    screen->comparison.baseline = settings->baseline;
    screen->choices.theme_name = xstrdup(settings->theme && *settings->theme ? settings->theme : "default");
    screen->theme_changed = true;
    screen->player = (struct player){.feed = feed->playback ? feed : NULL,
                                     .history = &screen->history,
                                     .messages = &screen->messages,
                                     .max_iterations = settings->iterations};
    if (feed->playback)
        player_start(&screen->player);
    if (!theme_load(&screen->choices.theme, screen->choices.theme_name, error)) {
        if (settings->theme_origin)
            error_prefix(error, "%s: ", settings->theme_origin);
        screen_free(screen);
        return NULL;
    }
    note_command_input(screen);
    note_fallbacks(screen);
    if (settings->baseline)
        note_baseline(screen, settings->baseline, feed->plan);
    if (settings->warnings && *settings->warnings)
        messages_note(&screen->messages, settings->warnings);
    return screen;
}

void screen_free(struct screen *screen)
{
    heat_layout_free(&screen->layout.heat);
    graphs_free(&screen->graphs);
    rows_free(&screen->rows);
    code_rows_free(&screen->code);
    source_files_free(screen->sources);
    code_cursor_reset(&screen->scroll.code);
    code_cursor_reset(&screen->scroll.code_line);
    code_free(screen->choices.code.function);
    free(screen->choices.code.name);
    history_clear(&screen->history);
    frame_release(screen->history.shown);
    comparison_clear(&screen->comparison);
    plan_release(screen->first_plan);
    text_free(&screen->messages.notes);
    free(screen->messages.text);
    free(screen->choices.folded);
    free(screen->choices.theme_name);
    free(screen);
}

void screen_refuse_column_group(struct screen *screen, enum column_group column_group, const char *reason)
{
    messages_say(&screen->messages, "Group %c (%s) cannot be shown: %s.", column_group_key(column_group),
                 column_groups[column_group].name, reason);
}

/* The sampler opens events only when they are requested, so the kernel's refusal arrives with the next frame. */
static void tell_refusals(struct screen *screen, const struct plan *before, const struct plan *plan)
{
    BITS_EACH (column, bits_minus(plan->wanted, before->wanted)) {
        const struct column *about = &screen->catalog->columns[column];
        if (column == screen->choices.selection.sort && plan_lacks(plan, column)) {
            messages_say(&screen->messages, "Cannot sort by %s: %s.", about->label, plan_lacks(plan, column));
            return;
        }
        const char *lack = column_group_lack_among(plan, about->column_group, plan->wanted);
        if (lack && about->column_group == screen->choices.fresh_column_group &&
            about->column_group != COLUMN_GROUP_ALWAYS)
            screen_refuse_column_group(screen, about->column_group, lack);
    }
}

void screen_take(struct screen *screen, struct frame *frame)
{
    const struct frame *latest = history_at(&screen->history, screen->history.end - 1);
    if (screen->takes_requests)
        tell_refusals(screen, latest ? latest->plan : screen->first_plan, frame->plan);
    history_add(&screen->history, frame);
    messages_note(&screen->messages, frame->notice);
}

static void swap_filters(struct choices *choices)
{
    char filter[TYPED_BYTES];
    text_copy(filter, sizeof filter, choices->filter);
    text_copy(choices->filter, sizeof choices->filter, choices->other_filter);
    text_copy(choices->other_filter, sizeof choices->other_filter, filter);
}

void screen_set_view(struct screen *screen, const struct view *view)
{
    bool had_tasks = scope_of_tasks(screen_scope(screen));
    if (screen_shows_code(screen) != (view == &code_view))
        swap_filters(&screen->choices);
    screen->choices.view = view;
    if (scope_of_tasks(screen_scope(screen)) != had_tasks) {
        struct row_cursor cursor = screen->scroll.cursor;
        screen->scroll.cursor = screen->scroll.other_cursor;
        screen->scroll.other_cursor = cursor;
    }
}

struct shown_columns screen_columns(const struct screen *screen)
{
    bool live = screen->takes_requests && !screen->history.paused;
    if (screen_shows_code(screen))
        return columns_for_code(&screen->choices, screen_plan(screen), live ? NULL : screen->history.shown);
    enum scope widest = screen->choices.view->lists_wider_scopes ? SCOPE_ALL : screen_scope(screen);
    return columns_to_show(&screen->choices, screen_plan(screen), widest);
}

struct request screen_request(const struct screen *screen)
{
    const struct choices *choices = &screen->choices;
    struct request request = {.columns = columns_to_request(choices, screen->catalog),
                              .tick_ns = choices->selection.tick_ns};
    /* Attribution costs something at every context switch, so it is on only while its result can be seen. */
    request.tasks =
        scope_of_tasks(screen_scope(screen)) || (choices->detail && screen->scroll.cursor.key.scope == SCOPE_CPU);
    /* A run that counts only tasks has nothing to attribute, and a changed request would only cut its tick short. */
    if (frame_has_only_tasks(screen->history.shown))
        request.tasks = scope_of_tasks(screen->settings->selection.scope);
    /* Sampling costs the programs an interrupt for each sample, so the same goes for it. */
    request.code_column =
        screen_shows_code(screen) ? columns_for_code(choices, screen_plan(screen), NULL).sort : NO_COLUMN;
    request.code = request.code_column != NO_COLUMN;
    return request;
}

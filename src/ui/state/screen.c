#include "screen.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"

enum { MESSAGE_S = 5, NOTE_S = 15, MAX_NOTES_BYTES = 16384 };

static void note_fallbacks(struct screen *screen)
{
    for (int kind = 0; kind < screen->catalog->kind_count; kind++) {
        /* Without a PMU, a profile would not help. */
        if (screen->catalog->profiles[kind]->fallback && screen_plan(screen)->machine->kinds[kind].pmu[0])
            screen_note(screen, "This CPU has no profile of its own, so only events that are safe on any are counted. "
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
    screen_note(screen, note);
    free(note);
}

struct screen *screen_new(struct feed *feed, const struct ui_settings *settings, int64_t now_ns, struct error *error)
{
    struct screen *screen = xcalloc(1, sizeof *screen);
    screen->catalog = feed->plan->catalog;
    screen->first_plan = plan_hold(feed->plan);
    screen->settings = settings;
    screen->now_ns = now_ns;
    screen->takes_requests = feed->ops->request != NULL;
    screen->replayed = feed->replayed;
    screen->selection = settings->selection;
    screen->task_scope = SCOPE_PROCESS;
    if (scope_of_tasks(settings->selection.scope)) {
        screen->view = VIEW_TASKS;
        screen->task_scope = settings->selection.scope;
        screen->selection.scope = SCOPE_CPU;
    }
    screen->mouse = settings->mouse;
    screen->baseline = settings->baseline;
    screen->theme_name = xstrdup(settings->theme && *settings->theme ? settings->theme : "default");
    screen->theme_changed = true;
    player_start(&screen->player, feed);
    if (!theme_load(&screen->theme, screen->theme_name, error)) {
        if (settings->theme_origin)
            error_prefix(error, "%s: ", settings->theme_origin);
        screen_free(screen);
        return NULL;
    }
    note_command_input(screen);
    note_fallbacks(screen);
    const char *caveat = settings->baseline ? baseline_caveat(settings->baseline, feed->plan) : NULL;
    if (caveat)
        screen_note(screen, caveat);
    if (settings->warnings && *settings->warnings)
        screen_note(screen, settings->warnings);
    return screen;
}

void screen_free(struct screen *screen)
{
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        table_free(&screen->tables[scope]);
    table_free(&screen->tasks_on_cpu);
    heat_layout_free(&screen->heat);
    history_free(&screen->history);
    frame_release(screen->frame);
    plan_release(screen->first_plan);
    screen_drop_baseline(screen);
    text_free(&screen->notes);
    free(screen->entries);
    free(screen->folded);
    free(screen->message);
    free(screen->theme_name);
    free(screen);
}

void screen_say(struct screen *screen, const char *format, ...)
{
    char text[sizeof((struct error *)NULL)->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    xreplace(&screen->message, text);
    screen->message_until_ns = screen->now_ns + MESSAGE_S * NS_PER_S;
}

void screen_refuse_column_group(struct screen *screen, enum column_group column_group, const char *reason)
{
    screen_say(screen, "Group %d (%s) cannot be shown: %s.", (int)column_group, column_groups[column_group].name,
               reason);
}

void screen_refuse_tick(struct screen *screen)
{
    screen_say(screen, "The length of a tick cannot be changed here.");
}

void screen_note(struct screen *screen, const char *note)
{
    if (strstr(text_string(&screen->notes), note))
        return;
    if (screen->notes.length > MAX_NOTES_BYTES)
        text_clear(&screen->notes);
    text_add(&screen->notes, "%s%s", note, note[strlen(note) - 1] == '\n' ? "\n" : "\n\n");
    screen_say(screen, "%s", note);
    screen->message_until_ns = screen->now_ns + NOTE_S * NS_PER_S;
}

void screen_show(struct screen *screen, int64_t frame_number)
{
    const struct history *history = &screen->history;
    if (frame_number >= history->end)
        frame_number = history->end - 1;
    if (frame_number < history->first)
        frame_number = history->first;
    struct frame *frame = history_at(history, frame_number);
    if (!frame)
        return;
    frame_hold(frame);
    frame_release(screen->frame);
    screen->frame = frame;
    screen->frame_number = frame_number;
    screen_stale(screen, STALE_VALUES);
    if (screen_has_only_tasks(screen))
        screen->view = VIEW_TASKS;
    if (screen->now_ns >= screen->message_until_ns)
        xreplace(&screen->message, NULL);
}

/* Why a plan has none of the columns of a column group that it was made for; NULL if it has one. */
static const char *lacks_wanted(const struct plan *plan, enum column_group column_group)
{
    const char *reason = NULL;
    BITS_EACH (column, plan->wanted) {
        if (plan->catalog->columns[column].column_group != column_group)
            continue;
        if (!plan_lacks(plan, column))
            return NULL;
        reason = reason ? reason : plan_lacks(plan, column);
    }
    return reason;
}

/* Events are tried only once they are wanted, so a refusal comes with the frame after the key. */
static void tell_refusals(struct screen *screen, const struct plan *before, const struct plan *plan)
{
    BITS_EACH (column, bits_minus(plan->wanted, before->wanted)) {
        const struct column *about = &screen->catalog->columns[column];
        if (column == screen->selection.sort && plan_lacks(plan, column)) {
            screen_say(screen, "Cannot sort by %s: %s.", about->label, plan_lacks(plan, column));
            return;
        }
        if (about->column_group == screen->fresh_column_group && about->column_group != COLUMN_GROUP_ALWAYS &&
            lacks_wanted(plan, about->column_group))
            screen_refuse_column_group(screen, about->column_group, lacks_wanted(plan, about->column_group));
    }
}

void screen_take(struct screen *screen, struct frame *frame)
{
    const struct frame *latest = history_at(&screen->history, screen->history.end - 1);
    if (screen->takes_requests)
        tell_refusals(screen, latest ? latest->plan : screen->first_plan, frame->plan);
    history_add(&screen->history, frame);
    screen->frames_taken += screen->replayed || frame_is_whole_tick(frame);
    if (!screen->paused || !screen->frame)
        screen_show(screen, screen->history.end - 1);
    if (frame->notice)
        screen_note(screen, frame->notice);
}

const struct plan *screen_plan(const struct screen *screen)
{
    return screen->frame ? screen->frame->plan : screen->first_plan;
}

bool screen_has_only_tasks(const struct screen *screen)
{
    const struct frame *frame = screen->frame;
    return frame && (frame->row_count == 0 || frame->rows[0].owner == OWNER_TASK);
}

bool screen_knows_cgroups(const struct screen *screen)
{
    for (int i = 0; screen->frame && i < screen->frame->row_count; i++) {
        if (screen->frame->rows[i].names.cgroup)
            return true;
    }
    return false;
}

enum scope screen_scope(const struct screen *screen)
{
    return screen->view == VIEW_TASKS  ? screen->task_scope
           : screen->view == VIEW_GRID ? screen->selection.scope
                                       : SCOPE_CPU;
}

struct request screen_request(const struct screen *screen)
{
    struct request request = {.tick_ns = screen->selection.tick_ns};
    if (screen->only)
        request.columns = bits_with(bits_with(bits_of(COL_BUSY_PCT), COL_COVERAGE_PCT), screen->selection.sort);
    else
        request.columns = selection_counted(&screen->selection, screen->catalog);
    /* Attribution costs something at every context switch, so it is on only while its result can be seen. */
    const struct row_cursor *cursor = &screen->cursors[0];
    bool lists_tasks = screen->view == VIEW_TASKS || (screen->detail && cursor->key.scope == SCOPE_CPU);
    /* A run of tasks alone has nothing to attribute, and a change of mind would only cut its tick short. */
    request.tasks = screen_has_only_tasks(screen) ? scope_of_tasks(screen->settings->selection.scope) : lists_tasks;
    return request;
}

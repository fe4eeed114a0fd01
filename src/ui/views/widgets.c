#include "widgets.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <uchar.h>

#include "misstop/clock.h"
#include "misstop/container.h"
#include "misstop/utf8.h"
#include "misstop/verdict.h"

enum { EIGHTHS = 8, NOTABLE_POINTS = 2, NOTABLE_PERCENT = 10 };

const uint32_t level_shades[BOUND_LEVELS] = {U'░', U'▒', U'▓', U'█'};
const enum role level_roles[BOUND_LEVELS] = {ROLE_L1, ROLE_L2, ROLE_L3, ROLE_DRAM};

const enum role verdict_roles[VERDICT_COUNT] = {
    [VERDICT_NONE] = ROLE_DIM,       [VERDICT_OFFLINE] = ROLE_DIM,  [VERDICT_ISOLATED] = ROLE_DIM,
    [VERDICT_IDLE] = ROLE_DIM,       [VERDICT_COMPUTE] = ROLE_TEXT, [VERDICT_MIXED] = ROLE_TEXT,
    [VERDICT_L1] = ROLE_L1,          [VERDICT_L2] = ROLE_L2,        [VERDICT_L3] = ROLE_L3,
    [VERDICT_DRAM] = ROLE_DRAM,      [VERDICT_MEMORY] = ROLE_DRAM,  [VERDICT_SHARING] = ROLE_HOT,
    [VERDICT_STREAMING] = ROLE_DRAM, [VERDICT_STORE] = ROLE_WARM,
};

enum role cost_role(const struct table_row *row, int column)
{
    static const enum role roles[] = {[COST_LOW] = ROLE_TEXT, [COST_NOTABLE] = ROLE_WARM, [COST_HIGH] = ROLE_HOT};
    return roles[column_cost(row, column)];
}

enum role column_group_role(enum column_group column_group, enum role otherwise)
{
    return column_group >= COLUMN_GROUP_L1D && column_group <= COLUMN_GROUP_L3
               ? level_roles[column_group - COLUMN_GROUP_L1D]
               : otherwise;
}

enum role column_role(const struct screen *screen, int column)
{
    return column_group_role(screen->catalog->columns[column].column_group, ROLE_GRAPH);
}

bool column_has_values(const struct screen *screen, int column)
{
    return column_group_is_on(&screen->choices.selection, screen->catalog->columns[column].column_group) &&
           column_is_available(screen_plan(screen), column) &&
           (!screen->choices.only || column_is_counted(screen_plan(screen), column));
}

int column_label_width(const struct screen *screen, int column, int room)
{
    return lesser(cells_wide(screen->catalog->columns[column].label) + column_is_proxy(screen_plan(screen), column),
                  room);
}

int draw_column_label(const struct screen *screen, const struct box *box, int x, int y, unsigned style, int column,
                      int room)
{
    bool proxy = column_is_proxy(screen_plan(screen), column);
    x = box_outside(box, x, y, style, screen->catalog->columns[column].label, room - proxy);
    return proxy ? box_put(box, x, y, style, '*') : x;
}

void row_name(enum scope scope, int id, char out[NAME_BYTES])
{
    if (scope == SCOPE_ALL)
        text_copy(out, NAME_BYTES, "all");
    else if (scope == SCOPE_L3)
        snprintf(out, NAME_BYTES, id == NOWHERE ? "no L3" : "L3#%d", id);
    else
        snprintf(out, NAME_BYTES, id == NOWHERE ? "%s unknown" : "%s %d",
                 scope == SCOPE_CPU ? "CPU" : scope_names[scope], id);
}

const char *task_name(enum scope scope, const struct table_row *row)
{
    const char *name = scope == SCOPE_CGROUP ? row->cgroup : row->command;
    return row->id == UNATTRIBUTED ? UNATTRIBUTED_NAME : name && *name ? name : "(unknown)";
}

int draw_row_name(const struct box *box, int x, int y, unsigned style, const struct listed_row *listed, int width)
{
    char name[NAME_BYTES];
    enum scope scope = listed->table->scope;
    if (scope == SCOPE_CGROUP)
        return draw_cgroup(box, x, y, style, task_name(scope, listed->row), width);
    if (scope_of_tasks(scope))
        return box_outside(box, x, y, style, task_name(scope, listed->row), width);
    row_name(scope, listed->row->id, name);
    return box_text(box, x, y, style, name);
}

int draw_path(const struct box *box, int x, int y, unsigned style, const char *path, int width)
{
    size_t length = path ? strlen(path) : 0;
    if (width < 2 || length <= (size_t)width)
        return box_outside(box, x, y, style, path, width);
    for (const char *start = path + length - (size_t)(width - 1); path < start;)
        utf8_next(&path);
    return box_outside(box, box_put(box, x, y, style, U'…'), y, style, path, width - 1);
}

int draw_cgroup(const struct box *box, int x, int y, unsigned style, const char *path, int width)
{
    struct text name = {0};
    x = container_name(path, &name) ? box_outside(box, x, y, style, name.data, width)
                                    : draw_path(box, x, y, style, path, width);
    text_free(&name);
    return x;
}

const char *why_no_tasks(const struct screen *screen)
{
    if (screen->history.shown->attributed || frame_has_only_tasks(screen->history.shown))
        return "No task was seen in this tick.";
    if (!screen->takes_requests || screen->history.paused)
        return "Tasks were not being followed at this time.";
    return screen->messages.notes.length ? "No tasks yet; if they cannot be followed here, n says why."
                                         : "Waiting for tasks...";
}

const char only_who_ran[] = "Counts cannot be charged to tasks here: who ran is all that is known.";

bool knows_only_who_ran(const struct table *tasks)
{
    const struct catalog *catalog = tasks->frame->plan->catalog;
    bool ran = false;
    for (const struct table_row *row = tasks->rows; row < tasks->rows + tasks->row_count; row++) {
        if (row->id == UNATTRIBUTED)
            continue;
        ran = true;
        for (int column = 0; column < catalog->column_count; column++) {
            if (catalog->columns[column].numerator && row->cells[column].status <= STATUS_UNDEFINED)
                return false;
        }
    }
    return ran && tasks->frame->attributed;
}

void format_duration(int64_t duration_ns, char out[NAME_BYTES])
{
    double seconds = (double)duration_ns / NS_PER_S;
    if (duration_ns > 0 && duration_ns < NS_PER_MS)
        text_copy(out, NAME_BYTES, "<1ms");
    else if (seconds < 0.9995)
        snprintf(out, NAME_BYTES, "%.0fms", seconds * 1000);
    else if (seconds < 300)
        snprintf(out, NAME_BYTES, "%.*fs", seconds < 9.95 ? 1 : 0, seconds);
    else if (seconds < 2 * 3600)
        snprintf(out, NAME_BYTES, "%.0fmin", seconds / 60);
    else
        snprintf(out, NAME_BYTES, "%.1fh", seconds / 3600);
}

void format_wall_time(int64_t wall_ms, bool with_date, char out[NAME_BYTES])
{
    time_t seconds = (time_t)(wall_ms / 1000);
    struct tm moment;
    if (!localtime_r(&seconds, &moment) || !strftime(out, NAME_BYTES, with_date ? "%F %T %Z" : "%T", &moment))
        text_copy(out, NAME_BYTES, "?");
}

/* A group that was just switched on has no values until the next frame. */
static bool is_pending(const struct screen *screen, const struct cell *cell, int column)
{
    return cell->status == STATUS_OFF && screen->takes_requests && !screen->history.paused &&
           !bits_has(screen_plan(screen)->wanted, column) &&
           bits_has(columns_to_request(&screen->choices, screen->catalog), column);
}

static void draw_value_within(const struct screen *screen, const struct box *box, int end, int y, int room,
                              const struct table_row *row, int column, unsigned flags)
{
    const struct cell *cell = &row->cells[column];
    char text[NUMBER_BYTES];
    cell_brief_within(cell, screen->catalog->columns[column].unit, room, text);
    bool faint = cell->status != STATUS_OK || (cell->marks & MARK_FEW);
    enum role role = faint ? ROLE_DIM : cell->marks & MARK_IMPOSSIBLE ? ROLE_NOTICE : cost_role(row, column);
    if ((flags & STYLE_ROLE_MASK) == ROLE_DIM)
        role = ROLE_DIM;
    unsigned weight = role == ROLE_DIM ? 0 : flags & STYLE_BOLD;
    box_right(box, end, y, role | weight, is_pending(screen, cell, column) ? "…" : text);
}

void draw_value(const struct screen *screen, const struct box *box, int end, int y, const struct table_row *row,
                int column, unsigned flags)
{
    draw_value_within(screen, box, end, y, BRIEF_WIDTH + 1, row, column, flags);
}

void draw_percent(const struct box *box, int end, int y, unsigned style, const struct cell *cell)
{
    char text[NUMBER_BYTES];
    cell_brief(cell, UNIT_PERCENT, text);
    box_right(box, end - 1, y, style, text);
    if (cell->status == STATUS_OK)
        box_put(box, end - 1, y, ROLE_DIM, '%');
}

void draw_cell(const struct screen *screen, const struct box *box, int end, int y, int room,
               const struct listed_row *listed, int column, unsigned flags)
{
    const struct cell *now = &listed->row->cells[column];
    if (!screen->comparison.baseline || now->status != STATUS_OK) {
        draw_value_within(screen, box, end, y, room, listed->row, column, flags);
        return;
    }
    enum unit unit = screen->catalog->columns[column].unit;
    struct cell before = baseline_cell(screen->comparison.baseline, listed->table, listed->row, column);
    double change;
    if (!baseline_change(now, &before, unit, &change)) {
        box_right(box, end, y, ROLE_DIM, "new");
        return;
    }
    char text[NUMBER_BYTES];
    unsigned marks = now->marks | before.marks;
    baseline_format_change(change, unit, marks, text);
    double gain = change * column_merit(column);
    bool notable =
        fabs(change) >= (unit_infos[unit].whole > 0 ? NOTABLE_POINTS : NOTABLE_PERCENT) && !(marks & MARK_FEW);
    enum role role = !notable ? ROLE_DIM : gain > 0 ? ROLE_BETTER : gain < 0 ? ROLE_HOT : ROLE_TEXT;
    box_right(box, end, y, role | (notable ? flags & STYLE_BOLD : 0), text);
}

int draw_verdict(const struct box *box, int x, int y, const struct listed_row *listed, int width)
{
    struct verdict verdict = verdict_of(listed->row, listed->table->scope);
    enum role role = verdict_roles[verdict.kind];
    if (verdict.estimate)
        box_put(box, x, y, role, '~');
    /* A narrow field has room only for the names of the levels, so a longer word loses its "-bound". */
    const char *word = verdicts[verdict.kind].word;
    int length = cells_wide(word) < width ? cells_wide(word) : (int)strcspn(word, "-");
    return box_print(box, x + 1, y, role, "%.*s", length, word);
}

double scale_top(enum unit unit, double highest)
{
    double whole = unit_infos[unit].whole;
    if (whole > 0 && !(highest >= whole + whole / 10)) /* only the threads of a task add up to more */
        return whole;
    if (!(highest > 0) || isinf(highest))
        return 1;
    double power = pow(10, floor(log10(highest))), leading = highest / power;
    return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 4 ? 4 : leading <= 6 ? 6 : 10);
}

void format_scale(double value, enum unit unit, char out[NUMBER_BYTES])
{
    if (unit_infos[unit].whole > 0 && value < 1000)
        snprintf(out, NUMBER_BYTES, "%.0f", value);
    else if (value < 0.1)
        snprintf(out, NUMBER_BYTES, "%.2g", value);
    else
        number_brief(value, unit, out);
}

double highest_of(const float *values, int count)
{
    double highest = NAN;
    for (int i = 0; i < count; i++)
        highest = fmax(highest, values[i]);
    return highest;
}

int steps_of(double share, int steps)
{
    return share >= 1 ? steps : share > 0 ? (int)(share * steps + 0.5) : 0;
}

void draw_bar(const struct box *box, int x, int y, int width, double share, unsigned style)
{
    int eighths = steps_of(share, greater(width, 0) * EIGHTHS);
    x = box_repeat(box, x, y, style, U'█', eighths / EIGHTHS);
    if (eighths % EIGHTHS)
        box_put(box, x, y, style, U"▏▎▍▌▋▊▉"[eighths % EIGHTHS - 1]);
}

static enum verdict_kind verdict_kind_of(const struct table_row *row)
{
    const struct cell *verdict = &row->cells[COL_VERDICT];
    return verdict->status == STATUS_OK ? (enum verdict_kind)verdict->value : VERDICT_NONE;
}

enum role overall_stall_role(const struct table_row *row)
{
    return verdict_kind_of(row) >= VERDICT_L1 ? verdict_roles[verdict_kind_of(row)] : ROLE_GRAPH;
}

int overall_stall_column(const struct table_row *row)
{
    if (verdict_kind_of(row) == VERDICT_STORE)
        return COL_BOUND_STORE_PCT;
    const struct cell *loads = &row->cells[COL_STALL_MEM_PCT];
    return loads->status == STATUS_OK && !(loads->marks & MARK_LOWER_BOUND) ? COL_STALL_MEM_PCT
           : row->cells[COL_STALL_BACKEND_PCT].status == STATUS_OK          ? COL_STALL_BACKEND_PCT
                                                                            : NO_COLUMN;
}

bool draw_stall_bar(const struct box *box, int x, int y, int width, const struct table_row *row)
{
    double percent = 0;
    int drawn = 0, levels = 0, overall = overall_stall_column(row);
    for (int level = BOUND_LEVELS - 1; level >= 0; level--) {
        const struct cell *cell = &row->cells[bound_columns[level]];
        if (cell->status != STATUS_OK || overall == COL_BOUND_STORE_PCT)
            continue;
        percent += cell->value;
        int end = steps_of(percent / 100, width);
        drawn = box_repeat(box, x + drawn, y, level_roles[level], level_shades[level], end - drawn) - x;
        levels++;
    }
    if (levels == 0 && overall == NO_COLUMN)
        return false;
    if (levels < BOUND_LEVELS && (overall == COL_STALL_MEM_PCT || levels == 0)) {
        int end = steps_of(row->cells[overall].value / 100, width);
        drawn = box_repeat(box, x + drawn, y, levels ? ROLE_GRAPH : overall_stall_role(row), U'■', end - drawn) - x;
    }
    box_repeat(box, x + drawn, y, ROLE_RULE, U'·', width - drawn);
    return true;
}

void draw_graph(const struct box *box, const float *values, double top, unsigned style)
{
    for (int x = 0; x < box->width; x++) {
        if (isnan(values[x]))
            continue;
        /* Even 0 gets a sliver, to tell it from no value. */
        int eighths = greater(steps_of(values[x] / top, box->height * EIGHTHS), 1);
        for (int y = box->height - 1; eighths > 0; y--, eighths -= EIGHTHS)
            box_put(box, x, y, values[x] > 0 ? style : ROLE_RULE, U'▁' + (uint32_t)lesser(eighths, EIGHTHS) - 1);
    }
}

void draw_rule(const struct box *box, int y)
{
    box_repeat(box, 0, y, ROLE_RULE, U'─', box->width);
}

int draw_rule_title(const struct box *box, int y, const char *title)
{
    draw_rule(box, y);
    return box_print(box, 2, y, ROLE_HEADING, " %s ", title);
}

void draw_rule_end(const struct box *box, int y, int after, unsigned style, const char *text)
{
    int start = box->width - cells_wide(text) - 4;
    if (start > after)
        box_print(box, start, y, style, " %s ", text);
}

void lay_out_menu(struct screen *screen, int room, int count)
{
    struct scroll *scroll = &screen->scroll;
    room = greater(room, 1);
    scroll->menu_index = clamped(scroll->menu_index, 0, count - 1);
    scroll->page = clamped(scroll->page, scroll->menu_index - room + 1, scroll->menu_index);
    screen->layout.lines = scroll_fit(&scroll->page, room, count);
}

void mark_menu_line(const struct screen *screen, const struct box *line, int index)
{
    struct rect whole = {0, 0, line->width, 1};
    box_hotspot(line, whole, CLICK_MENU_ITEM, index);
    if (index == screen->scroll.menu_index)
        box_restyle(line, whole, STYLE_SELECTED);
}

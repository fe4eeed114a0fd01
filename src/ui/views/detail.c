/* Arranges the panels of one row: all of them in the detail view, and what fits under another view. */
#include <math.h>
#include <uchar.h>

#include "draw.h"
#include "misstop/alloc.h"
#include "misstop/container.h"
#include "misstop/explain.h"
#include "misstop/verdict.h"
#include "widgets.h"

enum {
    PAIR_FROM = 76,
    TRIPLE_FROM = 130,
    GUTTER = 2,
    AXIS_WIDTH = 8,
    PICTURE_LINES = 4,
    TITLED_LINES = PICTURE_LINES + 1,
    MAX_GRAPH_LINES = 10,
    MAX_LIST_LINES = 16
};

static void add_place(struct pieces *pieces, const struct machine *machine, const struct cpu *cpu)
{
    struct cpulist siblings = {{0}};
    struct text list = {0};
    for (const struct cpu *other = machine->cpus; other < machine->cpus + machine->cpu_count; other++) {
        if (other != cpu && other->core == cpu->core && cpu->core != NOWHERE)
            cpulist_add(&siblings, other->id);
    }
    cpulist_format(&siblings, &list);
    if (machine->socket_count > 1 && cpu->socket != NOWHERE)
        pieces_add(pieces, 4, ROLE_DIM, "socket %d", cpu->socket);
    if (machine->l3_count > machine->socket_count && cpu->l3 != NOWHERE)
        pieces_add(pieces, 3, ROLE_DIM, "L3#%d", cpu->l3);
    if (cpu->core != NOWHERE)
        pieces_add(pieces, 2, ROLE_DIM, "core %d%s%s", cpu->core, list.length ? ", shared with CPU " : "",
                   text_string(&list));
    text_free(&list);
}

/* The rule with the row's name and place. Returns where they end. */
static int draw_identity(const struct screen *screen, const struct listed_row *listed, const struct box *box, int room)
{
    const struct table_row *row = listed->row;
    enum scope scope = listed->table->scope;
    const struct cpu *cpu = scope == SCOPE_CPU ? machine_cpu(screen_plan(screen)->machine, row->id) : NULL;
    draw_rule(box, 0);
    int x = draw_row_name(box, box_put(box, 2, 0, ROLE_TEXT, ' '), 0, ROLE_HEADING, listed, room - 4);
    const char *kind = scope_of_tasks(scope) ? "" : kind_label(screen->catalog, row->kind);
    if (*kind)
        x = box_outside(box, box_put(box, x, 0, ROLE_TEXT, ' '), 0, ROLE_TEXT, kind, 8);

    struct pieces pieces = {.count = 0};
    if (cpu)
        add_place(&pieces, screen_plan(screen)->machine, cpu);
    if (scope == SCOPE_THREAD && row->id != UNATTRIBUTED)
        pieces_add(&pieces, 1, ROLE_DIM, "tid %d", row->id);
    if ((scope == SCOPE_THREAD || scope == SCOPE_PROCESS) && row->id != UNATTRIBUTED)
        pieces_add(&pieces, 1, ROLE_DIM, "pid %d", row->pid);
    if (row->unwatched > 0 && row->unwatched < row->members)
        pieces_add(&pieces, 2, ROLE_DIM, "%d of %d CPUs", row->members - row->unwatched, row->members);
    else if (scope != SCOPE_CPU && scope != SCOPE_THREAD && !(scope_of_tasks(scope) && row->id == UNATTRIBUTED))
        pieces_add(&pieces, 2, ROLE_DIM, "%d %s%s", row->members, scope_of_tasks(scope) ? "thread" : "CPU",
                   row->members == 1 ? "" : "s");
    pieces_fit(&pieces, room - x - DOT_GAP - 1, DOT_GAP);
    if (pieces_width(&pieces, 0, pieces.count, DOT_GAP))
        x = pieces_draw(&pieces, 0, pieces.count, box, box_text(box, x, 0, ROLE_RULE, " · "), 0);
    if (scope != SCOPE_CGROUP && row->cgroup && room - x > 16)
        x = draw_cgroup(box, box_text(box, x, 0, ROLE_RULE, " · "), 0, ROLE_DIM, row->cgroup, room - x - DOT_GAP - 1);
    return box_put(box, x, 0, ROLE_TEXT, ' ');
}

static void add_figure(struct pieces *pieces, int priority, const struct screen *screen, const struct table_row *row,
                       int column)
{
    const struct column *about = &screen->catalog->columns[column];
    char text[NUMBER_BYTES];
    struct text label = {0};
    if (row->cells[column].status != STATUS_OK)
        return;
    cell_brief(&row->cells[column], about->unit, text);
    text_add_clean(&label, about->label, 24, screen->ascii);
    bool percent = label.length && label.data[label.length - 1] == '%';
    pieces_add(pieces, priority, cost_role(row, column), "%.*s%s %s%s", (int)label.length - percent,
               text_string(&label), column_is_proxy(screen_plan(screen), column) ? "*" : "", text, percent ? "%" : "");
    text_free(&label);
}

/* Draws the verdict and the few figures that support it, on one line. */
static void draw_summary(const struct screen *screen, const struct listed_row *listed, const struct box *box, int y,
                         bool in_words)
{
    const struct table_row *row = listed->row;
    struct verdict verdict = verdict_of(row, listed->table->scope);
    const struct cell *ram = &row->cells[COL_RAM_PCT];
    int focus = screen->columns.focus, stall = overall_stall_column(row);
    struct pieces pieces = {.count = 0};
    if (verdict.kind != VERDICT_NONE)
        pieces_add(&pieces, 1, verdict_roles[verdict.kind] | STYLE_BOLD, "%s%s", verdict.estimate ? "~" : "",
                   verdicts[verdict.kind].word);
    if (row->status == STATUS_ISOLATED)
        pieces_add(&pieces, 2, ROLE_DIM, "left undisturbed; name it with --cpu to count it");
    if (in_words && ram->status == STATUS_OK && !(ram->marks & MARK_FEW) && verdict.kind != VERDICT_IDLE) {
        char text[NUMBER_BYTES];
        cell_brief(ram, UNIT_PERCENT, text);
        pieces_add(&pieces, 2, ROLE_TEXT, "%s of every 100 accesses go past L3%s", text,
                   column_is_proxy(screen_plan(screen), COL_RAM_PCT) ? "*" : "");
    }
    add_figure(&pieces, in_words ? 6 : 2, screen, row, focus);
    const int others[] = {stall, COL_BUSY_PCT, COL_IPC, COL_L3_MISS};
    for (int i = 0; i < COUNT_OF(others); i++) {
        if (others[i] != focus && others[i] != NO_COLUMN)
            add_figure(&pieces, in_words && i == 0 ? 5 : 3 + 2 * (i / 3), screen, row, others[i]);
    }
    pieces_fit(&pieces, box->width - 2, DOT_GAP);
    pieces_draw(&pieces, 0, pieces.count, box, 1, y);
}

/* A titled graph over the whole box; in a box of one line, a sparkline between its name and its span. */
static void draw_history(const struct screen *screen, const struct listed_row *listed, const struct box *box,
                         int column)
{
    const struct column *about = &screen->catalog->columns[column];
    bool line = box->height == 1;
    int left = line ? 15 : 1, count = clamped(box->width - left - (line ? 12 : AXIS_WIDTH), 0, SERIES_LENGTH);
    float values[SERIES_LENGTH];
    char span[NAME_BYTES], text[NUMBER_BYTES];
    graphs_values(&screen->graphs, &screen->history, (struct series_key){listed->table->scope, listed->row->id, column},
                  count, values);
    format_duration(history_span_ns(&screen->history, count), span);
    double highest = highest_of(values, count), top = scale_top(about->unit, highest);
    struct box graph = box_part(box, left, !line, count, box->height - !line);
    /* A dotted base line shows how wide the graph will be while the history is still short. */
    box_repeat(&graph, 0, graph.height - 1, ROLE_RULE, U'·', graph.width);
    draw_graph(&graph, values, top, column_role(screen, column));
    if (line) {
        draw_column_label(screen, box, 1, 0, ROLE_DIM, column, left - 2);
        box_print(box, left + count + 1, 0, ROLE_DIM, "last %s", span);
        return;
    }
    draw_rule(box, 0);
    int x = draw_column_label(screen, box, box_put(box, 2, 0, ROLE_TEXT, ' '), 0, ROLE_HEADING, column, 24);
    x = box_print(box, x, 0, ROLE_DIM, ", last %s ", span);
    cell_brief(&listed->row->cells[column], about->unit, text);
    draw_rule_end(box, 0, x, ROLE_TEXT, text);
    format_scale(top, about->unit, text);
    for (int y = 1; y < box->height; y++) {
        bool ticked = (y == 1 || y == box->height - 1) && !isnan(highest);
        box_put(box, left + count, y, ROLE_RULE, ticked ? U'├' : U'│');
        if (ticked)
            box_text(box, left + count + 2, y, ROLE_DIM, y > 1 ? "0" : text);
    }
}

static struct box nth_of(const struct box *box, int n, int count, int y, int height)
{
    int width = (box->width - GUTTER * (count - 1)) / count, x = n * (width + GUTTER);
    return box_part(box, x, y, n == count - 1 ? box->width - x : width, height);
}

/* The column of the second graph: the stalls, or else whatever says most about cost. NO_COLUMN if there is no room. */
static int second_graph_column(const struct screen *screen, int width)
{
    static const int candidates[] = {COL_STALL_MEM_PCT, COL_STALL_BACKEND_PCT, COL_L3_MISS_PCT, COL_L1D_MISS_PCT,
                                     COL_IPC,           COL_BUSY_PCT};
    if (width < PAIR_FROM)
        return NO_COLUMN;
    for (int i = 0; i < COUNT_OF(candidates); i++) {
        int column = candidates[i];
        if (column != screen->columns.focus && column_is_counted(screen_plan(screen), column) &&
            bits_has(screen->columns.evaluated, column) && !catalog_is_lower_bound(screen->catalog, column))
            return column;
    }
    return NO_COLUMN;
}

static void draw_histories(const struct screen *screen, const struct listed_row *listed, const struct box *box, int y,
                           int height)
{
    int columns[2] = {screen->columns.focus, height > 1 ? second_graph_column(screen, box->width) : NO_COLUMN};
    int count = columns[1] == NO_COLUMN ? 1 : 2;
    for (int i = 0; i < count; i++) {
        struct box part = nth_of(box, i, count, y, height);
        draw_history(screen, listed, &part, columns[i]);
    }
}

/* Prepares a row's graphs for the most points that they can have at this width, and the table of its neighbours. */
static void prepare_row(struct screen *screen, const struct listed_row *listed, int width, bool with_neighbours)
{
    struct series_key key = {listed->table->scope, listed->row->id, screen->columns.focus};
    graphs_prepare(&screen->graphs, &screen->history, key, lesser(width, SERIES_LENGTH));
    key.column = second_graph_column(screen, width);
    if (key.column != NO_COLUMN)
        graphs_prepare(&screen->graphs, &screen->history, key, lesser(width / 2, SERIES_LENGTH));
    if (with_neighbours && !scope_of_tasks(key.scope))
        rows_build(&screen->rows, SCOPE_CPU);
}

struct titled_panel {
    panel *draw;
    const char *title;
};

static const struct titled_panel cycles = {panel_cycles, "Where cycles go"};

static struct titled_panel loads_panel(const struct screen *screen)
{
    bool simulated = screen_plan(screen)->method.origin == ORIGIN_SIMULATED;
    return (struct titled_panel){panel_loads, simulated ? "How far accesses go" : "How far accesses go, per second"};
}

static const char *neighbours_title(const struct listed_row *listed)
{
    return listed->table->scope == SCOPE_CPU ? "Shares a cache with" : "Its CPUs";
}

enum titles { PLAIN_TITLES, RULED_TITLES };

/* Puts those of the panels that have something to show side by side, and returns the lines used. */
static int draw_side_by_side(const struct screen *screen, const struct listed_row *listed, const struct box *box, int y,
                             const struct titled_panel *panels, int count, int height, enum titles titles)
{
    struct titled_panel present[3];
    int shown = 0, used = 0;
    struct box unseen = {.canvas = box->canvas, .width = box->width / count, .height = height};
    for (int i = 0; i < count; i++) {
        if (count == 1 || panels[i].draw(screen, listed, &unseen))
            present[shown++] = panels[i];
    }
    for (int i = 0; i < shown; i++) {
        struct box part = nth_of(box, i, greater(shown, lesser(count, 2)), y, TALL);
        struct box content = box_part(&part, 0, 1, part.width, TALL);
        content.height = height;
        int lines = present[i].draw(screen, listed, &content);
        if (lines && titles == RULED_TITLES)
            draw_rule_title(&part, 0, present[i].title);
        else if (lines)
            box_text(&part, 1, 0, ROLE_HEADING, present[i].title);
        used = greater(used, lines ? lines + 1 : 0);
    }
    return used;
}

void lay_out_selection(struct screen *screen, const struct box *box)
{
    const struct listed_row *listed = screen_selected(screen);
    if (listed && box->height > 2) /* two lines hold only the name and the summary */
        prepare_row(screen, listed, box->width, box->width >= TRIPLE_FROM);
}

void draw_selection(const struct screen *screen, const struct box *box)
{
    const struct listed_row *listed = screen_selected(screen);
    if (!listed || box->height < 2)
        return;
    int gap = box->height >= 16, y = box->height > 2 && box->height != TITLED_LINES + 1;
    struct box rule = box_part(box, 0, y++, box->width, 1);
    int x = draw_identity(screen, listed, &rule, box->width - 2);
    draw_rule_end(&rule, 0, x, ROLE_DIM, "Enter for more");
    box_hotspot(&rule, (struct rect){0, 0, rule.width, 1}, CLICK_SELECTION, 0);

    const struct titled_panel panels[] = {loads_panel(screen), cycles, {panel_neighbours, neighbours_title(listed)}};
    int count = box->width >= TRIPLE_FROM ? 3 : box->width >= PAIR_FROM ? 2 : 1, used = 0;
    if (box->height - y >= TITLED_LINES)
        used = draw_side_by_side(screen, listed, box, y + gap, panels, count, PICTURE_LINES, PLAIN_TITLES);
    if (used == 0)
        draw_summary(screen, listed, box, y + gap, false);
    y += gap + (used ? greater(used, lesser(PICTURE_LINES + gap, box->height - y)) : 1);
    int left = box->height - y;
    if (left >= 1)
        draw_histories(screen, listed, box, y + (left > 1), left < 4 ? 1 : lesser(left - 1, 1 + 2 * MAX_GRAPH_LINES));
}

static int draw_find_code(const struct screen *screen, const struct listed_row *listed, const struct box *box, int y)
{
    static const char lead[] = "Find the code: press C, or run ";
    struct text command = {0};
    enum scope scope = listed->table->scope;
    explain_find_code(screen_plan(screen), scope, listed->row, verdict_blamed_column(listed->row, scope), &command);
    /* A command that is broken over lines is hard to copy, so a long one starts on a line of its own. */
    int own_line = cells_wide(lead) + cells_wide(text_string(&command)) + 2 > box->width, lines = 0;
    if (command.length) {
        int x = box_text(box, 1, y, ROLE_DIM, lead);
        box_hotspot(box, (struct rect){1, y, x - 1, 1}, CLICK_HINT, 'C');
        struct box text = box_part(box, own_line ? 1 : x, y + own_line, box->width - (own_line ? 2 : x), TALL);
        lines = own_line + box_wrapped(&text, 0, ROLE_TEXT, command.data);
    }
    text_free(&command);
    return lines;
}

/* Returns the lines used. */
static int draw_partial_reason(const struct listed_row *listed, const struct box *box, int y)
{
    const char *reason = table_partial_reason(listed->row, listed->table->columns);
    if (!reason)
        return 0;
    int x = box_text(box, 1, y, ROLE_NOTICE, "^ partial: ");
    struct box text = box_part(box, x, y, box->width - x - 1, TALL);
    return box_wrapped(&text, 0, ROLE_DIM, reason);
}

/* The rule names a container in place of its cgroup, so the path follows. Returns the lines used. */
static int draw_container_path(const struct listed_row *listed, const struct box *box, int y)
{
    struct text name = {0};
    struct box text = box_part(box, 1, y, box->width - 2, TALL);
    bool named = listed->table->scope == SCOPE_CGROUP && container_name(listed->row->cgroup, &name);
    text_free(&name);
    return named ? box_wrapped(&text, 0, ROLE_DIM, listed->row->cgroup) : 0;
}

static int draw_sections(const struct screen *screen, const struct listed_row *listed, const struct box *box,
                         struct detail_spacing spacing)
{
    enum scope scope = listed->table->scope;
    const struct titled_panel pictures[] = {loads_panel(screen), cycles};
    const struct titled_panel tasks = {panel_tasks, scope == SCOPE_CPU       ? "Who ran here"
                                                    : scope == SCOPE_PROCESS ? "Its threads"
                                                                             : "Its processes"};
    const struct titled_panel lists[] = {{panel_neighbours, neighbours_title(listed)},
                                         {panel_counted, "Counted this tick: coverage, raw counts"}};
    draw_identity(screen, listed, box, box->width - 2);
    draw_summary(screen, listed, box, 1, true);
    int y = 2 + draw_container_path(listed, box, 2), used, across = box->width >= PAIR_FROM ? 2 : 1;
    y += draw_partial_reason(listed, box, y) + spacing.gap;
    for (int i = 0; i < COUNT_OF(pictures); i += across) {
        used = draw_side_by_side(screen, listed, box, y, pictures + i, across, PICTURE_LINES, RULED_TITLES);
        y += used ? used + spacing.gap : 0;
    }
    if (box->clip.height > 0)
        draw_histories(screen, listed, box, y, 1 + spacing.graph_lines);
    y += 1 + spacing.graph_lines + spacing.gap;
    used =
        spacing.task_lines ? draw_side_by_side(screen, listed, box, y, &tasks, 1, spacing.task_lines, RULED_TITLES) : 0;
    used += draw_find_code(screen, listed, box, y + used);
    y += used ? used + spacing.gap : 0;
    across = box->width >= TRIPLE_FROM - 10 ? 2 : 1;
    for (int i = 0; i < COUNT_OF(lists); i += across) {
        used = draw_side_by_side(screen, listed, box, y, lists + i, across, spacing.list_lines + 1, RULED_TITLES);
        y += used ? used + spacing.gap : 0;
    }
    return y - spacing.gap;
}

/* NULL if the row whose detail was opened is not listed in this frame. */
static const struct listed_row *detailed_row(const struct screen *screen)
{
    const struct listed_row *listed = screen_selected(screen);
    return listed && row_key_equal(listed_key(listed), screen->scroll.cursor.key) ? listed : NULL;
}

/* The graphs grow into most of the room that absent panels leave. That is measured without the tasks, so that the
 * graphs keep still as tasks come and go. The tasks take whatever is left. */
void lay_out_detail(struct screen *screen, const struct box *box)
{
    const struct listed_row *listed = detailed_row(screen);
    if (!listed)
        return;
    prepare_row(screen, listed, box->width, true);
    rows_build_members(&screen->rows, listed_key(listed));
    int height = box->height, gap = height >= 25, spare = greater(height - 20 - 4 * gap, 0);
    int list_lines = lesser(4 + spare / 4, MAX_LIST_LINES);
    struct detail_spacing spacing = {gap, lesser(2 + spare / 2, MAX_GRAPH_LINES), list_lines, 0};
    struct box page = box_part(box, 0, 0, box->width, TALL);
    int unused = greater(height - draw_sections(screen, listed, &page, spacing) - (gap + 1 + list_lines), 0);
    spacing.graph_lines = lesser(spacing.graph_lines + unused * 2 / 3, MAX_GRAPH_LINES);
    spacing.task_lines = list_lines;
    spacing.task_lines += greater(height - draw_sections(screen, listed, &page, spacing), 0);
    screen->layout.detail = spacing;
    screen->layout.lines = scroll_fit(&screen->scroll.detail, height, draw_sections(screen, listed, &page, spacing));
}

void draw_detail(const struct screen *screen, const struct box *box)
{
    const struct listed_row *listed = detailed_row(screen);
    struct box page = box_part(box, 0, -screen->layout.lines.first, box->width, TALL);
    if (listed)
        draw_sections(screen, listed, &page, screen->layout.detail);
    else
        box_text(box, 1, 0, ROLE_DIM, "This row is not listed in this tick. Esc goes back.");
}

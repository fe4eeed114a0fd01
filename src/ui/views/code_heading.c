/* The words of the Code view: whose code is ranked, by what, over what time, or why nothing is. */
#include "code.h"
#include "widgets.h"

enum { LEAST_NAME_WIDTH = 24 };

static const char *everything(const struct screen *screen)
{
    bool only_tasks = screen_plan(screen)->method.counted_name[0] || frame_has_only_tasks(screen->history.shown);
    return only_tasks ? "all processes" : "whole machine";
}

static int draw_subject(const struct screen *screen, const struct box *box)
{
    const struct code_choices *code = &screen->choices.code;
    unsigned style = ROLE_NOTICE | STYLE_BOLD;
    char name[NAME_BYTES];
    if (code->scope == SCOPE_ALL)
        return box_text(box, 1, 0, ROLE_HEADING, everything(screen));
    if (code->scope == SCOPE_CGROUP)
        return draw_cgroup(box, box_text(box, 1, 0, style, "cgroup "), 0, style, code->name, box->width / 4);
    if (code->scope == SCOPE_PROCESS) {
        int x = box_outside(box, 1, 0, style, code->name, COMMAND_WIDTH);
        return box_print(box, x, 0, style, "%spid %d", code->name ? ", " : "", code->id);
    }
    row_name(code->scope, code->id, name);
    return box_text(box, 1, 0, style, name);
}

static int draw_ranking_title(const struct screen *screen, const struct box *box, int x)
{
    const struct code_table *table = &screen->code.ranking.table;
    struct text label = {0};
    char total[NUMBER_BYTES];
    x = box_print(box, x, 0, ROLE_HEADING, "%ss", code_ranking_names[screen->choices.code.ranking]);
    if (screen->columns.sort == NO_COLUMN)
        return x;
    add_code_label(&label, screen, screen->columns.sort);
    x = box_outside(box, box_text(box, x, 0, ROLE_TEXT, " by "), 0, column_role(screen, screen->columns.sort),
                    label.data, LEAST_NAME_WIDTH);
    text_free(&label);
    if (table->total.count <= 0)
        return x;
    format_code_count(table, &table->total, total);
    return box_print(box, x, 0, ROLE_DIM, ", %s in all", total);
}

static int draw_function_title(const struct screen *screen, const struct box *box, int x)
{
    const struct code_table *whole = &screen->code.ranking.table;
    const struct code_site *site = &screen->choices.code.function->rows->site;
    struct text rest = {0};
    char share[NUMBER_BYTES];
    if (!site->function && site->object)
        text_add(&rest, " in %s", code_base_name(site->object));
    if (whole->method.sampled_event && !whole->method.absent && screen->code.lines.table.total.count <= 0) {
        text_add(&rest, " has no samples of ");
        add_code_label(&rest, screen, whole->column);
    } else if (whole->total.count > 0) {
        struct cell cell =
            cell_of_share(100 * screen->code.lines.table.total.count / whole->total.count, whole->total.share.marks);
        cell_brief(&cell, UNIT_PERCENT, share);
        text_add(&rest, " has %s%% of ", share);
        add_code_label(&rest, screen, whole->column);
    }
    int room = greater(box->width - x - 1 - cells_wide(text_string(&rest)), LEAST_NAME_WIDTH);
    x = draw_function_name(box, x, ROLE_HEADING, site, room);
    x = box_outside(box, x, 0, ROLE_TEXT, rest.data, box->width - x - 1);
    text_free(&rest);
    return x;
}

/* The keys that lead out again stand at the right, as far as there is room. */
static void draw_ways_out(const struct screen *screen, const struct box *box, int after)
{
    const struct code_choices *code = &screen->choices.code;
    struct pieces pieces = {.count = 0};
    if (code->scope != SCOPE_ALL)
        pieces_add(&pieces, 1, ROLE_DIM, "a: %s", box->width - after > 18 ? everything(screen) : "all");
    if (code->came_from && !code->function)
        pieces_add(&pieces, 2, ROLE_DIM, "Esc: back");
    pieces_fit(&pieces, box->width - after - 3, DOT_GAP);
    int x = box->width - 1 - pieces_width(&pieces, 0, pieces.count, DOT_GAP);
    pieces_draw(&pieces, 0, pieces.count, box, x, 0);
    for (int i = 0; i < pieces.count; i++) {
        int width = pieces_width(&pieces, i, i + 1, DOT_GAP);
        box_hotspot(box, (struct rect){x, 0, width, 1}, CLICK_HINT, pieces.items[i].priority == 1 ? 'a' : INPUT_ESCAPE);
        x += width ? width + DOT_GAP : 0;
    }
}

/* After a seek or with --from, a replay has read only the ticks that lead up to the one shown. */
static bool has_whole_run(const struct screen *screen)
{
    return !screen->player.feed || screen->history.run_first_ms <= screen->player.file_first_ms;
}

static void add_method(struct text *out, const struct screen *screen, const struct code_table *table)
{
    char span[NAME_BYTES];
    int ticks = screen->code.ticks;
    format_duration((int64_t)(table->seconds * 1e9), span);
    if (!table->method.sampled_event) {
        /* A replay may have been cut short by --to. */
        bool over = screen->history.ended && screen->history.shown_number == screen->history.end - 1 &&
                    !screen->history.replayed;
        if (has_whole_run(screen))
            text_add(out, "Exact counts of the simulator, for the whole run%s (%s)", over ? "" : " so far", span);
        else
            text_add(out, "Exact counts of the simulator, for the last %s only", span);
        return;
    }
    text_add(out, "Last %d tick%s (%s): ", ticks, ticks == 1 ? "" : "s", span);
    code_add_samples(out, table);
    /* The kernel's own events are never flagged as precise, but no interrupt makes them late. */
    bool from_counter = screen->catalog->columns[table->column].column_group != COLUMN_GROUP_OS;
    if (table->total.imprecise && from_counter && table->ranking == RANK_LINES)
        text_add(out, ". The code at fault may be some lines earlier.");
}

int draw_code_heading(const struct screen *screen, const struct box *box)
{
    const struct code_table *table = &code_open_list(screen)->table;
    int x = box_text(box, draw_subject(screen, box), 0, ROLE_DIM, screen->ascii ? " > " : " ▸ "), y = 1;
    x = screen->choices.code.function ? draw_function_title(screen, box, x) : draw_ranking_title(screen, box, x);
    draw_ways_out(screen, box, x);
    if (!table->plan || table->method.absent)
        return y;
    struct box text = box_part(box, 1, 0, box->width - 2, box->height);
    struct text words = {0};
    add_method(&words, screen, table);
    y += box_wrapped(&text, y, ROLE_DIM, words.data);
    text_free(&words);
    if (table->method.partial) {
        x = box_text(box, 1, y, ROLE_NOTICE, "^ partial: ");
        text = box_part(box, x, 0, box->width - x - 1, box->height);
        y += box_wrapped(&text, y, ROLE_DIM, table->method.partial);
    }
    return y;
}

static const char *why_not_ranked(const struct screen *screen)
{
    const struct frame *frame = screen->history.shown;
    const char *absent = screen->code.ranking.table.method.absent;
    bool live = screen->takes_requests && !screen->history.ended;
    if (screen->columns.sort == NO_COLUMN)
        return "Code is ranked by an event, and none of these columns has one that can be sampled here. "
               "Switch on another group, or run a command with --simulate.";
    if (!absent || (frame->code && frame->code->method.absent))
        return absent;
    if (live && !screen->history.paused)
        return "Waiting for the first samples…";
    if (frame->code)
        return absent;
    return live ? "Code was not being sampled at this time: it is sampled only while this view is open. Space goes on."
                : "Functions and lines were not counted at this time. To record them, use --by function.";
}

static const char *why_none_listed(const struct screen *screen)
{
    const struct code_table *table = &screen->code.ranking.table;
    if (!screen->code.sum)
        return "Ranking…";
    if (screen->choices.code.function)
        return table->method.sampled_event ? "No sample fell in this function in this time. Esc goes back."
                                           : "This function had no such event in this time. Esc goes back.";
    if (table->total.count > 0)
        return "No function, file, object or process passes the filter; Esc clears it.";
    return table->method.sampled_event ? "No sample was taken here in this time: the event is rare, or nothing ran. "
                                         "< and > choose another event."
                                       : "There has been no such event here yet. < and > choose another.";
}

void draw_why_no_code(const struct screen *screen, const struct box *box)
{
    const char *reason = why_not_ranked(screen);
    box_wrapped(box, 0, ROLE_TEXT, reason ? reason : why_none_listed(screen));
}

/* The foot of the Code view: the selected function's lines, or the source around the selected line; and the data that
 * the function touches. */
#include <stdio.h>

#include "code.h"
#include "draw.h"
#include "widgets.h"

enum { SHARE_END = 7, MOST_DATA_WIDTH = 32, LINES_FOR_EACH_OF_DATA = 4 };

/* A name in brackets, such as "[kernel]", is no file that could have a line table. */
static const char *why_no_lines(const struct code_site *site)
{
    if (!site->object || site->object[0] == '[')
        return "This code has no line numbers, since it does not come from a program's or a library's file.";
    return "This code has no line numbers. Build it with -g, or install its debugging symbols.";
}

static bool quotes_source(const struct screen *screen)
{
    return code_open_list(screen)->table.ranking == RANK_LINES;
}

static bool knows_data(const struct code_table *data)
{
    return data->entry_count > 1 || (data->entry_count == 1 && data->entries[0].site.data);
}

/* A mapped file goes without its folders. */
static const char *data_name(const struct code_site *site)
{
    return !site->data ? "[unknown]" : site->data[0] == '/' ? code_base_name(site->data) : site->data;
}

/* Fills at most `room` lines with the data's shares and names. Returns the lines used. */
static int draw_data(const struct code_table *data, const struct box *box, int room)
{
    int left = box_text(box, 1, 0, ROLE_HEADING, "Data  "), x = left, y = 0;
    for (const struct code_entry *entry = data->entries; entry < data->entries + data->entry_count; entry++) {
        const char *name = data_name(&entry->site);
        char share[NUMBER_BYTES];
        cell_brief(&entry->share, UNIT_PERCENT, share);
        bool fits = x + cells_wide(share) + lesser(cells_wide(name), MOST_DATA_WIDTH) + 6 <= box->width;
        if (!fits && y + 1 >= room) {
            box_text(box, x, y, ROLE_DIM, "…");
            break;
        }
        y += !fits;
        x = box_print(box, fits ? x : left, y, ROLE_TEXT, "%s%% ", share);
        x = box_outside(box, x, y, ROLE_TEXT, name, MOST_DATA_WIDTH) + DOT_GAP;
    }
    return y + 1;
}

static int data_lines(const struct screen *screen, const struct box *box)
{
    struct box unseen = box_part(box, 0, 0, box->width, 0);
    int room = screen->choices.code.function ? greater(box->height / LINES_FOR_EACH_OF_DATA, 1) : 1;
    return knows_data(&screen->code.data) ? draw_data(&screen->code.data, &unseen, room) : 0;
}

static struct extent glimpsed_lines(const struct screen *screen, const struct box *box)
{
    return scroll_fit(&(int){0}, greater(box->height - 1 - data_lines(screen, box), 0), screen->code.lines.count);
}

void lay_out_code_panel(struct screen *screen, const struct box *box)
{
    const struct code_entry *selected = code_selected(screen);
    if (!selected || box->height == 0)
        return;
    source_files_want(screen->sources, &selected->site);
    for (int i = 0; !quotes_source(screen) && i < glimpsed_lines(screen, box).shown; i++)
        source_files_want(screen->sources, &code_listed(&screen->code.lines, i)->site);
}

static void draw_glimpse(const struct screen *screen, const struct box *box, const struct code_site *site)
{
    static const char hint[] = "Enter for more";
    int room = box->width - cells_wide(hint) - 10;
    draw_rule(box, 0);
    int x = draw_function_name(box, box_text(box, 2, 0, ROLE_DIM, " Lines of "), ROLE_HEADING, site, room - 9);
    if (site->object && room - x >= 12)
        x = draw_path(box, box_text(box, x, 0, ROLE_RULE, " · "), 0, ROLE_DIM, site->object, room - x);
    draw_rule_end(box, 0, box_put(box, x, 0, ROLE_TEXT, ' '), ROLE_DIM, hint);
    box_hotspot(box, (struct rect){0, 0, box->width, box->height}, CLICK_HINT, INPUT_ENTER);
    struct box lines = box_part(box, 0, 1, box->width, box->height - 1);
    struct box words = box_part(&lines, 1, 0, lines.width - 2, lines.height);
    if (screen->code.lines.count == 1 && !site->line)
        box_wrapped(&words, 0, ROLE_DIM, why_no_lines(site));
    else
        draw_code_list(screen, &lines, &screen->code.lines, glimpsed_lines(screen, box), NULL);
}

/* Within one table, equal strings have equal addresses. */
static void draw_shares_in_margin(const struct code_table *table, const struct box *box, const struct code_site *site,
                                  int first)
{
    for (const struct code_entry *entry = table->entries; entry < table->entries + table->entry_count; entry++) {
        const struct code_site *other = &entry->site;
        if (entry->count <= 0)
            break;
        if (other->file == site->file && other->object == site->object && other->line >= first &&
            other->line - first < box->height)
            draw_percent(box, SHARE_END, other->line - first, ROLE_TEXT, &entry->share);
    }
}

static void draw_quotation(const struct screen *screen, const struct box *box, const struct source_text *source,
                           const struct code_site *site)
{
    int first = clamped(site->line - box->height / 2, 1, source->line_count - box->height + 1);
    int digits = snprintf(NULL, 0, "%d", first + box->height);
    struct text text = {0};
    for (int y = 0; y < box->height; y++) {
        bool chosen = first + y == site->line;
        text_clear(&text);
        if (!source_text_add_line(source, first + y, &text))
            break;
        int x = box_print(box, SHARE_END + 1, y, chosen ? ROLE_KEY : ROLE_DIM, "%*d %s ", digits, first + y,
                          !chosen         ? " "
                          : screen->ascii ? ">"
                                          : "▸");
        box_outside(box, x, y, chosen ? STYLE_BOLD : ROLE_TEXT, text.data, box->width - x - 1);
    }
    text_free(&text);
    draw_shares_in_margin(&code_open_list(screen)->table, box, site, first);
}

static void add_why_no_source(struct text *out, const struct source_text *source, const struct code_site *site)
{
    if (!site->line || !site->file)
        text_add(out, "%s", why_no_lines(site));
    else if (!source)
        text_add(out, "Reading the file…");
    else if (source->refusal)
        text_add(out, "There is no source to show: %s.", source->refusal);
    else if (site->line > source->line_count)
        text_add(out, "The file has no line %d, so it is not the one that was compiled.", site->line);
}

static void draw_source(const struct screen *screen, const struct box *box, const struct code_site *site)
{
    static const char stale[] = "changed since the build";
    const struct source_text *source = source_files_find(screen->sources, site);
    const char *path = site->line && site->file ? site->file : site->object;
    bool newer = source && source->newer;
    draw_rule(box, 0);
    if (path) {
        int x = draw_path(box, box_put(box, 2, 0, ROLE_TEXT, ' '), 0, ROLE_HEADING, path,
                          box->width - 8 - (newer ? cells_wide(stale) + 2 : 0));
        box_put(box, x, 0, ROLE_TEXT, ' ');
    }
    if (newer)
        draw_rule_end(box, 0, 0, ROLE_NOTICE, stale);
    struct text reason = {0};
    struct box lines = box_part(box, 0, 1, box->width, box->height - 1 - data_lines(screen, box));
    struct box words = box_part(&lines, 1, 0, box->width - 2, lines.height);
    add_why_no_source(&reason, source, site);
    if (reason.length)
        box_wrapped(&words, 0, ROLE_DIM, reason.data);
    else if (source)
        draw_quotation(screen, &lines, source, site);
    text_free(&reason);
}

void draw_code_panel(const struct screen *screen, const struct box *box)
{
    const struct code_entry *selected = code_selected(screen);
    if (!selected || box->height == 0)
        return;
    if (quotes_source(screen))
        draw_source(screen, box, &selected->site);
    else
        draw_glimpse(screen, box, &selected->site);
    int lines = data_lines(screen, box);
    struct box foot = box_part(box, 0, box->height - lines, box->width, lines);
    if (lines > 0)
        draw_data(&screen->code.data, &foot, lines);
}

#include "draw.h"

/* The heights from which each part has room. */
enum { KEY_BAR_FROM = 4, GROUPS_FROM = 7, STATE_FROM = 9, MORE_FROM = 12, TIMELINE_FROM = 15 };
enum { MAX_MESSAGE_LINES = 3, TIMELINE_LINES = 2 };

/* Takes lines off the top of a box, or off its foot. */
static struct box take_top(struct box *box, int lines)
{
    struct box taken = box_part(box, 0, 0, box->width, lines);
    *box = box_part(box, 0, lines, box->width, box->height - lines);
    return taken;
}

static struct box take_foot(struct box *box, int lines)
{
    struct box taken = box_part(box, 0, box->height - lines, box->width, lines);
    *box = box_part(box, 0, 0, box->width, box->height - lines);
    return taken;
}

struct areas {
    struct box title, groups, meters, finding, state, body, more, timeline, keys;
    struct box messages; /* they lie over the last lines of `body` and `more` */
};

static struct areas divide_screen(const struct screen *screen, struct box rest)
{
    struct areas areas;
    int height = rest.height;
    bool bare = screen->choices.page == PAGE_HELP; /* it needs every line */
    bool headline = screen->choices.page == PAGE_NONE && !screen_shows_code(screen);
    areas.title = take_top(&rest, 1);
    areas.groups = take_top(&rest, height >= GROUPS_FROM && !bare);
    areas.meters = take_top(&rest, headline ? meter_lines(screen) : 0);
    areas.finding = take_top(&rest, headline ? finding_lines(screen) : 0);
    areas.state = take_top(&rest, height >= STATE_FROM && !bare);
    areas.keys = take_foot(&rest, height >= KEY_BAR_FROM || (height > 1 && screen->choices.prompt != PROMPT_NONE));
    areas.timeline = take_foot(&rest, screen->player.feed && height >= TIMELINE_FROM && !bare ? TIMELINE_LINES : 0);
    areas.messages = rest;
    areas.more = take_foot(&rest, height >= MORE_FROM);
    areas.body = rest;
    return areas;
}

static void list_rows(struct screen *screen)
{
    struct row_order order = {screen->columns.sort, screen->choices.inverted, screen->scroll.hold_order_until_ns};
    rows_begin(&screen->rows, screen->history.shown, screen->columns.evaluated, order, screen->now_ns);
    screen->choices.view->list(&screen->rows, &screen->choices, screen_scope(screen));
    scroll_place_cursor(&screen->scroll.cursor, &screen->rows);
}

static void lay_out_body(struct screen *screen, struct box body)
{
    screen->layout.lines = (struct extent){0, 0, 0};
    screen->layout.grid.hidden_values = 0;
    if (screen->choices.page != PAGE_NONE) {
        lay_out_page(screen, &body);
    } else if (screen->history.shown && screen->choices.detail) {
        lay_out_detail(screen, &body);
    } else if (screen->history.shown) {
        screen->layout.view_lines = screen->choices.view->lay_out(screen, &body);
        take_top(&body, screen->layout.view_lines);
        lay_out_selection(screen, &body);
    }
}

void screen_prepare(struct screen *screen, int width, int height)
{
    messages_age(&screen->messages, screen->now_ns, screen->history.shown != screen->rows.frame);
    if (!screen_has_view(screen, screen->choices.view))
        screen_set_view(screen, &task_view);
    if (!screen_shows_code(screen) || screen->choices.page != PAGE_NONE)
        code_rows_free(&screen->code);
    screen->columns = screen_columns(screen);
    graphs_begin(&screen->graphs);
    screen->layout.width = width;
    screen->layout.height = height;
    if (screen->history.shown) {
        list_rows(screen);
        prepare_headline(screen);
    }
    if (screen->player.feed)
        prepare_timeline(screen);
    struct canvas nowhere = {.ascii = screen->ascii};
    lay_out_body(screen,
                 divide_screen(screen, (struct box){.canvas = &nowhere, .width = width, .height = height}).body);
}

static void draw_body(const struct screen *screen, struct box body)
{
    if (screen->choices.page != PAGE_NONE) {
        draw_page(screen, &body);
    } else if (!screen->history.shown) {
        box_text(&body, 1, 0, ROLE_DIM,
                 screen->history.ended ? "There is no tick to show." : "Waiting for the first tick…");
    } else if (screen->choices.detail) {
        draw_detail(screen, &body);
    } else {
        screen->choices.view->draw(screen, &body);
        take_top(&body, screen->layout.view_lines);
        draw_selection(screen, &body);
    }
}

/* A message lies over the last lines, so that nothing moves when it comes and goes. */
static void draw_message(const char *message, struct box *area)
{
    struct box unseen = box_part(area, 1, area->height, area->width - 2, 0);
    int needed = box_wrapped(&unseen, 0, ROLE_NOTICE, message);
    struct box lines = take_foot(area, lesser(needed, lesser(MAX_MESSAGE_LINES, area->height)));
    struct box text = box_part(&lines, 1, 0, lines.width - 2, lines.height);
    box_clear(&lines);
    box_wrapped(&text, 0, ROLE_NOTICE, message);
    if (needed > lines.height)
        box_right(&lines, lines.width - 1, lines.height - 1, ROLE_NOTICE, "… ");
}

static void draw_quit_question(const char *command, struct box *area)
{
    struct text question = {0};
    text_add(&question, "%s is still running. Leave it running to its end, or stop it with SIGTERM?", command);
    draw_message(question.data, area);
    text_free(&question);
}

void screen_draw(const struct screen *screen, struct canvas *canvas)
{
    struct areas areas =
        divide_screen(screen, canvas_begin(canvas, screen->layout.width, screen->layout.height, screen->ascii));
    draw_title(screen, &areas.title);
    draw_groups(screen, &areas.groups);
    draw_meters(screen, &areas.meters);
    draw_finding(screen, &areas.finding);
    draw_state(screen, &areas.state);
    draw_body(screen, areas.body);
    draw_more(screen, &areas.more);
    if (areas.timeline.height > 0)
        draw_timeline(screen, &areas.timeline);
    draw_key_bar(screen, &areas.keys);
    if (screen->choices.prompt == PROMPT_QUIT)
        draw_quit_question(screen->settings->command, &areas.messages);
    else if (screen->messages.text)
        draw_message(screen->messages.text, &areas.messages);
}

/* Shares out the screen's lines. */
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

static void draw_body(struct screen *screen, struct box *body)
{
    if (screen->page != PAGE_NONE) {
        draw_page(screen, body);
    } else if (!screen->frame) {
        box_text(body, 1, 0, ROLE_DIM, screen->ended ? "There is no tick to show." : "Waiting for the first tick…");
    } else if (screen->detail) {
        draw_detail(screen, body);
    } else {
        take_top(body, screen->view == VIEW_HEAT ? draw_heat(screen, body) : draw_grid(screen, body));
        draw_selection(screen, body);
    }
}

/* It lies over the last lines, so that nothing moves when it comes and goes. */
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

static void draw_quit_question(const struct screen *screen, struct box *area)
{
    struct text question = {0};
    text_add(&question, "%s is still running. Leave it running to its end, or stop it with SIGTERM?",
             screen->settings->command);
    draw_message(question.data, area);
    text_free(&question);
}

void screen_draw(struct screen *screen, struct canvas *canvas, int width, int height)
{
    struct box body = canvas_begin(canvas, width, height, screen->ascii);
    struct box title = take_top(&body, 1);
    bool bare = screen->page == PAGE_HELP; /* it needs every line */
    struct box groups = take_top(&body, height >= GROUPS_FROM && !bare);
    struct box state = take_top(&body, height >= STATE_FROM && !bare);
    struct box keys = take_foot(&body, height >= KEY_BAR_FROM || (height > 1 && screen->prompt != PROMPT_NONE));
    struct box timeline =
        take_foot(&body, screen->player.feed && height >= TIMELINE_FROM && !bare ? TIMELINE_LINES : 0);
    struct box messages = body;
    struct box more = take_foot(&body, height >= MORE_FROM);

    history_start_drawing(&screen->history);
    screen->lines = screen->columns = (struct extent){0, 0, 0};
    draw_title(screen, &title);
    draw_groups(screen, &groups);
    draw_state(screen, &state);
    draw_body(screen, &body);
    draw_more(screen, &more);
    if (timeline.height > 0)
        draw_timeline(screen, &timeline);
    draw_key_bar(screen, &keys);
    if (screen->prompt == PROMPT_QUIT)
        draw_quit_question(screen, &messages);
    else if (screen->message)
        draw_message(screen->message, &messages);
}

void draw_scrolled(struct screen *screen, const struct box *box, int *scroll,
                   int (*draw)(struct screen *screen, const struct box *page))
{
    struct box page = box_part(box, 0, -*scroll, box->width, TALL);
    int height = draw(screen, &page), last = greater(height - box->height, 0);
    if (*scroll > last) {
        *scroll = last;
        box_clear(box);
        page = box_part(box, 0, -last, box->width, TALL);
        draw(screen, &page);
    }
    screen->lines = (struct extent){*scroll, lesser(box->height, height), height};
}

int panel_height(panel *draw, struct screen *screen, const struct listed_row *listed, int width, int height)
{
    struct canvas nowhere = {.ascii = screen->ascii};
    return draw(screen, listed, &(struct box){.canvas = &nowhere, .width = width, .height = height});
}

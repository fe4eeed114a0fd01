/* What the files of the Code view share. */
#ifndef MISSTOP_UI_VIEWS_CODE_H
#define MISSTOP_UI_VIEWS_CODE_H

#include "screen.h"

/* The list that the cursor is in: the lines of the function that is open, or else the ranking. */
static inline const struct code_list *code_open_list(const struct screen *screen)
{
    return screen->choices.code.function ? &screen->code.lines : &screen->code.ranking;
}

static inline const struct code_cursor *code_open_cursor(const struct screen *screen)
{
    return screen->choices.code.function ? &screen->scroll.code_line : &screen->scroll.code;
}

static inline const struct code_entry *code_selected(const struct screen *screen)
{
    return code_listed(code_open_list(screen), code_open_cursor(screen)->index);
}

/* code_view.c */
const struct hint *code_hints(const struct screen *screen);

/* code_heading.c: what is ranked, and how it was counted. Returns the lines used. */
int draw_code_heading(const struct screen *screen, const struct box *box);
void draw_why_no_code(const struct screen *screen, const struct box *box);

/* code_list.c. A list with a cursor has a line of headings above its entries. */
void draw_code_list(const struct screen *screen, const struct box *box, const struct code_list *list,
                    struct extent lines, const struct code_cursor *cursor);
int draw_function_name(const struct box *box, int x, unsigned style, const struct code_site *site, int width);
void add_code_label(struct text *out, const struct screen *screen, int column); /* outside text */
void format_code_count(const struct code_table *table, const struct code_entry *entry, char out[NUMBER_BYTES]);
bool code_is_compared(const struct screen *screen); /* with the baseline */

/* code_panel.c: under the list, the selected function's lines or the source around the selected line. */
void lay_out_code_panel(struct screen *screen, const struct box *box);
void draw_code_panel(const struct screen *screen, const struct box *box);

#endif

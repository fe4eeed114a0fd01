#include "keys.h"

#include "misstop/alloc.h"

static void add_key_name(int key, struct text *out)
{
    static const struct {
        int key;
        const char *name;
    } names[] = {
        {' ', "Space"},          {INPUT_TAB, "Tab"},        {INPUT_BACK_TAB, "S-Tab"}, {INPUT_ENTER, "Enter"},
        {INPUT_ESCAPE, "Esc"},   {INPUT_REDRAW, "Ctrl-L"},  {INPUT_UP, "Up"},          {INPUT_DOWN, "Down"},
        {INPUT_LEFT, "Left"},    {INPUT_RIGHT, "Right"},    {INPUT_HOME, "Home"},      {INPUT_END, "End"},
        {INPUT_PAGE_UP, "PgUp"}, {INPUT_PAGE_DOWN, "PgDn"},
    };
    for (int i = 0; i < COUNT_OF(names); i++) {
        if (names[i].key == key) {
            text_add(out, "%s", names[i].name);
            return;
        }
    }
    if (key > INPUT_F0)
        text_add(out, "F%d", key - INPUT_F0);
    else
        text_add(out, "%c", key);
}

void key_row_names(const struct key_row *row, struct text *out)
{
    const struct binding *last = &row->bindings[MAX_BINDINGS - 1];
    if (last->act) {
        text_add(out, "%c-%c", row->bindings[0].key, last->key);
        return;
    }
    for (const struct binding *binding = row->bindings; binding->act; binding++) {
        text_add(out, "%s", binding == row->bindings ? "" : " ");
        add_key_name(binding->key, out);
    }
}

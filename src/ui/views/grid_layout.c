#include "grid_layout.h"

#include "misstop/integers.h"

static int width_of(const struct grid_layout *layout, struct bits kept)
{
    int width = 0, band = -1;
    BITS_EACH (i, kept) {
        width += layout->fields[i].width + (band >= 0 && band != layout->fields[i].band);
        band = layout->fields[i].band;
    }
    return width;
}

static struct bits pinned_fields(const struct grid_layout *layout)
{
    struct bits kept = {{0}};
    for (int i = 0; i < layout->count; i++) {
        if (layout->fields[i].priority == PRIORITY_PINNED)
            kept = bits_with(kept, i);
    }
    return kept;
}

static struct bits keep_by_priority(const struct grid_layout *layout, int room)
{
    struct bits kept = pinned_fields(layout);
    for (int priority = PRIORITY_PINNED + 1; priority <= LAST_PRIORITY; priority++) {
        for (int i = 0; i < layout->count; i++) {
            if (layout->fields[i].priority == priority && width_of(layout, bits_with(kept, i)) <= room)
                kept = bits_with(kept, i);
        }
    }
    return kept;
}

static struct bits keep_from(const struct grid_layout *layout, int first, int room)
{
    struct bits kept = pinned_fields(layout);
    for (int i = first; i < layout->count; i++) {
        if (width_of(layout, bits_with(kept, i)) > room)
            break;
        kept = bits_with(kept, i);
    }
    return kept;
}

/* The scroll at which the last field comes into sight. */
static int find_max_scroll(const struct grid_layout *layout, int room)
{
    struct bits kept = pinned_fields(layout);
    for (int i = layout->count - 1; i >= 0; i--) {
        kept = bits_with(kept, i);
        if (width_of(layout, kept) > room)
            return lesser(i + 2, layout->count);
    }
    return 0;
}

static void grow(struct grid_layout *layout, int spare)
{
    for (bool grew = true; grew;) {
        grew = false;
        for (int i = 0; i < layout->count; i++) {
            if (spare > 0 && layout->fields[i].width < layout->fields[i].max_width) {
                layout->fields[i].width++;
                spare--;
                grew = true;
            }
        }
    }
}

void grid_lay_out(struct grid_layout *layout, int left, int right, int scroll)
{
    int room = right - left;
    layout->max_scroll = find_max_scroll(layout, room);
    scroll = clamped(scroll, 0, layout->max_scroll);
    struct bits kept = scroll ? keep_from(layout, scroll - 1, room) : keep_by_priority(layout, room);
    int spare = room - width_of(layout, kept), count = 0;

    layout->hidden_values = 0;
    for (int i = 0; i < layout->count; i++) {
        if (bits_has(kept, i))
            layout->fields[count++] = layout->fields[i];
        else
            layout->hidden_values += layout->fields[i].kind == FIELD_COLUMN;
    }
    layout->count = count;
    grow(layout, spare);
    for (int i = 0, x = left; i < count; i++) {
        x += i > 0 && layout->fields[i].band != layout->fields[i - 1].band;
        layout->fields[i].x = x;
        x += layout->fields[i].width;
    }
}

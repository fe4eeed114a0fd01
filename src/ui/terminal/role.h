/* What things on the screen are for. Code draws with roles; only a theme knows their colours. */
#ifndef MISSTOP_UI_TERMINAL_ROLE_H
#define MISSTOP_UI_TERMINAL_ROLE_H

enum role {
    ROLE_TEXT,
    ROLE_DIM,
    ROLE_RULE,
    ROLE_HEADING,
    ROLE_TITLE,
    ROLE_KEY,
    ROLE_BADGE,
    ROLE_NOTICE,
    ROLE_SELECTED,
    ROLE_L1,
    ROLE_L2,
    ROLE_L3,
    ROLE_DRAM,
    ROLE_WARM,
    ROLE_HOT,
    ROLE_BETTER,
    ROLE_GRAPH,
    ROLE_HEAT1,
    ROLE_HEAT2,
    ROLE_HEAT3,
    ROLE_HEAT4,
    ROLE_HEAT5,
    ROLE_COUNT
};

/* A style is a role with these added. A picture is a bar or a graph on the selected row. */
enum { STYLE_ROLE_MASK = 31, STYLE_BOLD = 32, STYLE_SELECTED = 64, STYLE_PICTURE = 128, STYLE_COUNT = 256 };

_Static_assert(ROLE_COUNT <= STYLE_ROLE_MASK + 1, "a role must fit in a style");

#endif

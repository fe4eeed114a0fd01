#include "misstop/file.h"
#include "misstop/ui.h"

#define WEAK __attribute__((weak))
struct names ui_theme_names(void);
WEAK struct names ui_theme_names(void)
{
    return (struct names){0};
}
WEAK bool ui_terminal_draws(void)
{
    return false;
}
WEAK struct bits ui_first_columns(const struct selection *s, const struct catalog *c)
{
    return selection_columns(s, c);
}
WEAK bool ui_run(struct feed *f, const struct ui_settings *s, struct error *e)
{
    (void)f;
    (void)s;
    return FAIL(e, 1, "no screen");
}

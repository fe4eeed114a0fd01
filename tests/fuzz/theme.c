/* A theme that loads asks no terminal for a colour that it lacks. */
#include "ui/terminal/theme.h"

#include "fuzz.h"
#include "misstop/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const int palettes[] = {0, 8, 16, 88, 256};
    struct theme theme;
    struct error error = {0};
    if (!theme_load(&theme, as_file(data, size), &error)) {
        require_explained(&error);
        return 0;
    }
    for (int i = 0; i < COUNT_OF(palettes); i++) {
        struct look looks[STYLE_COUNT];
        theme_looks(&theme, palettes[i], looks);
        for (int style = 0; style < STYLE_COUNT; style++) {
            REQUIRE(looks[style].foreground >= COLOUR_DEFAULT && looks[style].foreground < palettes[i]);
            REQUIRE(looks[style].background >= COLOUR_DEFAULT && looks[style].background < palettes[i]);
        }
    }
    return 0;
}

/* Parses the colours of a theme, and finds the nearest ones on a terminal that has fewer. */
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/integers.h"
#include "theme.h"

enum { BLACK, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN, WHITE, BRIGHT, CUBE = 16, GREYS = 232 };

const char *const colour_names[16] = {
    "black",       "red",          "green",      "yellow",       "blue",          "magenta",     "cyan",
    "white",       "bright-black", "bright-red", "bright-green", "bright-yellow", "bright-blue", "bright-magenta",
    "bright-cyan", "bright-white",
};

bool colour_parse(const char *word, int *colour)
{
    uint64_t number;
    if (text_same(word, "default")) {
        *colour = COLOUR_DEFAULT;
        return true;
    }
    if (word[0] == '#' && strlen(word) == 7 && strspn(word + 1, "0123456789abcdefABCDEF") == 6) {
        *colour = COLOUR_RGB | (int)strtol(word + 1, NULL, 16);
        return true;
    }
    if (text_to_u64(word, &number) && number < 256) {
        *colour = (int)number;
        return true;
    }
    for (int i = 0; i < COUNT_OF(colour_names); i++) {
        if (text_same(word, colour_names[i])) {
            *colour = i;
            return true;
        }
    }
    return false;
}

static int cube_level(int step)
{
    return step ? 55 + 40 * step : 0;
}

int colour_rgb(int colour)
{
    static const int basic[CUBE] = {0x000000, 0xCD0000, 0x00CD00, 0xCDCD00, 0x0000EE, 0xCD00CD, 0x00CDCD, 0xE5E5E5,
                                    0x7F7F7F, 0xFF0000, 0x00FF00, 0xFFFF00, 0x5C5CFF, 0xFF00FF, 0x00FFFF, 0xFFFFFF};
    if (colour >= COLOUR_RGB)
        return colour - COLOUR_RGB;
    if (colour >= GREYS)
        return (8 + 10 * (colour - GREYS)) * 0x010101;
    if (colour < CUBE)
        return basic[colour];
    colour -= CUBE;
    return cube_level(colour / 36) << 16 | cube_level(colour / 6 % 6) << 8 | cube_level(colour % 6);
}

static int distance(int a, int b)
{
    int sum = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        int difference = (a >> shift & 0xFF) - (b >> shift & 0xFF);
        sum += difference * difference;
    }
    return sum;
}

int colour_to_256(int colour)
{
    if (colour < COLOUR_RGB)
        return colour;
    /* The first sixteen colours are skipped, since users redefine them. */
    int best = CUBE, rgb = colour_rgb(colour);
    for (int i = CUBE; i < 256; i++) {
        if (distance(colour_rgb(i), rgb) < distance(colour_rgb(best), rgb))
            best = i;
    }
    return best;
}

static int colour_to_16(int colour)
{
    if (colour < CUBE)
        return colour;
    int rgb = colour_rgb(colour), red = rgb >> 16, green = rgb >> 8 & 0xFF, blue = rgb & 0xFF;
    int high = greater(red, greater(green, blue)), low = lesser(red, lesser(green, blue));
    if (high - low < 48)
        return high < 80 ? BLACK : high < 170 ? BRIGHT + BLACK : high < 235 ? WHITE : BRIGHT + WHITE;
    /* A second channel counts only from these levels, so that orange becomes yellow, azure blue and sea green green. */
    int third = (high - low) / 3, green_from = low + (high == red ? third : 2 * third);
    int blue_from = high == green ? low + 2 * third : (high + low) / 2;
    int hue = (red >= (high + low) / 2 ? RED : 0) | (green >= green_from ? GREEN : 0) | (blue >= blue_from ? BLUE : 0);
    return high > 240 ? BRIGHT + hue : hue;
}

struct look look_degraded(struct look look, enum depth depth)
{
    struct look poorer = {colour_to_16(look.foreground), colour_to_16(look.background), look.attributes};
    bool tinted =
        look.background >= CUBE && (poorer.background % BRIGHT == BLACK || poorer.background % BRIGHT == WHITE);
    if (tinted) /* The nearest basic colour would be the plain background, so use reverse video. */
        return (struct look){COLOUR_DEFAULT, COLOUR_DEFAULT, look.attributes | LOOK_REVERSE};
    if (depth == DEPTH_8 && poorer.foreground == BRIGHT + BLACK) {
        poorer.foreground = COLOUR_DEFAULT;
        poorer.attributes |= LOOK_DIM;
    }
    if (depth == DEPTH_8 && poorer.foreground >= BRIGHT)
        poorer.foreground -= BRIGHT;
    if (depth == DEPTH_8 && poorer.background >= BRIGHT)
        poorer.background -= BRIGHT;
    return poorer;
}

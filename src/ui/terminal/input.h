/* Keys and clicks. ncurses decodes the keys, but mouse reports are decoded here. ncurses reads only the protocol that
 * terminfo names, and for tmux and screen that is xterm's old one, which cannot report a click beyond column 223. */
#ifndef MISSTOP_UI_TERMINAL_INPUT_H
#define MISSTOP_UI_TERMINAL_INPUT_H

#include <stdbool.h>

/* A key is a byte or one of these. */
enum {
    INPUT_NONE = 0,
    INPUT_TAB = '\t',
    INPUT_ENTER = '\r',
    INPUT_REDRAW = 'L' - '@',
    INPUT_ERASE_LINE = 'U' - '@',
    INPUT_ESCAPE = 27,
    INPUT_BACKSPACE = 127,
    INPUT_UP = 256,
    INPUT_DOWN,
    INPUT_RIGHT,
    INPUT_LEFT,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_HOME,
    INPUT_END,
    INPUT_BACK_TAB,
    INPUT_CLICK,
    INPUT_WHEEL_UP,
    INPUT_WHEEL_DOWN,
    INPUT_F0,
};

#define INPUT_F(number) (INPUT_F0 + (number))

struct input {
    int key;
    int x, y; /* of a click, from 0 */
};

enum { MAX_SEQUENCE = 32 };

/* `bytes` is the string after an escape, from its '[' or 'O' on. False while more is needed. A sequence that is no
 * mouse report gives INPUT_NONE, so that its characters are not taken for keys. */
bool input_decode(const char *bytes, int length, struct input *input);

#endif

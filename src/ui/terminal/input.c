#include "input.h"

#include <stdio.h>

enum { X10_OFFSET = 32, BUTTON_MODIFIERS = 4 | 8 | 16, BUTTON_WHEEL = 64 };

static struct input mouse_input(int button, int column, int line)
{
    button &= ~BUTTON_MODIFIERS;
    int key = button == 0                  ? INPUT_CLICK
              : button == BUTTON_WHEEL     ? INPUT_WHEEL_UP
              : button == BUTTON_WHEEL + 1 ? INPUT_WHEEL_DOWN
                                           : INPUT_NONE;
    return (struct input){key, column - 1, line - 1};
}

bool input_decode(const char *bytes, int length, struct input *input)
{
    const unsigned char *raw = (const unsigned char *)bytes;
    *input = (struct input){INPUT_NONE, 0, 0};
    if (length < 2)
        return false;
    if (bytes[0] == '[' && bytes[1] == 'M') { /* xterm's old report, of three bytes */
        if (length >= 5)
            *input = mouse_input(raw[2] - X10_OFFSET, raw[3] - X10_OFFSET, raw[4] - X10_OFFSET);
        return length >= 5;
    }
    char last = bytes[length - 1];
    if (last < '@' || last > '~') /* ECMA-48 ends a sequence with a byte from this range */
        return length >= MAX_SEQUENCE;
    int button, column, line;
    // NOLINTNEXTLINE(cert-err34-c): four digits cannot overflow
    if (last == 'M' && sscanf(bytes, "[<%4d;%4d;%4d", &button, &column, &line) == 3) /* SGR; a release ends in 'm' */
        *input = mouse_input(button, column, line);
    return true;
}

#include "input.h"

#include <string.h>

enum { MAX_PARAMETERS = 3, X10_OFFSET = 32, BUTTON_MODIFIERS = 4 | 8 | 16, BUTTON_WHEEL = 64 };

static struct input mouse_input(int button, int column, int line)
{
    button &= ~BUTTON_MODIFIERS;
    int key = button == 0                  ? INPUT_CLICK
              : button == BUTTON_WHEEL     ? INPUT_WHEEL_UP
              : button == BUTTON_WHEEL + 1 ? INPUT_WHEEL_DOWN
                                           : INPUT_NONE;
    return (struct input){key, column - 1, line - 1};
}

/* ESC [ NUMBER ~ */
static int numbered_key(int number)
{
    static const int keys[] = {
        [1] = INPUT_HOME,  [4] = INPUT_END,   [5] = INPUT_PAGE_UP, [6] = INPUT_PAGE_DOWN, [7] = INPUT_HOME,
        [8] = INPUT_END,   [11] = INPUT_F(1), [12] = INPUT_F(2),   [13] = INPUT_F(3),     [14] = INPUT_F(4),
        [15] = INPUT_F(5), [17] = INPUT_F(6), [21] = INPUT_F(10),
    };
    return number < (int)(sizeof keys / sizeof *keys) ? keys[number] : INPUT_NONE;
}

static int lettered_key(char letter)
{
    static const char letters[] = "ABCDHFZPQRSM";
    static const int keys[] = {INPUT_UP,       INPUT_DOWN, INPUT_RIGHT, INPUT_LEFT, INPUT_HOME, INPUT_END,
                               INPUT_BACK_TAB, INPUT_F(1), INPUT_F(2),  INPUT_F(3), INPUT_F(4), INPUT_ENTER};
    const char *found = strchr(letters, letter);
    return found ? keys[found - letters] : INPUT_NONE;
}

static void read_parameters(const char *bytes, int length, int parameters[MAX_PARAMETERS])
{
    for (int i = 0, index = 0; i < length && index < MAX_PARAMETERS; i++) {
        if (bytes[i] == ';')
            index++;
        else if (bytes[i] >= '0' && bytes[i] <= '9' && parameters[index] < 100000)
            parameters[index] = parameters[index] * 10 + bytes[i] - '0';
    }
}

bool input_decode(const char *bytes, int length, struct input *input)
{
    const unsigned char *raw = (const unsigned char *)bytes;
    *input = (struct input){INPUT_NONE, 0, 0};
    if (length < 2)
        return false;
    if (bytes[0] == '[' && bytes[1] == 'M') {
        if (length >= 5)
            *input = mouse_input(raw[2] - X10_OFFSET, raw[3] - X10_OFFSET, raw[4] - X10_OFFSET);
        return length >= 5;
    }
    if (bytes[0] == '[' && bytes[1] == '[') { /* the Linux console's F1 to F5 */
        if (length >= 3 && bytes[2] >= 'A' && bytes[2] <= 'E')
            input->key = INPUT_F(1 + bytes[2] - 'A');
        return length >= 3;
    }
    char last = bytes[length - 1];
    if (last < '@' || last > '~')
        return length >= MAX_SEQUENCE;
    int parameters[MAX_PARAMETERS] = {0};
    read_parameters(bytes, length, parameters);
    if (bytes[1] != '<')
        input->key = last == '~' ? numbered_key(parameters[0]) : lettered_key(last);
    else if (last == 'M') /* 'm' is the release */
        *input = mouse_input(parameters[0], parameters[1], parameters[2]);
    return true;
}

/* Typing a line: a filter, the length of a tick, or a time to jump to. */
#include <string.h>

#include "actions.h"
#include "misstop/utf8.h"

void act_prompt(struct screen *screen, int prompt)
{
    if (prompt == PROMPT_DELAY && !screen->takes_requests) {
        refuse_tick(&screen->messages);
    } else if (prompt == PROMPT_JUMP && !screen->player.feed) {
        messages_say(&screen->messages,
                     "Only a recording in a file can be jumped in; [ and ] step through the history.");
    } else {
        screen->choices.prompt = prompt;
        screen->choices.page = PAGE_NONE;
        text_copy(screen->choices.typed, sizeof screen->choices.typed,
                  prompt == PROMPT_FILTER ? screen->choices.filter : "");
    }
}

static void set_delay(struct screen *screen, const char *typed)
{
    struct settings settings = {0};
    struct error error;
    if (settings_set(&settings, "delay", typed, NULL, &error))
        screen->choices.selection.tick_ns = settings.tick_ns;
    else
        messages_say(&screen->messages, "%s", error.text);
    settings_free(&settings);
}

static void edit(char typed[TYPED_BYTES], int key)
{
    size_t length = strlen(typed);
    if (key == INPUT_BACKSPACE) {
        for (const char *at = typed; *at; utf8_next(&at))
            length = (size_t)(at - typed); /* in the end, the start of the last character */
    } else if (key == INPUT_ESCAPE || key == INPUT_ERASE_LINE) {
        length = 0;
    } else if (key >= ' ' && key < INPUT_UP && length + 1 < TYPED_BYTES) {
        typed[length++] = (char)key;
    }
    typed[length] = '\0';
}

void prompt_key(struct screen *screen, int key)
{
    enum prompt prompt = screen->choices.prompt;
    char line[TYPED_BYTES];
    edit(screen->choices.typed, key);
    text_copy(line, sizeof line, screen->choices.typed);
    const char *typed = text_trim(line);
    if (key == INPUT_ENTER || key == INPUT_ESCAPE)
        screen->choices.prompt = PROMPT_NONE;

    if (prompt == PROMPT_FILTER) {
        text_copy(screen->choices.filter, sizeof screen->choices.filter, typed);
    } else if (key == INPUT_ENTER && typed[0] && prompt == PROMPT_DELAY) {
        set_delay(screen, typed);
    } else if (key == INPUT_ENTER && typed[0]) {
        jump_to_typed_time(&screen->player, typed);
    }
}

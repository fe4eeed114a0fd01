#include "messages.h"

#include <stdio.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"

enum { MESSAGE_S = 5, NOTE_S = 15, MAX_NOTES_BYTES = 16384 };

void messages_say(struct messages *messages, const char *format, ...)
{
    char text[sizeof((struct error *)NULL)->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    xreplace(&messages->text, text);
    messages->lifetime_s = MESSAGE_S;
    messages->until_ns = 0;
}

void messages_note(struct messages *messages, const char *note)
{
    if (!note || strstr(text_string(&messages->notes), note))
        return;
    if (messages->notes.length > MAX_NOTES_BYTES)
        text_clear(&messages->notes);
    text_add(&messages->notes, "%s%s", note, note[strlen(note) - 1] == '\n' ? "\n" : "\n\n");
    messages_say(messages, "%s", note);
    messages->lifetime_s = NOTE_S;
}

void messages_age(struct messages *messages, int64_t now_ns, bool new_frame)
{
    if (messages->until_ns == 0)
        messages->until_ns = now_ns + messages->lifetime_s * NS_PER_S;
    if (new_frame && now_ns >= messages->until_ns)
        xreplace(&messages->text, NULL);
}

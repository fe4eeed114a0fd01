/* The message at the foot of the screen, and the page of notes. Any part may add to them. */
#ifndef MISSTOP_UI_STATE_MESSAGES_H
#define MISSTOP_UI_STATE_MESSAGES_H

#include "misstop/text.h"

struct messages {
    char *text; /* or NULL */
    int lifetime_s;
    int64_t until_ns;  /* 0 until it has been shown */
    struct text notes; /* every note so far */
};

/* A message stays until the next key, or for some seconds. A note stays longer, and is shown only once. */
void messages_say(struct messages *messages, const char *format, ...) PRINTF_LIKE(2, 3);
void messages_note(struct messages *messages, const char *note); /* NULL adds nothing */

/* Starts the time of a new message. An old one goes only with a new frame, so that a paused screen stays still. */
void messages_age(struct messages *messages, int64_t now_ns, bool new_frame);

#endif

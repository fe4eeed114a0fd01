/* The two kinds of reason why a row is partial. */
#ifndef MISSTOP_PARTIAL_H
#define MISSTOP_PARTIAL_H

#include <stdbool.h>
#include <string.h>

/* A reason that starts so is about work that another row or tick has. Totals over a whole run still hold it. */
#define PARTIAL_MOVED "some work is shown elsewhere: "

/* False for NULL. */
static inline bool partial_is_loss(const char *reason)
{
    return reason && strncmp(reason, PARTIAL_MOVED, strlen(PARTIAL_MOVED)) != 0;
}

#endif

/* FreeBSD's kernel variables. Only the FreeBSD build has these. */
#ifndef MISSTOP_SYSCTL_H
#define MISSTOP_SYSCTL_H

#include <stdbool.h>
#include <stddef.h>

/* Always terminated. False, and empty, if there is no such variable or it does not fit. */
bool sysctl_text(const char *name, char *text, size_t room);

int sysctl_number(const char *name, int fallback);

#endif

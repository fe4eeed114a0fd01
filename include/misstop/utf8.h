/* UTF-8, one character at a time. The result is the same in every locale, and any thread may call. */
#ifndef MISSTOP_UTF8_H
#define MISSTOP_UTF8_H

#include <stdbool.h>
#include <stdint.h>

enum { UTF8_BROKEN = -1 };

/* Takes one character off text that is not empty. A byte that starts no valid character is taken as UTF8_BROKEN. */
int32_t utf8_next(const char **text);

bool utf8_is_valid(const char *text);

/* The character's width on a terminal. It is 1 if the locale does not know the character. */
int utf8_cells(int32_t code);
int cells_wide(const char *text); /* the sum for a whole text */

#endif

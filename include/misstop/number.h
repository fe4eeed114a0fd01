/* Values as text, the same in every locale. */
#ifndef MISSTOP_NUMBER_H
#define MISSTOP_NUMBER_H

#include "misstop/table.h"

enum { NUMBER_BYTES = 48, BRIEF_WIDTH = 5 };

/* At most BRIEF_WIDTH characters: a rate as 12.3M, a percentage with one decimal, a ratio as 1.57 or 104.3.
 * Only 0 is shown as zero: what would round to it is <0.01, <0.1 or <.01. */
void number_brief(double value, enum unit unit, char out[NUMBER_BYTES]);

/* For files: at least six significant digits, no grouping, and no exponent from 1e-15 to 1e40. */
void number_exact(double value, char out[NUMBER_BYTES]);

/* The sign that stands before a value with these marks, or '\0'. There is room for one, so the first that applies is
 * given: '!' impossible, '^' partial, '?' unsteady, '~' an estimate. */
char mark_sign(unsigned marks);

#define PARTIAL_LEGEND "^ partial: part of the work was not counted"
#define UNSTEADY_LEGEND "? unsteady: the groups that took turns saw different work, so it may be far off"

/* A cell for people, in at most BRIEF_WIDTH + 1 characters: the value after the sign of its marks, or the
 * sign of its status: "-" nothing to divide by, "?" starved, dead or failed, "off" offline, "iso" isolated,
 * and "n/a" for the rest. A word is given whole, and can be longer. */
void cell_brief(const struct cell *cell, enum unit unit, char out[NUMBER_BYTES]);

/* The same with a unit, as "~9.60 GB/s". A sign of its status has none. */
void cell_bytes_per_s(const struct cell *cell, char out[NUMBER_BYTES]);

/* As cell_brief, but a value gives up its last decimal or its leading 0 if its sign would not fit in `room` otherwise.
 */
void cell_brief_within(const struct cell *cell, enum unit unit, int room, char out[NUMBER_BYTES]);

#endif

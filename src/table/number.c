#include "misstop/number.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/text.h"
#include "misstop/verdict.h"

enum { SIGNIFICANT_DIGITS = 6 };

static const char suffixes[] = "kMGTPE";

/* Three digits and a suffix. The limits allow for rounding, so that 999.7k is 1.00M. */
static void brief_rate(double value, char out[NUMBER_BYTES])
{
    if (value < 999.5) {
        if (value > 0 && value < 0.005)
            text_copy(out, NUMBER_BYTES, "<0.01");
        else
            snprintf(out, NUMBER_BYTES, "%.*f", value == 0 || value >= 9.95 ? 0 : value >= 0.995 ? 1 : 2, value);
        return;
    }
    for (const char *suffix = suffixes; *suffix; suffix++) {
        value /= 1000;
        if (value < 999.5) {
            snprintf(out, NUMBER_BYTES, "%.*f%c", value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value, *suffix);
            return;
        }
    }
    text_copy(out, NUMBER_BYTES, ">999E");
}

void number_brief(double value, enum unit unit, char out[NUMBER_BYTES])
{
    int decimals = value < 9.995 ? unit_infos[unit].decimals : 1;
    if (unit_infos[unit].per_second || value >= 999.95)
        brief_rate(value, out);
    else if (value > 0 && value < (decimals == 1 ? 0.05 : 0.005))
        text_copy(out, NUMBER_BYTES, decimals == 1 ? "<0.1" : "<.01"); /* IPC has room for four characters */
    else
        snprintf(out, NUMBER_BYTES, "%.*f", decimals, value);
}

void number_exact(double value, char out[NUMBER_BYTES])
{
    double size = fabs(value);
    /* No counter comes near these, and more digits would not fit. */
    if (!(size < 1e40) || (size > 0 && size < 1e-15)) {
        snprintf(out, NUMBER_BYTES, "%.5e", value);
        return;
    }
    int decimals = size == 0 ? 0 : SIGNIFICANT_DIGITS - 1 - (int)floor(log10(size));
    snprintf(out, NUMBER_BYTES, "%.*f", decimals < 0 ? 0 : decimals, size == 0 ? 0 : value);
}

static const char *sign_of(enum status status)
{
    switch (status) {
    case STATUS_UNDEFINED:
        return "-";
    case STATUS_STARVED:
    case STATUS_DEAD:
    case STATUS_FAILED:
        return "?";
    case STATUS_OFFLINE:
        return "off";
    case STATUS_ISOLATED:
        return "iso";
    default:
        return "n/a";
    }
}

char mark_sign(unsigned marks)
{
    static const struct {
        enum mark mark;
        char sign;
    } signs[] = {{MARK_IMPOSSIBLE, '!'}, {MARK_PARTIAL, '^'}, {MARK_UNSTEADY, '?'}, {MARK_ESTIMATE, '~'}};
    for (int i = 0; i < COUNT_OF(signs); i++)
        if (marks & signs[i].mark)
            return signs[i].sign;
    return '\0';
}

/* One character shorter than number_brief gives: 1.2M, 12M, 100, 1.6 or .15. */
static void number_briefer(double value, char out[NUMBER_BYTES])
{
    char suffix[2] = "";
    for (const char *next = suffixes; value >= 999.5; next++) {
        if (!*next) {
            text_copy(out, NUMBER_BYTES, ">99E");
            return;
        }
        value /= 1000;
        suffix[0] = *next;
    }
    if (value > 0 && value <= 0.005)
        text_copy(out, NUMBER_BYTES, "<.1");
    else if (value > 0 && value < 0.995 && !suffix[0])
        snprintf(out, NUMBER_BYTES, ".%02.0f", value * 100);
    else
        snprintf(out, NUMBER_BYTES, "%.*f%s", value < 9.95 ? 1 : 0, value, suffix);
}

void cell_brief_within(const struct cell *cell, enum unit unit, int room, char out[NUMBER_BYTES])
{
    if (cell->status != STATUS_OK || unit == UNIT_WORD) {
        text_copy(out, NUMBER_BYTES, cell->status == STATUS_OK ? verdict_cell_word(cell) : sign_of(cell->status));
        return;
    }
    number_brief(cell->value, unit, out);
    /* "<0.1" is no exact figure to begin with, so it does without the sign of an estimate. */
    if (!mark_sign(cell->marks) || (out[0] == '<' && mark_sign(cell->marks) == '~'))
        return;
    if ((int)strlen(out) >= room)
        number_briefer(cell->value, out);
    memmove(out + 1, out, strlen(out) + 1);
    out[0] = mark_sign(cell->marks);
}

void cell_brief(const struct cell *cell, enum unit unit, char out[NUMBER_BYTES])
{
    cell_brief_within(cell, unit, BRIEF_WIDTH + 1, out);
}

void cell_bytes_per_s(const struct cell *cell, char out[NUMBER_BYTES])
{
    cell_brief(cell, UNIT_BYTES, out);
    if (cell->status != STATUS_OK)
        return;
    size_t digits = strcspn(out, suffixes);
    const char prefix[] = {out[digits], '\0'};
    snprintf(out + digits, NUMBER_BYTES - digits, " %sB/s", prefix);
}

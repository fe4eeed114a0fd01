#include "misstop/moment.h"

#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/text.h"

static const char digits[] = "0123456789";

static bool parse_share(const char *text, double *percent)
{
    size_t length = strcspn(text, "%");
    char *number = xstrndup(text, length);
    bool ok = strcmp(text + length, "%") == 0 && text_to_decimal(number, percent) && *percent <= 100;
    free(number);
    return ok;
}

/* Returns the text after the fraction of a second. */
static const char *parse_fraction(const char *text, int *milliseconds)
{
    size_t length = strspn(text, digits);
    *milliseconds = 0;
    for (size_t i = 0; i < 3; i++)
        *milliseconds = *milliseconds * 10 + (i < length ? text[i] - '0' : 0);
    return length ? text + length : NULL;
}

static bool parse_zone(const char *text, struct moment *moment)
{
    text += strspn(text, " ");
    moment->has_zone = *text;
    if (!*text || text_same(text, "Z") || text_same(text, "UTC"))
        return true;
    struct tm offset = {0};
    const char *rest = *text == '+' || *text == '-' ? strptime(text + 1, "%H", &offset) : NULL;
    if (rest && *rest)
        rest = strptime(rest + (*rest == ':'), "%M", &offset);
    moment->zone_s = (*text == '-' ? -60 : 60) * (offset.tm_hour * 60 + offset.tm_min);
    return rest && !*rest;
}

static bool parse_time(const char *text, struct moment *moment)
{
    const char *rest = strptime(text, "%H:%M", &moment->fields);
    if (rest && *rest == ':') {
        rest = strptime(rest, ":%S", &moment->fields);
        if (rest && *rest == '.')
            rest = parse_fraction(rest + 1, &moment->milliseconds);
    }
    return rest && parse_zone(rest, moment);
}

/* strptime takes the 31st of any month, and would read 01-05-24 as a day in the year 1. */
static bool parse_date_and_time(const char *text, struct moment *moment)
{
    const char *rest = strptime(text, "%Y-%m-%d", &moment->fields);
    struct tm normal = moment->fields;
    timegm(&normal);
    return rest && strspn(text, digits) == 4 && normal.tm_mday == moment->fields.tm_mday &&
           (*rest == ' ' || text_lower(*rest) == 't') && parse_time(rest + 1, moment);
}

bool moment_parse(const char *text, struct moment *moment, struct error *error)
{
    text += strspn(text, " ");
    char separator = text[strspn(text, digits)];
    enum moment_type type = separator == ':' ? MOMENT_TIME_OF_DAY : separator == '-' ? MOMENT_DATE : MOMENT_SHARE;
    *moment = (struct moment){.type = type, .milliseconds = -1};
    bool ok = type == MOMENT_SHARE  ? parse_share(text, &moment->percent)
              : type == MOMENT_DATE ? parse_date_and_time(text, moment)
                                    : parse_time(text, moment);
    return ok ||
           FAIL(error, EXIT_USAGE,
                "'%.100s' is neither a time such as 03:15, 03:15:20 or 2024-05-01T03:15, nor a share such as 50%%",
                text);
}

/* When the clocks go back, a local time comes twice; `summer` chooses which. It has no effect on other times. */
static int64_t wall_ms_of(const struct moment *moment, struct tm fields, bool summer)
{
    struct tm chosen = fields;
    chosen.tm_isdst = summer;
    fields.tm_isdst = -1;
    int64_t seconds = moment->has_zone ? (int64_t)timegm(&chosen) - moment->zone_s : mktime(&chosen);
    if (!moment->has_zone && (chosen.tm_isdst > 0) != summer)
        seconds = mktime(&fields);
    return seconds * 1000 + (moment->milliseconds > 0 ? moment->milliseconds : 0);
}

/* The moment's time of day, some days after the day of `wall_ms`. */
static struct tm on_day(const struct moment *moment, int64_t wall_ms, int days)
{
    time_t seconds = (time_t)(wall_ms / 1000 + moment->zone_s);
    struct tm day = {0}, fields = moment->fields;
    (moment->has_zone ? gmtime_r : localtime_r)(&seconds, &day);
    fields.tm_year = day.tm_year;
    fields.tm_mon = day.tm_mon;
    fields.tm_mday = day.tm_mday + days;
    return fields;
}

/* A time within the minute before the span counts as within it, as 22:13 does for a span from 22:13:21. */
static int64_t distance_ms(int64_t wall_ms, int64_t first_ms, int64_t last_ms)
{
    return wall_ms + MINUTE_MS <= first_ms ? first_ms - wall_ms : wall_ms > last_ms ? wall_ms - last_ms : 0;
}

int64_t moment_resolve(const struct moment *moment, int64_t first_ms, int64_t last_ms)
{
    if (moment->type == MOMENT_SHARE)
        return first_ms + (int64_t)((double)(last_ms - first_ms) * moment->percent / 100);
    int64_t best_ms = 0, least_ms = INT64_MAX;
    for (int days = -1; days <= 1; days++) {
        struct tm fields = moment->type == MOMENT_DATE ? moment->fields : on_day(moment, first_ms, days);
        for (int summer = 1; summer >= 0; summer--) {
            int64_t wall_ms = wall_ms_of(moment, fields, summer), away_ms = distance_ms(wall_ms, first_ms, last_ms);
            best_ms = away_ms < least_ms ? wall_ms : best_ms;
            least_ms = away_ms < least_ms ? away_ms : least_ms;
        }
    }
    return best_ms;
}

void moment_format(int64_t wall_ms, int64_t first_ms, int64_t last_ms, char out[ISO_TIME_BYTES])
{
    time_t seconds = (time_t)(wall_ms / 1000);
    struct moment local = {.type = MOMENT_TIME_OF_DAY};
    struct tm utc = {0};
    gmtime_r(&seconds, &utc);
    localtime_r(&seconds, &local.fields);
    if (moment_resolve(&local, first_ms, last_ms) / 1000 == seconds)
        strftime(out, ISO_TIME_BYTES, "%T", &local.fields);
    else
        strftime(out, ISO_TIME_BYTES, "%FT%TZ", &utc);
}

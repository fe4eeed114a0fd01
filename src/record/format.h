/* What the writer and the reader of recordings agree on. See doc/recordings.md. */
#ifndef MISSTOP_RECORD_FORMAT_H
#define MISSTOP_RECORD_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "misstop/frame.h"
#include "misstop/settings.h"

#define VERSION_KEY "misstop_recording"
#define TIME_KEY "time_ms"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { FORMAT_VERSION = 1, MAX_LINE_BYTES = 64 << 20 };
/* The values of an event's "domain", which gives its owner and whether it is a software event. */
enum { DOMAIN_CORE, DOMAIN_L3, DOMAIN_SOCKET, DOMAIN_SOFTWARE, DOMAIN_COUNT };
enum { CODE_TYPE_COUNT = CODE_BY_NAME + 1 };

extern const char *const domain_names[DOMAIN_COUNT];
extern const char *const code_type_names[CODE_TYPE_COUNT];
extern const char *const owner_keys[OWNER_COUNT];
extern const char *const cache_level_names[CACHE_LEVELS];

const char *event_domain_name(const struct event *event);
void event_set_domain(struct event *event, int domain);

/* Members that are stored under their own name and in the same way, so that one table serves both directions. */
struct member {
    const char *key;
    size_t offset;
};

/* Strings that may be NULL. Each table ends with a NULL key. */
extern const struct member profile_texts[], event_texts[], quantity_texts[], quantity_words[], column_texts[];

/* Whether a line is small enough to be parsed: a few bytes of JSON can ask for hundreds of bytes of memory. */
bool line_is_reasonable(const char *line, size_t length);

/* These write the three kinds of line. Each call adds one, with its newline. */
void write_header(struct text *out, const struct plan *plan, const struct selection *selection);

/* The line includes the machine, unless that is `first`, the header's. So it depends on no line but the header. */
void write_plan(struct text *out, const struct plan *plan, const struct machine *first);

void write_frame(struct text *out, const struct frame *frame);

/* Adds the member "code" to a frame's line. */
void write_code_rows(struct text *out, const struct code *code);

#endif

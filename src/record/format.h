/* What the writer and the reader of recordings agree on. See doc/recordings.md. */
#ifndef MISSTOP_RECORD_FORMAT_H
#define MISSTOP_RECORD_FORMAT_H

#include <stdbool.h>
#include <stddef.h>

#include "misstop/frame.h"

#define VERSION_KEY "misstop_recording"
#define TIME_KEY "time_ms"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { FORMAT_VERSION = 1 };

#endif

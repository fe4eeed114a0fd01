/* The three kinds of line in a recording. Each call adds one, with its newline. */
#ifndef MISSTOP_RECORD_WRITE_H
#define MISSTOP_RECORD_WRITE_H

#include "misstop/frame.h"
#include "misstop/settings.h"
#include "misstop/text.h"

void write_header(struct text *out, const struct plan *plan, const struct selection *selection);

/* The line includes the machine, unless that is `first`, the header's. So it depends on no line but the header. */
void write_plan(struct text *out, const struct plan *plan, const struct machine *first);

void write_frame(struct text *out, const struct frame *frame);

#endif

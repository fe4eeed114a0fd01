/* What batch output says on standard error, each thing once: why cells are empty, and what the numbers are not. */
#ifndef MISSTOP_OUTPUT_NOTES_H
#define MISSTOP_OUTPUT_NOTES_H

#include <stdint.h>

#include "misstop/file.h"
#include "misstop/output.h"

enum { MARK_NOTES = 6 };

/* Start with only `settings` set. */
struct notes {
    const struct output_settings *settings;
    struct bits absences[STATUS_COUNT]; /* the columns that have been explained */
    struct bits marked[MARK_NOTES];     /* likewise, for each note about a mark */
    struct names partial_reasons;
    char *notice, *watched_cpus; /* the last of each */
    uint64_t lost_records, lost_samples, throttled;
    bool said_no_rows, said_sampled, said_imprecise;
};

void notes_begin(const struct notes *notes, const struct plan *plan);
void notes_on_frame(struct notes *notes, const struct frame *frame);
void notes_on_table(struct notes *notes, const struct table *table);
void notes_on_code(struct notes *notes, const struct code_table *table);
void notes_on_missing_code(struct notes *notes, const char *reason);
void notes_end(struct notes *notes);

#endif

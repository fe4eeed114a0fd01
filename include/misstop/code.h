/* One tick's counts by place in the code. Places are names and not addresses, so reading them needs no binaries. */
#ifndef MISSTOP_CODE_H
#define MISSTOP_CODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_CODE_MEASURES = 16, MAX_CODE_NAME_BYTES = 8192 };

/* Where events happened. The strings are outside text, and each is NULL if it is not known. */
struct code_site {
    const char *function;      /* demangled. Inlined code belongs to the function that it was inlined into. */
    const char *function_file; /* the function's own source file, which tells static functions of one name apart */
    const char *object;        /* the path of the program or library, or a name such as "[kernel]" */
    const char *file;          /* the path of the line's source file; for inlined code, where it was written */
    const char *data;          /* what was touched: a global's name, "[heap]", "[stack]" or a mapped file */
    const char *process, *cgroup;
    int line; /* 0 if it is not known */
    int pid;  /* 0 if it is not known */
    int cpu;  /* NOWHERE if it is not known */
};

struct code_row {
    struct code_site site;
    uint32_t samples;   /* 0 if the counts are exact */
    uint32_t imprecise; /* those of the samples that may blame a later instruction than the one at fault */
};

/* What the counts are, and how they were obtained. */
struct code_method {
    /* What each row has a count of: events or quantities, by the names that the profiles give them. Sampling has one,
     * the quantity that its event stands for. The simulator has all of its events. */
    const char *measures[MAX_CODE_MEASURES];
    int measure_count;
    const char *sampled_event; /* the name, for the user, of the event that was sampled; NULL if counts are exact */
    unsigned marks;            /* of every count, such as MARK_PROXY; sampling implies MARK_ESTIMATE */
    uint64_t lost;             /* samples that the kernel could not deliver */
    uint64_t throttled;        /* how often the kernel paused sampling because samples came too fast */
    const char *partial;       /* why some of the work is known to be missing; or NULL */
    const char *absent;        /* why there can be no rows, with the remedy; or NULL */
};

/* Immutable, and owned by its frame. Equal strings in it have equal addresses. */
struct code {
    struct code_method method;
    struct code_row *rows; /* each site once, in no order */
    int row_count;
    uint64_t *counts; /* see code_counts */
    char *strings;
    size_t bytes; /* of all of it */
};

/* A row's count of each measure over the tick. A sampled count is the sum of its samples' periods. */
static inline const uint64_t *code_counts(const struct code *code, int row)
{
    return code->counts + (size_t)row * (size_t)code->method.measure_count;
}

void code_free(struct code *code); /* NULL does nothing */

/* Gathers a tick's rows. */
struct code_builder;

struct code_builder *code_builder_new(int measure_count);

/* Adds to the row of this site, and makes that row if it is new. The strings are copied, and cut to
 * MAX_CODE_NAME_BYTES. */
void code_builder_add(struct code_builder *builder, const struct code_row *row, const uint64_t *counts);

int code_builder_rows(const struct code_builder *builder);

/* Frees the builder. The method has the builder's number of measures, and its strings are copied. */
struct code *code_builder_finish(struct code_builder *builder, const struct code_method *method);

/* The same, but the builder stays and can take more rows. */
struct code *code_builder_copy(struct code_builder *builder, const struct code_method *method);

void code_builder_free(struct code_builder *builder); /* NULL does nothing */

/* No rows, for this reason. */
struct code *code_new_absent(const char *reason);

#endif

/* Keeps a running total of exact code rows, so that a whole run can be ranked at each tick. */
#include <stdlib.h>

#include "code_sum.h"
#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/idmap.h"
#include "misstop/partial.h"

/* Each process brings some thousands of rows. Past this many, those of processes that have ended are added together. */
enum { MOST_SEPARATE_ROWS = 1 << 17 };

struct code_run {
    struct plan *plan; /* held, from the first frame with rows; or NULL */
    struct code *kind; /* no rows, and the method of that frame */
    struct code_builder *builder;
    struct idmap merged_pids;
    int rows_after_merge;
    char *partial;
    int partial_frames;
    int64_t duration_ns;
};

struct code_run *code_run_new(void)
{
    return xcalloc(1, sizeof(struct code_run));
}

void code_run_free(struct code_run *run)
{
    if (!run)
        return;
    plan_release(run->plan);
    code_free(run->kind);
    code_builder_free(run->builder);
    idmap_free(&run->merged_pids);
    free(run->partial);
    free(run);
}

/* Unsigned counts wrap, so adding their negatives takes them away again. */
static void add_rows(struct code_run *run, const struct code *code, int sign)
{
    uint64_t counts[MAX_CODE_MEASURES];
    for (int row = 0; row < code->row_count; row++) {
        for (int i = 0; i < code->method.measure_count; i++)
            counts[i] = code_counts(code, row)[i] * (uint64_t)sign;
        struct code_row added = code->rows[row];
        if (idmap_find(&run->merged_pids, added.site.pid) >= 0)
            added.site.pid = 0;
        code_builder_add(run->builder, &added, counts);
    }
}

static void merge_ended_processes(struct code_run *run, const struct frame *frame)
{
    struct code *code = code_builder_finish(run->builder, &run->kind->method);
    struct idmap living = {0};
    for (int i = 0; i < frame->row_count; i++)
        idmap_add(&living, frame->rows[i].pid);
    for (int i = 0; i < code->row_count; i++)
        if (idmap_find(&living, code->rows[i].site.pid) < 0)
            idmap_add(&run->merged_pids, code->rows[i].site.pid);
    run->builder = code_builder_new(code->method.measure_count);
    add_rows(run, code, 1);
    run->rows_after_merge = code_builder_rows(run->builder);
    idmap_free(&living);
    code_free(code);
}

static void change(struct code_run *run, const struct frame *frame, int sign)
{
    const struct code *code = frame->code;
    if (!code || code->method.sampled_event)
        return;
    if (!run->kind && !code->method.absent) {
        run->plan = plan_hold(frame->plan);
        run->kind = code_builder_finish(code_builder_new(code->method.measure_count), &code->method);
        run->builder = code_builder_new(code->method.measure_count);
    }
    const char *partial = code->method.absent ? code->method.absent : code->method.partial;
    if (partial_is_loss(partial)) {
        if (run->partial_frames == 0)
            xreplace(&run->partial, partial);
        run->partial_frames += sign;
    }
    if (!code->method.absent && code_same_measures(&run->kind->method, &code->method)) {
        add_rows(run, code, sign);
        run->duration_ns += sign * frame->duration_ns;
    }
}

void code_run_add(struct code_run *run, const struct frame *frame)
{
    change(run, frame, 1);
    if (run->builder && code_builder_rows(run->builder) > run->rows_after_merge + MOST_SEPARATE_ROWS)
        merge_ended_processes(run, frame);
}

void code_run_remove(struct code_run *run, const struct frame *frame)
{
    change(run, frame, -1);
}

static void keep_passing_rows(struct code *code, const struct code_filter *filter, const struct machine *machine)
{
    int kept = 0, measures = code->method.measure_count;
    for (int row = 0; row < code->row_count; row++) {
        if (!code_filter_passes(filter, &code->rows[row].site, machine))
            continue;
        for (int i = 0; i < measures; i++)
            code->counts[(size_t)kept * (size_t)measures + (size_t)i] = code_counts(code, row)[i];
        code->rows[kept++] = code->rows[row];
    }
    code->row_count = kept;
}

struct code_sum *code_run_sum(struct code_run *run, const struct code_filter *filter)
{
    struct code_sum *sum = code_sum_new(NO_COLUMN, filter);
    if (!run->kind || run->duration_ns <= 0) {
        xreplace(&sum->absent, run->partial);
        return sum;
    }
    if (sum->filter.scope == SCOPE_PROCESS && idmap_find(&run->merged_pids, sum->filter.id) >= 0) {
        xreplace(&sum->absent,
                 "this process has ended, and to save memory its counts were added to those of others; a shows all");
        return sum;
    }
    struct code_method method = run->kind->method;
    method.partial = run->partial_frames ? run->partial : NULL;
    sum->plan = plan_hold(run->plan);
    sum->seconds = (double)run->duration_ns / NS_PER_S;
    sum->code = code_builder_copy(run->builder, &method);
    if (sum->filter.scope != SCOPE_ALL)
        keep_passing_rows(sum->code, &sum->filter, run->plan->machine);
    return sum;
}

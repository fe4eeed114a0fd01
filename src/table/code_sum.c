/* Adds up the code rows of many frames. */
#include "code_sum.h"

#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/partial.h"

struct code_sum *code_sum_new(int column, const struct code_filter *filter)
{
    struct code_sum *sum = xcalloc(1, sizeof *sum);
    sum->column = column;
    sum->filter = filter ? *filter : (struct code_filter){.scope = SCOPE_ALL};
    return sum;
}

void code_sum_free(struct code_sum *sum)
{
    if (!sum)
        return;
    plan_release(sum->plan);
    code_free(sum->kind);
    code_builder_free(sum->builder);
    code_free(sum->code);
    free(sum->partial);
    free(sum->absent);
    free(sum);
}

bool code_filter_passes(const struct code_filter *filter, const struct code_site *site, const struct machine *machine)
{
    if (filter->scope == SCOPE_ALL)
        return true;
    if (filter->scope == SCOPE_CGROUP)
        return site->cgroup && filter->cgroup && strcmp(site->cgroup, filter->cgroup) == 0;
    if (scope_of_tasks(filter->scope))
        return site->pid == filter->id;
    const struct cpu *cpu = site->cpu == NOWHERE ? NULL : machine_cpu(machine, site->cpu);
    return cpu && scope_id(filter->scope, cpu) == filter->id;
}

bool code_same_measures(const struct code_method *a, const struct code_method *b)
{
    bool same = a->measure_count == b->measure_count && !a->sampled_event == !b->sampled_event;
    for (int i = 0; same && i < a->measure_count; i++)
        same = strcmp(a->measures[i], b->measures[i]) == 0;
    return same;
}

static void note_partial(struct code_sum *sum, const char *reason)
{
    if (reason && !partial_is_loss(sum->partial))
        xreplace(&sum->partial, reason);
}

/* Keeps the reason if the frame cannot be taken. */
static bool can_take(struct code_sum *sum, const struct frame *frame)
{
    const struct code_method *method = &frame->code->method;
    struct text reason = {0};
    if (method->absent) {
        xreplace(&sum->absent, method->absent);
        note_partial(sum, method->absent);
        return false;
    }
    if (sum->column != NO_COLUMN && code_lacks(frame->plan->catalog, method, sum->column, &reason)) {
        xreplace(&sum->absent, reason.data);
        text_free(&reason);
        return false;
    }
    return !sum->kind || code_same_measures(&sum->kind->method, method);
}

static void add_rows(struct code_sum *sum, const struct code *code, const struct machine *machine)
{
    for (int i = 0; i < code->row_count; i++) {
        struct code_row row = code->rows[i];
        if (!code_filter_passes(&sum->filter, &row.site, machine))
            continue;
        sum->samples += row.samples;
        row.site.pid = 0;
        row.site.cpu = NOWHERE;
        row.site.cgroup = NULL;
        code_builder_add(sum->builder, &row, code_counts(code, i));
    }
}

void code_sum_add(struct code_sum *sum, const struct frame *frame)
{
    if (!frame->code || sum->code || !can_take(sum, frame))
        return;
    const struct code_method *method = &frame->code->method;
    if (!sum->kind) {
        sum->plan = plan_hold(frame->plan);
        sum->tick_ns = frame->tick_ns;
        sum->kind = code_builder_finish(code_builder_new(method->measure_count), method);
        sum->builder = code_builder_new(method->measure_count);
    }
    add_rows(sum, frame->code, frame->plan->machine);
    note_partial(sum, method->partial);
    note_partial(sum, method->lost ? "some samples were lost" : NULL);
    note_partial(sum, method->throttled ? "the kernel paused sampling, as samples came too fast" : NULL);
    sum->marks |= method->marks;
    sum->lost += method->lost;
    sum->throttled += method->throttled;
    sum->seconds += (double)frame->duration_ns / NS_PER_S;
    sum->wall_ms = frame->wall_ms > sum->wall_ms ? frame->wall_ms : sum->wall_ms;
}

uint64_t code_sum_samples(const struct code_sum *sum)
{
    return sum->samples;
}

int code_sum_sites(struct code_sum *sum)
{
    return code_sum_read(sum)->row_count;
}

const struct code *code_sum_read(struct code_sum *sum)
{
    if (sum->code)
        return sum->code;
    if (!sum->kind)
        return sum->code = code_new_absent(sum->absent ? sum->absent : "functions and lines were not counted");
    struct code_method method = sum->kind->method;
    method.partial = sum->partial;
    method.marks = sum->marks;
    method.lost = sum->lost;
    method.throttled = sum->throttled;
    sum->code = code_builder_finish(sum->builder, &method);
    sum->builder = NULL;
    return sum->code;
}

/* Works out a column's formulas from the scaled counts of one row of a frame. */
#include <math.h>

#include "evaluate.h"
#include "misstop/clock.h"

/* Groups that between them covered this much of a tick saw all of its work, however it fell among them. */
static const double ALL_SEEN = 0.95;

/* The OS accounts a CPU's busy time in steps of 10 ms, so less than this tells nothing about its clock. */
static const double LEAST_BUSY_NS = 100e6;

const char no_clock[] = "reference cycles are not counted, and the busy time cannot tell the clock speed here";

/* An event's rate from the given groups, pooled. */
static double event_rate(const struct row *row, const struct kind_plan *plan, int event, uint64_t groups,
                         struct cell *cell)
{
    double count = 0, exposure_s = 0, coverage = 0;
    bool guessed = false, unsteady = false;
    enum status lack = STATUS_STARVED;
    for (; groups; groups &= groups - 1) {
        int index = __builtin_ctzll(groups), member = group_index_of(&plan->groups[index], event);
        const struct reading *reading = &row->readings[index];
        if (reading->status != STATUS_OK) {
            lack = (enum status)reading->status;
        } else if (reading->dead & 1U << member) {
            cell_set_absent(cell, STATUS_DEAD, NULL);
        } else if (reading->exposure_s > 0) {
            count += (double)row->counts[plan->groups[index].counts_offset + member];
            exposure_s += reading->exposure_s;
        }
        guessed |= reading->guessed;
        unsteady |= reading->unsteady;
        coverage += reading->status == STATUS_OK ? reading_coverage(reading) : 0;
    }
    if (unsteady && coverage < ALL_SEEN && cell->status == STATUS_OK)
        cell->marks |= MARK_UNSTEADY;
    if (exposure_s > 0)
        return count / exposure_s;
    if (guessed)
        cell->marks |= MARK_ESTIMATE;
    else
        cell_set_absent(cell, lack, NULL);
    return 0;
}

struct amount {
    double net;
    double gross; /* were nothing subtracted */
};

static struct amount combine(enum operation operation, struct amount left, struct amount right, struct cell *cell)
{
    switch (operation) {
    case OP_ADD:
        return (struct amount){left.net + right.net, left.gross + right.gross};
    case OP_SUBTRACT:
        return (struct amount){fabs(left.net - right.net) < RESIDUE * left.gross ? 0 : left.net - right.net,
                               left.gross};
    case OP_MULTIPLY:
        return (struct amount){left.net * right.net, left.gross * right.gross};
    default:
        /* A share of nothing adds nothing; something over nothing has no value. */
        if (right.net == 0 && left.net != 0)
            cell_set_absent(cell, STATUS_UNDEFINED, NULL);
        return right.net == 0 ? (struct amount){0}
                              : (struct amount){left.net / right.net, left.gross / fabs(right.net)};
    }
}

static struct amount node_rate(const struct row *row, const struct kind_plan *plan, const struct term *term, int index,
                               struct cell *cell)
{
    const struct node *node = &term->formula->nodes[index];
    if (node->operation == OP_NUMBER)
        return (struct amount){node->number, node->number};
    if (node->operation == OP_EVENT) {
        double rate = event_rate(row, plan, node->event, term->groups[index], cell);
        return (struct amount){rate, rate};
    }
    struct amount left = node_rate(row, plan, term, node->left, cell);
    return combine(node->operation, left, node_rate(row, plan, term, node->right, cell), cell);
}

static struct amount term_rate(const struct row *row, const struct kind_plan *plan, const struct term *term,
                               enum owner owner, struct cell *cell)
{
    if (!term->formula || term->owner != owner)
        return (struct amount){0};
    return node_rate(row, plan, term, term->formula->count - 1, cell);
}

/* The seconds in each second for which the row's work ran, by the OS's account; 0 if that is too rough. */
static double busy_share(const struct frame *frame, const struct row *row)
{
    if (frame->plan->method.mode != MODE_BOTH)
        return 0;
    if (row->per_task)
        return (double)row->busy_ns / (double)frame->duration_ns;
    return (double)row->busy_ns >= LEAST_BUSY_NS && row->total_ns ? (double)row->busy_ns / (double)row->total_ns : 0;
}

/* Reference cycles tick at the TSC's fixed rate, and only while cycles do. They therefore give the time that those
 * cycles took, however fast the clock ran, however idle the CPU was, and in whichever mode they were counted. */
static void convert_to_seconds(const struct frame *frame, const struct row *row, const struct clock_events *clock,
                               struct cell *part)
{
    const struct kind_plan *plan = &frame->plan->kinds[row->kind];
    struct cell reference = {0};
    double cycles = event_rate(row, plan, clock->cycles, clock->groups, part), seconds = 0;
    if (clock->ref_cycles >= 0)
        seconds =
            event_rate(row, plan, clock->ref_cycles, clock->groups, &reference) / (frame->plan->machine->tsc_khz * 1e3);
    if (part->status != STATUS_OK)
        return;
    if (reference.status != STATUS_OK || seconds == 0) {
        seconds = busy_share(frame, row);
        part->marks |= MARK_ESTIMATE;
    }
    if (seconds > 0 && cycles > 0)
        part->numerator *= seconds / cycles;
    else
        *part = (struct cell){.status = STATUS_UNSUPPORTED, .denominator = part->denominator, .reason = no_clock};
}

/* No miss takes no time, so many without any wait show a counter that does not count. */
static void finish_wait(const struct frame *frame, const struct row *row, const struct recipe *recipe,
                        struct cell *part)
{
    if (part->numerator == 0 && part->denominator * (double)frame->duration_ns / NS_PER_S >= FEW_EVENTS)
        cell_set_absent(part, STATUS_DEAD, NULL);
    else if (part->numerator != 0 && recipe->clock.groups)
        convert_to_seconds(frame, row, &recipe->clock, part);
}

struct cell row_part(const struct frame *frame, const struct row *row, int column)
{
    struct cell part = {0};
    const struct recipe *recipe = row->kind == NOWHERE ? NULL : &frame->plan->kinds[row->kind].recipes[column];
    enum owner owner = counters_owner(row->owner);
    if (recipe && recipe->status != STATUS_OK)
        cell_set_absent(&part, recipe->status, recipe->reason);
    bool needed = !recipe || recipe->numerator.owner == owner ||
                  (recipe->denominator.formula && recipe->denominator.owner == owner);
    if (needed && (row->status != STATUS_OK || !recipe))
        cell_set_absent(&part, row->status == STATUS_OK ? STATUS_UNSUPPORTED : row->status, NULL);
    if (part.status != STATUS_OK || !recipe || !needed)
        return part;
    const struct kind_plan *plan = &frame->plan->kinds[row->kind];
    struct amount numerator = term_rate(row, plan, &recipe->numerator, owner, &part);
    double denominator =
        recipe->denominator.formula ? term_rate(row, plan, &recipe->denominator, owner, &part).net : numerator.gross;
    if (part.status != STATUS_OK)
        return part;
    part = (struct cell){.marks = part.marks | recipe->marks, .numerator = numerator.net, .denominator = denominator};
    if (owner == OWNER_CPU && unit_infos[frame->plan->catalog->columns[column].unit].mean_wait)
        finish_wait(frame, row, recipe, &part);
    return part;
}

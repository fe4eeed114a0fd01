#include "evaluate.h"

#include <math.h>

#include "misstop/clock.h"

/* A ratio over fewer events than this in a tick swings too widely to rank by. */
static const double FEW_EVENTS = 1000;

/* Counters of one group start and stop a few cycles apart, so a part may pass its whole by this share of it. */
static const double SLACK = 0.005;
/* What arithmetic leaves of the difference of two equal rates, as a share of either. */
static const double RESIDUE = 1e-12;

static const double BRIEF_SHARE = 0.1; /* of the tasks' time */

/* Groups that between them covered this much of a tick saw all of its work, however it fell among them. */
static const double ALL_SEEN = 0.95;

/* A lightly loaded CPU is often unsteady. That marks a roll-up only where such CPUs hold this share of it. */
static const double UNSTEADY_SHARE = 0.1;

static const char ON_ISOLATED_CPU[] =
    "the kernel reads an L3's counters on a CPU that is isolated; name that CPU with -C to count them";

static void set_absent(struct cell *cell, enum status status, const char *reason)
{
    if (cell->status == STATUS_OK)
        *cell = (struct cell){.status = status, .reason = reason ? reason : status_reasons[status]};
}

static double coverage_of(const struct reading *reading)
{
    if (reading->status != STATUS_OK)
        return 0;
    return reading->running_ns >= reading->window_ns ? 1 : (double)reading->running_ns / (double)reading->window_ns;
}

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
            set_absent(cell, STATUS_DEAD, NULL);
        } else if (reading->exposure_s > 0) {
            count += (double)row->counts[plan->groups[index].counts_offset + member];
            exposure_s += reading->exposure_s;
        }
        guessed |= reading->guessed;
        unsteady |= reading->unsteady;
        coverage += coverage_of(reading);
    }
    if (unsteady && coverage < ALL_SEEN && cell->status == STATUS_OK)
        cell->marks |= MARK_UNSTEADY;
    if (exposure_s > 0)
        return count / exposure_s;
    if (guessed)
        cell->marks |= MARK_ESTIMATE;
    else
        set_absent(cell, lack, NULL);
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
            set_absent(cell, STATUS_UNDEFINED, NULL);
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

static const struct recipe *recipe_for(const struct frame *frame, const struct row *row, int column)
{
    return &frame->plan->kinds[row->kind].recipes[column];
}

/* A cache's row gives the shared terms, and any other the rest. */
static struct cell row_part(const struct frame *frame, const struct row *row, int column)
{
    struct cell part = {0};
    const struct recipe *recipe = row->kind == NOWHERE ? NULL : recipe_for(frame, row, column);
    enum owner owner = row->owner == OWNER_TASK ? OWNER_CPU : row->owner;
    if (recipe && recipe->status != STATUS_OK)
        set_absent(&part, recipe->status, recipe->reason);
    bool needed = !recipe || recipe->numerator.owner == owner ||
                  (recipe->denominator.formula && recipe->denominator.owner == owner);
    if (needed && (row->status != STATUS_OK || !recipe))
        set_absent(&part, row->status == STATUS_OK ? STATUS_UNSUPPORTED : row->status, NULL);
    if (part.status != STATUS_OK || !recipe || !needed)
        return part;
    const struct kind_plan *plan = &frame->plan->kinds[row->kind];
    struct amount numerator = term_rate(row, plan, &recipe->numerator, owner, &part);
    double denominator =
        recipe->denominator.formula ? term_rate(row, plan, &recipe->denominator, owner, &part).net : numerator.gross;
    if (part.status == STATUS_OK)
        part =
            (struct cell){.marks = part.marks | recipe->marks, .numerator = numerator.net, .denominator = denominator};
    return part;
}

static void add_part(struct cell *cell, const struct cell *part)
{
    if (part->status != STATUS_OK)
        set_absent(cell, part->status, part->reason);
    if (cell->status != STATUS_OK)
        return;
    cell->numerator += part->numerator;
    cell->denominator += part->denominator;
    cell->marks |= part->marks;
}

static void add_caches(const struct frame *frame, const struct members *members, const struct recipe *recipe,
                       int column, struct cell *cell)
{
    bool mixed = recipe->denominator.formula && recipe->numerator.owner != recipe->denominator.owner;
    if (members->lost_cache)
        set_absent(cell, STATUS_FAILED, "the CPU on which its L3 was counted went offline; another takes over");
    if (!members->holds_caches || !members->cache_count || (mixed && !members->whole_caches))
        set_absent(cell, STATUS_SHARED, NULL);
    if (mixed && members->isolated_sharer)
        set_absent(cell, STATUS_ISOLATED, "the L3's counters see the work of isolated CPUs, and the cores' do not");
    int isolated = 0;
    for (int i = 0; i < members->cache_count; i++) {
        struct cell part = row_part(frame, members->caches[i], column);
        if (part.status == STATUS_ISOLATED)
            isolated++;
        else
            add_part(cell, &part);
    }
    if (isolated && (mixed || isolated == members->cache_count))
        set_absent(cell, STATUS_ISOLATED, ON_ISOLATED_CPU);
    if (isolated && cell->status == STATUS_OK) {
        cell->marks |= MARK_PARTIAL;
        cell->reason = ON_ISOLATED_CPU;
    }
}

static bool is_offline(const struct row *row)
{
    return row->status == STATUS_OFFLINE;
}

/* Where tasks were so briefly that a group had no turn, they are taken to have done as they did elsewhere. */
static void bridge_brief_visits(struct cell *cell, double missed_ns, double busy_ns)
{
    if (missed_ns > busy_ns * BRIEF_SHARE)
        set_absent(cell, STATUS_STARVED, NULL);
    if (cell->status != STATUS_OK || missed_ns == 0)
        return;
    cell->numerator *= busy_ns / (busy_ns - missed_ns);
    cell->denominator *= busy_ns / (busy_ns - missed_ns);
    cell->marks |= MARK_ESTIMATE;
}

/* The unsteady rows' part of a roll-up. Their amounts may be far too low, so their busy time is weighed too. */
struct unsteady_part {
    double numerator, denominator, busy_ns;
};

static void add_unsteady(struct unsteady_part *unsteady, const struct cell *part, const struct row *row)
{
    if (!(part->marks & MARK_UNSTEADY))
        return;
    unsteady->numerator += fabs(part->numerator);
    unsteady->denominator += fabs(part->denominator);
    unsteady->busy_ns += (double)row->busy_ns;
}

static void weigh_unsteady(struct cell *cell, const struct unsteady_part *unsteady, double busy_ns)
{
    if (unsteady->numerator < UNSTEADY_SHARE * fabs(cell->numerator) &&
        unsteady->denominator < UNSTEADY_SHARE * fabs(cell->denominator) &&
        unsteady->busy_ns <= UNSTEADY_SHARE * busy_ns)
        cell->marks &= ~(unsigned)MARK_UNSTEADY;
}

static struct cell counted_cell(const struct frame *frame, const struct members *members, int column)
{
    struct cell cell = {0}, unvisited = {.status = STATUS_OFFLINE, .reason = status_reasons[STATUS_OFFLINE]};
    const struct recipe *sharing = NULL;
    double busy_ns = 0, missed_ns = 0;
    struct unsteady_part unsteady = {0};
    bool any = false;
    for (int i = 0; i < members->count && cell.status == STATUS_OK; i++) {
        const struct row *row = members->rows[i];
        if (is_offline(row) || row->status == STATUS_ISOLATED)
            continue;
        struct cell part = row_part(frame, row, column);
        /* A kind of core on which the tasks never ran adds nothing, whatever it lacks. */
        if (part.status == STATUS_UNSUPPORTED && row->per_task && !row->busy_ns) {
            unvisited = part;
            continue;
        }
        any = true;
        busy_ns += (double)row->busy_ns;
        if (part.status == STATUS_STARVED && row->per_task && row->busy_ns)
            missed_ns += (double)row->busy_ns;
        else
            add_part(&cell, &part);
        add_unsteady(&unsteady, &part, row);
        const struct recipe *recipe = part.status == STATUS_OK ? recipe_for(frame, row, column) : NULL;
        sharing = recipe && (owner_is_shared(recipe->numerator.owner) || owner_is_shared(recipe->denominator.owner))
                      ? recipe
                      : sharing;
    }
    weigh_unsteady(&cell, &unsteady, busy_ns);
    bridge_brief_visits(&cell, missed_ns, busy_ns);
    if (sharing)
        add_caches(frame, members, sharing, column, &cell);
    return any ? cell : unvisited;
}

static struct cell time_cell(const struct frame *frame, const struct members *members, int column)
{
    struct cell cell = {0};
    for (int i = 0; i < members->count; i++) {
        const struct row *row = members->rows[i];
        if (is_offline(row))
            continue;
        if (row->per_task && column == COL_STEAL_PCT)
            set_absent(&cell, STATUS_UNSUPPORTED, "steal time belongs to CPUs, not to tasks");
        else if (frame->plan->machine->lacks_steal && column == COL_STEAL_PCT)
            set_absent(&cell, STATUS_UNSUPPORTED, "this OS keeps no account of steal time");
        else if (frame->plan->machine->lacks_cpu_times && !row->total_ns)
            set_absent(&cell, STATUS_UNSUPPORTED,
                       "this container's /proc/stat does not show the times of the real CPUs");
        else if (!row->total_ns)
            set_absent(&cell, STATUS_FAILED, "the OS gave no CPU times for this tick");
        struct cell part = {.numerator = (double)(column == COL_BUSY_PCT ? row->busy_ns : row->steal_ns)};
        /* As in top, a task's time is a share of one CPU. */
        part.denominator = row->owner != OWNER_TASK ? (double)row->total_ns
                           : cell.denominator > 0   ? 0
                                                    : (double)frame->duration_ns;
        add_part(&cell, &part);
    }
    cell.numerator /= (double)frame->duration_ns;
    cell.denominator /= (double)frame->duration_ns;
    return cell;
}

static void lower_to_coverage(const struct frame *frame, const struct row *row, struct cell *cell)
{
    if (row->status != STATUS_OK || row->kind == NOWHERE)
        return;
    for (int i = 0; i < frame->plan->kinds[row->kind].group_count; i++) {
        double share = coverage_of(&row->readings[i]);
        if (row->readings[i].status != STATUS_OFF && (cell->status != STATUS_OK || share < cell->numerator))
            *cell = (struct cell){.numerator = share, .denominator = 1};
    }
}

static struct cell coverage_cell(const struct frame *frame, const struct members *members)
{
    struct cell cell = {.status = STATUS_OFF, .reason = "no events are being counted there"};
    for (int i = 0; i < members->count; i++)
        lower_to_coverage(frame, members->rows[i], &cell);
    for (int i = 0; i < members->cache_count; i++)
        lower_to_coverage(frame, members->caches[i], &cell);
    return cell;
}

/* Whether a value, before it is clamped, lies further outside its range than counting can explain. */
static bool is_impossible(double value, double denominator, const struct column *column)
{
    const struct unit_info *unit = &unit_infos[column->unit];
    double whole = unit->per_second ? denominator * column->factor : fmax(unit->whole, 1);
    return value < -SLACK * whole || ((column->flags & COLUMN_BOUNDED) && value > (1 + SLACK) * whole);
}

void cell_settle(struct cell *cell, const struct column *column, double seconds)
{
    if (cell->status != STATUS_OK)
        return;
    bool ratio = !unit_infos[column->unit].per_second, divisible = !ratio || cell->denominator > 0;
    double value = divisible ? cell->numerator * column->factor / (ratio ? cell->denominator : 1) : 0;
    if (!divisible || !isfinite(value) || !isfinite(cell->numerator) || !isfinite(cell->denominator)) {
        cell->status = STATUS_UNDEFINED;
        cell->reason = status_reasons[STATUS_UNDEFINED];
        cell->value = 0;
        return;
    }
    cell->value = value > 0 ? value : 0;
    if (column->denominator && cell->denominator * seconds < FEW_EVENTS)
        cell->marks |= MARK_FEW;
    if (is_impossible(value, cell->denominator, column))
        cell->marks |= MARK_IMPOSSIBLE;
}

struct cell cell_of_share(double percent, unsigned marks)
{
    static const struct column share = {.unit = UNIT_PERCENT, .flags = COLUMN_BOUNDED, .factor = 100};
    struct cell cell = {.marks = marks, .numerator = fabs(percent) < RESIDUE * 100 ? 0 : percent, .denominator = 100};
    cell_settle(&cell, &share, 1);
    return cell;
}

static enum status members_status(const struct members *members)
{
    enum status status = members->count ? STATUS_OFFLINE : STATUS_OFF;
    for (int i = 0; i < members->count && status != STATUS_OK; i++)
        if (!is_offline(members->rows[i]))
            status = members->rows[i]->status == STATUS_ISOLATED ? STATUS_ISOLATED : STATUS_OK;
    return status;
}

/* The OS reports an isolated CPU's times, and an L3's own counters see its work if any CPU of that L3 is watched. */
static bool misses_isolated_cpu(const struct frame *frame, const struct members *members, const struct row *row,
                                int column)
{
    if (row->status != STATUS_ISOLATED || !frame->plan->catalog->columns[column].numerator)
        return false;
    return members->unwatched_cache || row->kind == NOWHERE ||
           !owner_is_shared(recipe_for(frame, row, column)->numerator.owner);
}

static void mark_partial(struct cell *cell, const struct frame *frame, const struct members *members, int column)
{
    if (cell->status != STATUS_OK)
        return;
    for (int i = 0; i < members->count; i++) {
        const struct row *row = members->rows[i];
        if (row->partial || misses_isolated_cpu(frame, members, row, column)) {
            cell->marks |= MARK_PARTIAL;
            cell->reason =
                row->partial ? row->partial : "isolated CPUs are left out; name them with --cpu to count them";
        }
    }
}

struct cell evaluate_cell(const struct frame *frame, const struct members *members, int column)
{
    enum status status = members_status(members);
    if (status == STATUS_OFFLINE || status == STATUS_OFF)
        return (struct cell){.status = status, .reason = status_reasons[status]};
    const struct column *about = &frame->plan->catalog->columns[column];
    if (status == STATUS_ISOLATED && about->numerator)
        return (struct cell){.status = status, .reason = status_reasons[status]};
    struct cell cell = about->numerator             ? counted_cell(frame, members, column)
                       : column == COL_COVERAGE_PCT ? coverage_cell(frame, members)
                                                    : time_cell(frame, members, column);
    if (column != COL_COVERAGE_PCT)
        mark_partial(&cell, frame, members, column);
    cell_settle(&cell, about, (double)frame->duration_ns / (double)NS_PER_S);
    return cell;
}

void evaluate_row(const struct frame *frame, const struct members *members, struct bits columns, struct table_row *row)
{
    row->status = members->count ? members_status(members) : STATUS_OK;
    row->kind = members->count ? members->rows[0]->kind : NOWHERE;
    row->members = row->unwatched = 0;
    for (int i = 0; i < members->count; i++) {
        row->members += !is_offline(members->rows[i]);
        row->unwatched += members->rows[i]->status == STATUS_ISOLATED;
        row->kind = members->rows[i]->kind == row->kind ? row->kind : NOWHERE;
    }
    const struct cell off = {.status = STATUS_OFF, .reason = status_reasons[STATUS_OFF]};
    for (int column = 0; column < frame->plan->catalog->column_count; column++)
        row->cells[column] = bits_has(columns, column) ? evaluate_cell(frame, members, column) : off;
}

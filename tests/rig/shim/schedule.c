/* Seats groups on counters as Linux does, and credits them with what happened while they ran. */
#include <string.h>

#include "shim.h"

enum { ROTATE_NS = 4000000, LEAP_MARGIN = 1000000000 };
static const uint64_t HALVES = 1ULL << 39; /* in a counter mask: the SMT corruption workaround applies */
static const double KERNEL_SHARE = 0.1;

/* Counting */

static int64_t burst_time(const struct load *l, int64_t t)
{
    t += l->period - l->start % l->period;
    int64_t rest = t % l->period;
    return t / l->period * l->burst + (rest < l->burst ? rest : l->burst);
}

/* A stretch of time, and how much of it each workload spent in its burst. */
struct span {
    int64_t length, burst[MAX_LOADS];
};

static double occurrences(const struct kind *k, const struct cpu *c, const struct span *s)
{
    int64_t burst = s->burst[c->load];
    return c->scale * (k->rate[c->load][0] * burst + k->rate[c->load][1] * (s->length - burst)) / 1e9;
}

static void extend(struct span *s, int64_t from, int64_t to)
{
    s->length += to - from;
    for (const struct load *l = rig.loads; l < rig.loads + rig.nloads; l++)
        s->burst[l - rig.loads] += l->burst == l->period ? to - from : burst_time(l, to) - burst_time(l, from);
}

static double counted(const struct event *e, const struct span *s)
{
    const struct cpu *c = &rig.cpus[e->cpu];
    if (e->attr.type == PERF_TYPE_SOFTWARE && e->attr.config <= PERF_COUNT_SW_TASK_CLOCK)
        return s->length;
    if (!e->kind || (rig.counts_zero && e->attr.type != PERF_TYPE_SOFTWARE))
        return 0;
    double n = e->kind->shared ? 0 : occurrences(e->kind, c, s);
    for (int i = 0; e->kind->shared && i < rig.ncpus; i++)
        if (rig.cpus[i].present && rig.cpus[i].domain == c->domain)
            n += occurrences(e->kind, &rig.cpus[i], s);
    return n * (!e->attr.exclude_kernel * KERNEL_SHARE + !e->attr.exclude_user * (1 - KERNEL_SHARE));
}

/* Scheduling */

static uint64_t counters_of(const struct event *e)
{
    if (e->elsewhere)
        return 0;
    if (e->kind)
        return e->kind->counters;
    return e->attr.type == PERF_TYPE_SOFTWARE ? 0 : (uint32_t)rig.pmus[rig.cpus[e->cpu].pmu].counters;
}

/* Bipartite matching: seats an event, moving others to any counter they may also use. */
static bool seat(uint64_t *seated, uint64_t wants, uint64_t *untried)
{
    for (int i = COUNTERS - 1; i >= 0; i--) { /* fixed counters, numbered from 32, first */
        if (!(wants & *untried & 1ULL << i))
            continue;
        *untried &= ~(1ULL << i);
        if (!seated[i] || seat(seated, seated[i], untried)) {
            seated[i] = wants;
            return true;
        }
    }
    return false;
}

static bool within_smt_cap(const uint64_t *seated)
{
    int general = 0;
    bool halved = false;
    for (int i = 0; i < 32; i++) {
        general += seated[i] != 0;
        halved |= (seated[i] & HALVES) != 0;
    }
    return !halved || general <= 2;
}

/* At open, a group is tried on an empty PMU, without the SMT cap and without its disabled members. */
bool seat_group(uint64_t *seated, const struct event *leader, uint64_t available, bool at_open)
{
    uint64_t trial[COUNTERS];
    memcpy(trial, seated, sizeof trial);
    for (const struct event *e = leader; e; e = e->next) {
        uint64_t untried = available;
        bool takes_part = e->enabled || (at_open && (e == leader || !e->next));
        if (takes_part && counters_of(e) && !seat(trial, counters_of(e), &untried))
            return false;
    }
    if (!at_open && !within_smt_cap(trial))
        return false;
    memcpy(seated, trial, sizeof trial);
    return true;
}

static bool needs_counters(const struct event *leader)
{
    while (leader && !counters_of(leader))
        leader = leader->next;
    return leader;
}

static uint64_t available_counters(const struct cpu *c)
{
    uint64_t available = rig.pmus[c->pmu].counters;
    for (const struct hold *h = rig.holds; h < rig.holds + rig.nholds; h++)
        if (*h->from <= c->clock && c->clock < *h->to)
            available &= ~h->counters;
    return available;
}

/* Pinned groups go first; flexible ones follow until one does not fit. True if some must wait. */
static bool schedule(const struct cpu *c, bool *running)
{
    uint64_t seated[COUNTERS] = {0};
    uint64_t available = available_counters(c);
    bool full = false;
    for (int pinned = 1; pinned >= 0; pinned--)
        for (int i = 0; i < c->ngroups; i++) {
            struct event *g = c->groups[i];
            if (g->attr.pinned != pinned || !g->enabled || g->failed)
                continue;
            running[i] = !needs_counters(g) || (!full && seat_group(seated, g, available, false));
            g->failed = pinned && !running[i];
            full |= !pinned && !running[i];
        }
    return full;
}

void drop_group(struct cpu *c, const struct event *leader)
{
    for (int i = 0; i < c->ngroups; i++)
        if (c->groups[i] == leader)
            memmove(&c->groups[i], &c->groups[i + 1], (--c->ngroups - i) * sizeof *c->groups);
}

static bool takes_turns(const struct event *leader)
{
    return leader->enabled && !leader->attr.pinned && needs_counters(leader);
}

static void rotate(struct cpu *c)
{
    for (int i = 0; i < c->ngroups; i++) {
        struct event *g = c->groups[i];
        if (takes_turns(g)) {
            drop_group(c, g);
            c->groups[c->ngroups++] = g;
            return;
        }
    }
}

void dissolve(struct event *leader)
{
    for (struct event *e = leader, *next; e; e = next) {
        next = e->next;
        e->leader = e;
        e->next = NULL;
        e->dead = true;
    }
}

static void credit(const struct cpu *c, const bool *running, const struct span *s)
{
    for (int i = 0; i < c->ngroups; i++)
        for (struct event *e = c->groups[i]; e && e->leader->enabled && !e->leader->failed; e = e->next) {
            if (!e->enabled)
                continue;
            e->time_enabled += s->length;
            if (running[i] && !e->elsewhere) {
                e->time_running += s->length;
                e->count += counted(e, s);
            }
        }
}

/* The order of n groups recurs every n turns, so each order is seated once and credited with all its turns. */
static void run_until(struct cpu *c, int64_t until)
{
    int64_t first = c->clock / ROTATE_NS, last = until / ROTATE_NS;
    int n = 0;
    for (int i = 0; i < c->ngroups; i++)
        n += takes_turns(c->groups[i]);
    for (int order = 0; c->clock < until; order++) {
        bool running[MAX_GROUPS] = {0};
        struct span s = {0};
        if (!schedule(c, running)) {
            extend(&s, c->clock, until);
            credit(c, running, &s);
            break;
        }
        for (int64_t turn = first + order; turn <= last; turn += n)
            extend(&s, turn == first ? c->clock : turn * ROTATE_NS, turn == last ? until : (turn + 1) * ROTATE_NS);
        credit(c, running, &s);
        if (first + order == last)
            break;
        rotate(c);
        if (order == n - 1) {
            for (int more = (last - first) % n; more; more--)
                rotate(c);
            break;
        }
    }
    if (c->clock < until)
        c->clock = until;
}

/* A CPU that goes offline, as all but the first do in a suspend, loses its events for good. */
static void suffer(struct cpu *c, enum accident accident)
{
    c->happened[accident] = true;
    while (c->ngroups && (accident == UNPLUG || accident == SUSPEND))
        dissolve(c->groups[--c->ngroups]);
    for (int i = 0; i < c->ngroups; i++)
        for (struct event *e = c->groups[i]; e; e = e->next)
            e->offset = accident == FALL ? -(uint64_t)(e->count / 2) : -(uint64_t)e->count - LEAP_MARGIN;
}

static int64_t sooner(const struct cpu *c, int64_t change, int64_t until)
{
    return c->clock < change && change < until ? change : until;
}

void catch_up(struct cpu *c)
{
    int64_t t = now();
    do {
        int64_t until = t;
        for (const struct hold *h = rig.holds; h < rig.holds + rig.nholds; h++)
            until = sooner(c, *h->from, sooner(c, *h->to, until));
        for (int accident = 0; accident < ACCIDENTS; accident++)
            until = sooner(c, *c->due[accident], until);
        run_until(c, until);
        for (int accident = 0; accident < ACCIDENTS; accident++)
            if (!c->happened[accident] && *c->due[accident] <= c->clock)
                suffer(c, accident);
    } while (c->clock < t);
}

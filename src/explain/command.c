/* The commands with which other tools count the same events, and find the code behind them. */
#include <inttypes.h>
#include <string.h>

#include "describe.h"
#include "misstop/alloc.h"
#include "misstop/encode.h"
#include "misstop/explain.h"

/* Replaces characters that a shell would act on. Users paste these commands, and a profile may come from anyone. */
static void add_shell_safe(struct text *out, const char *word, size_t length)
{
    for (size_t i = 0; i < length && word[i]; i++) {
        char lower = text_lower(word[i]);
        bool safe = (lower >= 'a' && lower <= 'z') || strchr("0123456789_.:=,/-", lower);
        text_add_bytes(out, safe ? &word[i] : "_", 1);
    }
}

/* The PMU that perf must be told, as on a hybrid part; or NULL. */
static const char *core_pmu(const struct plan *plan, int kind)
{
    const char *pmu = plan->machine->kinds[kind].pmu;
    return plan->machine->kind_count > 1 && *pmu ? pmu : NULL;
}

/* Whether the command is for FreeBSD's pmcstat, which takes names. The profile of another CPU than this one has no
 * identity and holds perf's codes, so it gets a perf command. */
static bool takes_names(const struct plan *plan, int kind, const struct event *event)
{
    return event->type == CODE_BY_NAME || (!encode_to_codes && plan->machine->kinds[kind].identity.vendor[0]);
}

static void add_perf_event(const struct plan *plan, int kind, const struct event *event, struct text *out)
{
    static const char *const generic[] = {"cycles", "instructions"};
    const char *pmu = event->pmu ? event->pmu : core_pmu(plan, kind);
    if (event->type == CODE_GENERIC && event->code < (uint64_t)COUNT_OF(generic)) {
        text_add(out, "%s", generic[event->code]);
    } else if (event->type != CODE_RAW) {
        add_shell_safe(out, event->name, SIZE_MAX);
    } else if (pmu || event->code1) {
        add_shell_safe(out, pmu ? pmu : "cpu", SIZE_MAX);
        text_add(out, "/config=0x%" PRIx64, event->code);
        if (event->code1)
            text_add(out, ",config1=0x%" PRIx64, event->code1);
        text_add(out, "/");
    } else {
        text_add(out, "r%" PRIx64, event->code);
    }
}

/* Events that a core counts for its whole L3 must be opened on one CPU of each. */
static void add_one_cpu_of_each_l3(const struct machine *machine, struct text *out)
{
    int next = 0;
    for (int i = 0; i < machine->cpu_count; i++)
        if (machine->cpus[i].l3 == next)
            text_add(out, "%s%d", next++ ? "," : "-C ", machine->cpus[i].id);
    if (!next)
        text_add(out, "-C 0");
}

static bool is_northbridge(const struct event *event)
{
    return owner_is_shared(event->owner) && !event->pmu;
}

/* The command for the northbridge's events, or for the rest; nothing if there are none. Tabs stand where a line may
 * be broken. */
static void add_perf_stat(const struct plan *plan, int kind, const struct event *const *events, int count,
                          bool together, bool northbridge, struct text *out)
{
    struct text list = {0};
    bool takes_mode = plan->method.mode != MODE_BOTH;
    for (int i = 0; i < count; i++) {
        if (is_northbridge(events[i]) != northbridge)
            continue;
        takes_mode &= !owner_is_shared(events[i]->owner);
        text_add(&list, "%s", !together ? "\t-e " : list.length ? "," : "\t-e '{");
        add_perf_event(plan, kind, events[i], &list);
    }
    if (list.length) {
        text_add(out, "%sperf stat ", out->length ? " &&\t" : "");
        if (northbridge)
            add_one_cpu_of_each_l3(plan->machine, out);
        else
            text_add(out, "-a");
        text_add(out, " -A%s%s", takes_mode ? " --all-" : "", takes_mode ? mode_names[plan->method.mode] : "");
        text_add(out, "%s%s\tsleep 1", list.data, together ? "}'" : "");
    }
    text_free(&list);
}

static void add_pmcstat(const struct event *const *events, int count, struct text *out)
{
    text_add(out, "pmcstat -w 1");
    for (int i = 0; i < count; i++) {
        text_add(out, "\t-s ");
        add_shell_safe(out, events[i]->name, SIZE_MAX);
    }
}

static void add_with_continuations(const struct wrapper *wrapper, char *command)
{
    text_add(wrapper->out, "%-*s", FIELD_INDENT, "  Check");
    int used = FIELD_INDENT;
    for (const char *part = text_next_word(&command, "\t"); part; part = text_next_word(&command, "\t")) {
        int length = (int)strlen(part), ending = command && *command ? 2 : 0;
        if (used > FIELD_INDENT && used + 1 + length + ending > wrapper->width) {
            text_add(wrapper->out, " \\\n%*s", FIELD_INDENT, "");
            used = FIELD_INDENT;
        }
        text_add(wrapper->out, "%s%s", used > FIELD_INDENT ? " " : "", part);
        used += length + (used > FIELD_INDENT);
    }
    text_add(wrapper->out, "\n");
}

void add_check_command(const struct wrapper *wrapper, const struct plan *plan, int kind,
                       const struct event *const *events, int count, bool together)
{
    if (plan->method.origin != ORIGIN_MEASURED) {
        add_field(wrapper, "Check", "These values are %s, so perf stat cannot repeat them.",
                  plan->method.origin == ORIGIN_DEMO ? "a demo" : "simulated");
        return;
    }
    for (int i = 0; i < count; i++) {
        if (!mode_admits(plan->method.mode, events[i])) {
            add_field(wrapper, "Check", "Leave --%s out, or perf's count would mislead too.",
                      mode_names[plan->method.mode]);
            return;
        }
    }
    struct text command = {0};
    if (takes_names(plan, kind, events[0])) {
        add_pmcstat(events, count, &command);
    } else {
        add_perf_stat(plan, kind, events, count, together && count > 1, true, &command);
        add_perf_stat(plan, kind, events, count, together && count > 1, false, &command);
    }
    add_with_continuations(wrapper, command.data);
    text_free(&command);
}

/* The event for the deepest level of misses that the core itself counts; or NULL. */
static const struct event *deepest_miss(const struct profile *profile)
{
    static const char *const quantities[] = {"l3_miss", "l2_miss", "l1d_miss"};
    for (int i = 0; i < COUNT_OF(quantities); i++) {
        int event = profile_plain_event(profile, quantities[i]);
        if (event >= 0 && event_on_core(&profile->events[event]))
            return &profile->events[event];
    }
    return NULL;
}

static void add_precise(const char *pmu, const char *precise, struct text *out)
{
    size_t name = strcspn(precise, ":");
    if (!pmu || strchr(precise, '/')) {
        add_shell_safe(out, precise, SIZE_MAX);
        return;
    }
    add_shell_safe(out, pmu, SIZE_MAX);
    text_add(out, "/");
    add_shell_safe(out, precise, name);
    text_add(out, "/");
    add_shell_safe(out, precise + name + (precise[name] != '\0'), SIZE_MAX);
}

void explain_find_code(const struct plan *plan, int cpu, bool sharing, struct text *out)
{
    const struct cpu *place = machine_cpu(plan->machine, cpu);
    int kind = place && place->kind != NOWHERE ? place->kind : 0;
    const struct profile *profile = plan->catalog->profiles[kind];
    const struct event *miss = plan->method.origin == ORIGIN_MEASURED ? deepest_miss(profile) : NULL;
    if (miss && takes_names(plan, kind, miss)) {
        text_add(out, "pmcstat -T -c %d -S ", cpu);
        add_shell_safe(out, miss->name, SIZE_MAX);
        return;
    }
    if (sharing) { /* on every CPU, since at least two contend for a line */
        text_add(out, "perf c2c record -a -- sleep 10 && perf c2c report");
        return;
    }
    text_add(out, "perf record -C %d -e ", cpu);
    if (!plan_uses_pmu(&plan->kinds[kind])) /* there may be no PMU */
        text_add(out, "page-faults");
    else if (profile->precise_miss)
        add_precise(core_pmu(plan, kind), profile->precise_miss, out);
    else if (miss)
        add_perf_event(plan, kind, miss, out);
    else
        text_add(out, "cache-misses");
    text_add(out, " -- sleep 10");
}

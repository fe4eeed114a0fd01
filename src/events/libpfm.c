/* Looks up events in libpfm4. It is loaded with dlopen, to save 2 MiB and 2 ms in the many runs that need no name. */
#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "private.h"

const bool encode_to_codes = true;

/* A newer libpfm4 may have more tables than PFM_PMU_MAX in the header that we were built with. */
enum { MOST_TABLES = 4096 };

static struct {
    bool tried, ready;
    __typeof__(pfm_initialize) *initialize;
    __typeof__(pfm_strerror) *strerror;
    __typeof__(pfm_get_pmu_info) *get_pmu_info;
    __typeof__(pfm_get_event_next) *get_event_next;
    __typeof__(pfm_get_event_info) *get_event_info;
    __typeof__(pfm_get_event_attr_info) *get_event_attr_info;
    __typeof__(pfm_get_os_event_encoding) *get_os_event_encoding;
} pfm;

static bool bind_function(void *library, const char *name, void *pointer)
{
    void *address = dlsym(library, name);
    memcpy(pointer, (const void *)&address, sizeof address);
    return address != NULL;
}

#define BIND(library, function) bind_function(library, "pfm_" #function, (void *)&pfm.function)

/* libpfm4 takes its settings from the environment, which a COMMAND must inherit unchanged. */
static bool initialize(void)
{
    static const char *const settings[][2] = {
        {"LIBPFM_ENCODE_INACTIVE", "1"},  /* tables are chosen by the profile, not by its own detection */
        {"LIBPFM_DISABLED_PMUS", "perf"}, /* or it walks every tracepoint */
        {"LIBPFM_VERBOSE", "0"},          /* which can write to standard output */
        {"LIBPFM_DEBUG", "0"},
    };
    char *saved[COUNT_OF(settings)] = {0};
    for (int i = 0; i < COUNT_OF(settings); i++) {
        xreplace(&saved[i], getenv(settings[i][0]));
        setenv(settings[i][0], settings[i][1], 1);
    }
    bool ready = pfm.initialize() == PFM_SUCCESS;
    for (int i = 0; i < COUNT_OF(settings); i++) {
        if (saved[i])
            setenv(settings[i][0], saved[i], 1);
        else
            unsetenv(settings[i][0]);
        free(saved[i]);
    }
    return ready;
}

static bool load(void)
{
    if (!pfm.tried) {
        pfm.tried = true;
        void *library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_LOCAL);
        pfm.ready = library && BIND(library, initialize) && BIND(library, strerror) && BIND(library, get_pmu_info) &&
                    BIND(library, get_event_next) && BIND(library, get_event_info) &&
                    BIND(library, get_event_attr_info) && BIND(library, get_os_event_encoding) && initialize();
    }
    return pfm.ready;
}

static bool table_at(int number, pfm_pmu_info_t *table)
{
    *table = (pfm_pmu_info_t){.size = sizeof *table};
    return pfm.get_pmu_info((pfm_pmu_t)number, table) == PFM_SUCCESS;
}

static bool find_table(const char *name, pfm_pmu_info_t *table)
{
    if (!name || !load())
        return false;
    for (int i = 0; i < MOST_TABLES; i++)
        if (table_at(i, table) && text_same(table->name, name))
            return true;
    return false;
}

/* The table of the core that libpfm4 detects; with `architectural`, only one that holds for every kind of core. */
static const char *detect_table(bool architectural)
{
    if (!load())
        return NULL;
    const char *common = NULL;
    for (int i = 0; i < MOST_TABLES; i++) {
        pfm_pmu_info_t table;
        if (!table_at(i, &table) || !table.is_present || table.type != PFM_PMU_TYPE_CORE)
            continue;
        if (table.pmu == PFM_PMU_INTEL_X86_ARCH)
            common = table.name;
        else if (!architectural)
            return table.name;
    }
    return common;
}

const char *encode_table(const struct profile *profile, bool present)
{
    const char *table = profile->libpfm_pmu;
    /* libpfm4 swaps UltraSPARC's two counters, and so would count other events than those named. */
    if (table && strncmp(table, "ultra", strlen("ultra")) == 0)
        return NULL;
    pfm_pmu_info_t info;
    if (find_table(table, &info))
        return table;
    /* libpfm4 detects only one kind of core, which on a hybrid CPU may not be this one. */
    return present ? detect_table(profile->label != NULL) : NULL;
}

static enum lookup explain_failure(int failure, const char *name, struct error *error)
{
    int stem = (int)strcspn(name, ".:");
    switch (failure) {
    case PFM_ERR_NOTFOUND:
    case PFM_ERR_ATTR:
        return FAIL_LOOKUP(LOOKUP_UNKNOWN, error, "libpfm4 does not know '%s'", name);
    case PFM_ERR_FEATCOMB:
        return FAIL_LOOKUP(LOOKUP_REFUSED, error, MASKS_NOT_COMBINED, name);
    case PFM_ERR_UMASK:
        return FAIL_LOOKUP(LOOKUP_REFUSED, error, "'%s' needs a unit mask; --list-events %.*s shows them", name, stem,
                           name);
    default:
        return FAIL_LOOKUP(LOOKUP_REFUSED, error, "libpfm4 cannot encode '%s': %s", name, pfm.strerror(failure));
    }
}

/* With PFM_OS_PERF_EVENT, libpfm4 encodes an uncore event only if its PMU is present. So this asks for the raw register
 * value instead. */
static int encode_uncore(const char *name, struct perf_event_attr *attr)
{
    const uint64_t control_bits = 0x530000; /* enable, interrupt and the modes, which the kernel sets */
    uint64_t codes[4] = {0};
    pfm_pmu_encode_arg_t request = {.codes = codes, .count = COUNT_OF(codes), .size = sizeof request};
    int failure = pfm.get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &request);
    attr->config = codes[0] & ~control_bits;
    return failure;
}

static int encode_in(const pfm_pmu_info_t *table, const char *name, struct perf_event_attr *attr)
{
    pfm_perf_encode_arg_t request = {.attr = attr, .size = sizeof request};
    char *qualified = xformat("%s::%s", table->name, name);
    for (char *dot = strchr(qualified, '.'); dot; dot = strchr(dot, '.'))
        *dot = ':';
    int failure = table->type == PFM_PMU_TYPE_UNCORE
                      ? encode_uncore(qualified, attr)
                      : pfm.get_os_event_encoding(qualified, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    free(qualified);
    return failure;
}

enum lookup encode_event(const char *table, const char *name, struct event *event, struct error *error)
{
    const char *prefix_end = strstr(name, "::");
    char *prefix = prefix_end ? xstrndup(name, (size_t)(prefix_end - name)) : NULL;
    pfm_pmu_info_t info;
    bool known = find_table(prefix ? prefix : table, &info);
    free(prefix);
    if (!known)
        return FAIL_LOOKUP(LOOKUP_UNKNOWN, error, "'%s' needs libpfm4, which %s", name,
                           load() ? "does not know this CPU" : "is not installed");
    struct perf_event_attr attr = {.size = sizeof attr};
    int failure = encode_in(&info, prefix_end ? prefix_end + 2 : name, &attr);
    if (failure)
        return explain_failure(failure, name, error);
    if (attr.exclude_user || attr.exclude_kernel)
        return FAIL_LOOKUP(LOOKUP_REFUSED, error,
                           "'%s' picks a mode, which holds for a whole run: use --user or --kernel", name);
    event->type = CODE_RAW;
    event->code = attr.config;
    event->code1 = attr.config1;
    return LOOKUP_FOUND;
}

static void visit_masks(const pfm_event_info_t *event, event_visitor *visit, void *context)
{
    bool has_masks = false;
    for (int i = 0; i < event->nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm.get_event_attr_info(event->idx, i, PFM_OS_NONE, &mask) != PFM_SUCCESS || mask.type != PFM_ATTR_UMASK)
            continue;
        char *name = xformat("%s.%s", event->name, mask.name);
        visit(context, name, mask.desc ? mask.desc : "");
        free(name);
        has_masks = true;
    }
    if (!has_masks)
        visit(context, event->name, event->desc ? event->desc : "");
}

void encode_each_event(const char *table, event_visitor *visit, void *context)
{
    pfm_pmu_info_t info;
    if (!find_table(table, &info))
        return;
    for (int i = info.first_event; i != -1; i = pfm.get_event_next(i)) {
        pfm_event_info_t event = {.size = sizeof event};
        if (pfm.get_event_info(i, PFM_OS_NONE, &event) == PFM_SUCCESS)
            visit_masks(&event, visit, context);
    }
}

#include "format.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "misstop/record.h"

const char *const domain_names[DOMAIN_COUNT] = {
    [DOMAIN_CORE] = "core", [DOMAIN_L3] = "shared", [DOMAIN_SOCKET] = "socket", [DOMAIN_SOFTWARE] = "software"};
const char *const code_type_names[CODE_TYPE_COUNT] = {[CODE_RAW] = "raw",
                                                      [CODE_GENERIC] = "generic",
                                                      [CODE_CACHE] = "cache",
                                                      [CODE_SOFTWARE] = "software",
                                                      [CODE_BY_NAME] = "name"};
const char *const owner_keys[OWNER_COUNT] = {
    [OWNER_CPU] = "cpu", [OWNER_L3] = "l3", [OWNER_SOCKET] = "socket", [OWNER_TASK] = "tid"};
const char *const cache_level_names[CACHE_LEVELS] = {
    [CACHE_L1D] = "l1d_bytes", [CACHE_L2] = "l2_bytes", [CACHE_L3] = "l3_bytes"};

const struct member profile_texts[] = {
    {"title", offsetof(struct profile, title)},
    {"label", offsetof(struct profile, label)},
    {"note", offsetof(struct profile, note)},
    {"verified", offsetof(struct profile, verified)},
    {"libpfm", offsetof(struct profile, libpfm_pmu)},
    {"precise_miss", offsetof(struct profile, precise_miss)},
    {NULL, 0},
};

const struct member event_texts[] = {
    {"pmu", offsetof(struct event, pmu)},       {"libpfm", offsetof(struct event, libpfm)},
    {"masks", offsetof(struct event, masks)},   {"errata", offsetof(struct event, errata)},
    {"absent", offsetof(struct event, absent)}, {NULL, 0},
};

const struct member quantity_texts[] = {
    {"formula", offsetof(struct quantity, written)},
    {"absent", offsetof(struct quantity, absent)},
    {NULL, 0},
};

const struct member quantity_words[] = {
    {"estimate", offsetof(struct quantity, estimate)},
    {"proxy", offsetof(struct quantity, proxy)},
    {"note", offsetof(struct quantity, note)},
    {NULL, 0},
};

const struct member column_texts[] = {
    {"heading", offsetof(struct profile_column, heading)},
    {"help", offsetof(struct profile_column, help)},
    {NULL, 0},
};

const char *event_domain_name(const struct event *event)
{
    if (event->software)
        return domain_names[DOMAIN_SOFTWARE];
    return domain_names[event->owner == OWNER_L3       ? DOMAIN_L3
                        : event->owner == OWNER_SOCKET ? DOMAIN_SOCKET
                                                       : DOMAIN_CORE];
}

void event_set_domain(struct event *event, int domain)
{
    event->owner = domain == DOMAIN_L3 ? OWNER_L3 : domain == DOMAIN_SOCKET ? OWNER_SOCKET : OWNER_CPU;
    event->software = domain == DOMAIN_SOFTWARE;
}

/* Roughly what the parser takes for each, on a 64-bit machine. */
enum { OBJECT_BYTES = 256, ARRAY_BYTES = 128, VALUE_BYTES = 64, MAX_PARSED_BYTES = 512 << 20 };

bool line_is_reasonable(const char *line, size_t length)
{
    if (length > MAX_LINE_BYTES)
        return false;
    if (length < MAX_PARSED_BYTES / OBJECT_BYTES)
        return true;
    uint64_t bytes = 0;
    for (size_t i = 0; i < length; i++)
        bytes += line[i] == '{' ? OBJECT_BYTES : line[i] == '[' ? ARRAY_BYTES : strchr(",:", line[i]) ? VALUE_BYTES : 0;
    return bytes <= MAX_PARSED_BYTES;
}

bool record_recognise(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char start[32] = "";
    bool recognised = read(fd, start, sizeof start - 1) > 0 && strstr(start, "{\"" VERSION_KEY "\"");
    close(fd);
    return recognised;
}

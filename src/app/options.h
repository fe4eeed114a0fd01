/* The command line. */
#ifndef MISSTOP_APP_OPTIONS_H
#define MISSTOP_APP_OPTIONS_H

#include <stdio.h>
#include <string.h>

#include "misstop/file.h"
#include "misstop/output.h"
#include "misstop/settings.h"

enum action {
    ACTION_WATCH,
    ACTION_HELP,
    ACTION_VERSION,
    ACTION_DOCTOR,
    ACTION_SELFTEST,
    ACTION_EXPLAIN,
    ACTION_LIST_COLUMNS,
    ACTION_LIST_EVENTS,
    ACTION_LIST_NAMES,
};

/* Strings point into argv. */
struct options {
    enum action action;
    const char *word; /* the action's argument; or NULL */
    struct settings settings;
    int iterations;
    bool batch, has_format, has_mux, has_cpus, demo, simulate, overwrite;
    const struct format *format;
    enum mux mux;
    enum mode mode;
    struct cpulist cpus;
    struct names events;
    int *pids;
    int pid_count;
    const char *output, *cgroup, *profile, *config, *record, *replay, *baseline;
    char **command; /* or NULL */
};

/* Starts from {0}, and must be freed even after a failure. */
bool options_parse(struct options *options, char **arguments, struct error *error);
void options_free(struct options *options);
void options_print_help(FILE *to);

/* Refuses options that contradict each other. */
bool options_check(const struct options *options, struct error *error);

static inline bool is_standard_stream(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static inline bool options_count_tasks(const struct options *options)
{
    return options->command || options->pid_count || options->cgroup;
}

#endif

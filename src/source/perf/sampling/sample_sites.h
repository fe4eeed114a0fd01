/* Follows the records of tasks and mappings, and so gives each sample its function, line, data and process. */
#ifndef MISSTOP_SOURCE_PERF_SAMPLING_SAMPLE_SITES_H
#define MISSTOP_SOURCE_PERF_SAMPLING_SAMPLE_SITES_H

#include "misstop/idmap.h"
#include "sample_records.h"

/* Start from {.symbols}, which it then owns. */
struct sample_sites {
    struct symbols *symbols;
    struct idmap pids;
    struct sampled_process *processes;
    struct text data;
    int64_t trim_at_ns;
};

/* Call it before a batch of records. Reading symbols can take long, and processes may end meanwhile. */
void sample_sites_prepare(struct sample_sites *sites, const struct task_records *records);

/* For a record that is not a sample. */
void sample_sites_follow(struct sample_sites *sites, const struct task_record *record);

/* Its strings last until the next call. */
struct code_site sample_sites_name(struct sample_sites *sites, const struct task_record *record);

/* Frees what has not been needed lately, if that is due. */
void sample_sites_trim(struct sample_sites *sites);
void sample_sites_free(struct sample_sites *sites);

#endif

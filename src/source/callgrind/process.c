#include "process.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/file.h"

enum { MAX_LOG_BYTES = 16 << 20 };

struct process *process_new(const struct valgrind *valgrind, int pid, bool forked, struct thread_totals *thread_totals)
{
    struct process *process = xcalloc(1, sizeof *process);
    process->account = (struct process_account){.pid = pid, .thread_totals = thread_totals, .forked = forked};
    process->log_path = xformat("%s/taken.%d", valgrind->folder, pid);
    return process;
}

void process_free(struct process *process)
{
    query_end(&process->query);
    account_close(&process->account);
    unlink(process->log_path);
    free(process->log_path);
    free(process);
}

static char *new_log_path(const struct process *process, const struct valgrind *valgrind)
{
    return xformat("%s/" LOG_PREFIX "%d", valgrind->folder, process->account.pid);
}

bool process_has_new_log(const struct process *process, const struct valgrind *valgrind)
{
    char *path = new_log_path(process, valgrind);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

void process_take_log(struct process *process, const struct valgrind *valgrind)
{
    process_observe(process, NULL);
    char *path = new_log_path(process, valgrind);
    if (rename(path, process->log_path) == 0) {
        query_end(&process->query);
        process->log = (struct run_log){0};
        process->answered_at_ns = clock_now_ns();
    }
    free(path);
}

void process_observe(struct process *process, struct text *text)
{
    struct process_account *account = &process->account;
    struct text own = {0};
    if (!text)
        text = &own;
    if (file_read(process->log_path, MAX_LOG_BYTES, text) == 0) {
        struct run_log log = callgrind_read_log(text_string(text), account->pid);
        process->execs += log.from_exec && !process->log.from_exec;
        process->log = log;
    }
    text_free(&own);
    if (!account->name[0])
        text_copy(account->name, sizeof account->name, process->log.name);

    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(account->pid, &clock) == 0 && clock_gettime(clock, &used) == 0)
        account->cpu_ns = used.tv_sec * NS_PER_S + used.tv_nsec;
}

#include "process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/file.h"

enum { MAX_LOG_BYTES = 16 << 20, MAX_STATUS_BYTES = 1 << 20 };

struct process *process_new(const struct valgrind *valgrind, int pid, bool forked, struct thread_totals *thread_totals)
{
    struct process *process = xcalloc(1, sizeof *process);
    process->account = (struct process_account){.pid = pid, .thread_totals = thread_totals, .forked = forked};
    process->new_log_path = xformat("%s/" LOG_PREFIX "%d", valgrind->folder, pid);
    process->log_path = xformat("%s/taken.%d", valgrind->folder, pid);
    return process;
}

void process_free(struct process *process)
{
    query_end(&process->query);
    account_close(&process->account);
    unlink(process->log_path);
    free(process->log_path);
    free(process->new_log_path);
    text_free(&process->log_text);
    free(process);
}

void process_take_log(struct process *process)
{
    process_observe(process);
    if (rename(process->new_log_path, process->log_path) == 0) {
        query_end(&process->query);
        process->log = (struct run_log){0};
        process->answered_at_ns = clock_now_ns();
    }
}

bool process_can_answer(const struct process *process)
{
    struct text status = {0};
    char *path = xformat("/proc/%d/status", process->account.pid);
    const char *ids = file_read(path, MAX_STATUS_BYTES, &status) == 0 ? strstr(text_string(&status), "\nUid:") : NULL;
    unsigned long user = geteuid();
    char *effective; /* it follows the real user */
    if (ids) {
        (void)strtoul(ids + strlen("\nUid:"), &effective, 10);
        user = strtoul(effective, NULL, 10);
    }
    text_free(&status);
    free(path);
    return user == geteuid();
}

void process_observe(struct process *process)
{
    struct process_account *account = &process->account;
    if (file_read(process->log_path, MAX_LOG_BYTES, &process->log_text) == 0) {
        struct run_log log = callgrind_read_log(text_string(&process->log_text), account->pid);
        process->execs += log.from_exec && !process->log.from_exec;
        process->log = log;
    }
    if (!account->name[0])
        text_copy(account->name, sizeof account->name, process->log.name);

    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(account->pid, &clock) == 0 && clock_gettime(clock, &used) == 0)
        account->cpu_ns = used.tv_sec * NS_PER_S + used.tv_nsec;
}

#include "watcher.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/file.h"
#include "misstop/thread.h"
#include "misstop/wakeup.h"
#include "process.h"

/* Valgrind stands still for 100 ms after each answer, so ticks are stretched to leave the command time to run. */
#define REST_NS (250 * NS_PER_MS)
/* A process that has neither answered nor run in this time is taken to be asleep. */
#define ANSWER_NS (200 * NS_PER_MS)
#define REFRESH_NS (2 * NS_PER_S)
/* One that falls asleep cannot tell what it did since it was last asked, so it is asked within long ticks too. */
#define STALE_NS (1500 * NS_PER_MS)
#define STOCKTAKING_NS (100 * NS_PER_MS)

enum { MAX_QUOTED_BYTES = 3000 };

struct watcher {
    const struct valgrind *valgrind;
    struct ledger *ledger;
    int command_pid;
    pthread_t thread;
    bool joinable;

    struct wakeup asking, answering;
    atomic_uint asked, answered;
    atomic_bool finishing;

    /* The thread's own, until it is joined. */
    struct process *processes;
    int cut_short, unseen_forks, survivors;
    struct text remarks;
};

static int ms_until(int64_t time_ns)
{
    int64_t left_ns = time_ns - clock_now_ns();
    return left_ns > 0 ? (int)((left_ns + NS_PER_MS - 1) / NS_PER_MS) : 0;
}

static void forget(struct watcher *watcher, struct process *process)
{
    struct process **link = &watcher->processes;
    while (*link != process)
        link = &(*link)->next;
    *link = process->next;
    process_free(process);
}

/* Only the first complaint, since the others are likely to be the same. */
static void pass_on_complaint(struct watcher *watcher, struct process *process)
{
    struct text log = {0};
    process_observe(process, &log);
    if (process->log.complains && watcher->remarks.length == 0) {
        char *complaint = callgrind_complaint(text_string(&log));
        text_add(&watcher->remarks, "Valgrind had trouble with the command, and said:\n%.*s\n", MAX_QUOTED_BYTES,
                 text_trim(complaint));
        if (process->log.cannot_read_symbols)
            text_add(&watcher->remarks, "It cannot read that file's debugging data. Strip the file, build it with "
                                        "-gdwarf-4, or install a newer Valgrind.\n");
        free(complaint);
    }
    text_free(&log);
}

/* Returns whether it left final totals. */
static bool close_account(struct watcher *watcher, struct process *process)
{
    pass_on_complaint(watcher, process);
    bool unseen_fork = !process->log.from_exec && process->charged.count == 0;
    bool complete = process_charge_output(process, watcher->valgrind, watcher->ledger);
    watcher->unseen_forks += complete && unseen_fork;
    process_end_threads(process, 0, watcher->ledger);
    forget(watcher, process);
    return complete;
}

static void admit(struct watcher *watcher, int pid)
{
    struct process *old = watcher->processes;
    while (old && old->pid != pid)
        old = old->next;
    struct process before = old ? *old : (struct process){0};
    int main_tid = before.charged.count > 0 ? before.charged.items[0].tid : 0;
    if (old) {
        process_end_threads(old, 1, watcher->ledger);
        forget(watcher, old);
    }
    struct process *process = process_new(watcher->valgrind, pid);
    if (!process)
        return;
    /* After an exec the main thread keeps its number, and so its row. */
    if (main_tid)
        slots_at(&process->charged, 0)->tid = main_tid;
    process->charged_cpu_ns = before.charged_cpu_ns;
    process->next = watcher->processes;
    watcher->processes = process;
}

static void admit_new_processes(struct watcher *watcher)
{
    struct names files = file_list(watcher->valgrind->folder, "");
    for (int i = 0; i < files.count; i++) {
        uint64_t pid;
        if (strncmp(files.items[i], LOG_PREFIX, strlen(LOG_PREFIX)) == 0 &&
            text_to_u64(files.items[i] + strlen(LOG_PREFIX), &pid) && pid > 0 && pid <= INT32_MAX)
            admit(watcher, (int)pid);
    }
    names_free(&files);
}

/* Whether it has run another program since the folder was listed. */
static bool superseded(const struct watcher *watcher, const struct process *process)
{
    char *path = xformat("%s/" LOG_PREFIX "%d", watcher->valgrind->folder, process->pid);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

static void take_stock(struct watcher *watcher, bool command_ended)
{
    admit_new_processes(watcher);
    for (struct process *process = watcher->processes, *next; process; process = next) {
        next = process->next;
        bool gone =
            (command_ended && process->pid == watcher->command_pid) || (kill(process->pid, 0) != 0 && errno == ESRCH);
        process_observe(process, NULL);
        if (process->log.finished || (gone && !superseded(watcher, process)))
            watcher->cut_short += !close_account(watcher, process);
    }
}

static void take_answer(struct watcher *watcher, struct process *process)
{
    struct slots totals = {0};
    process_observe(process, NULL);
    if (callgrind_read_status(text_string(&process->query.answer), &totals) && !superseded(watcher, process))
        process_charge(process, &totals, watcher->ledger);
    slots_free(&totals);
    query_end(&process->query);
}

/* Takes in answers until the time comes, one is complete, or the thread is wanted. */
static void listen_until(struct watcher *watcher, int64_t time_ns)
{
    nfds_t count = 1;
    for (const struct process *process = watcher->processes; process; process = process->next)
        count += process->query.pid != 0;
    struct pollfd *waits = xcalloc(count, sizeof *waits);
    struct pollfd *wait = waits;
    *wait = (struct pollfd){.fd = watcher->asking.read_fd, .events = POLLIN};
    for (const struct process *process = watcher->processes; process; process = process->next)
        if (process->query.pid)
            *++wait = (struct pollfd){.fd = process->query.fd, .events = POLLIN};

    poll(waits, count, ms_until(time_ns));
    wakeup_drain(&watcher->asking);
    wait = waits;
    for (struct process *process = watcher->processes; process; process = process->next)
        if (process->query.pid && (++wait)->revents && query_read(&process->query))
            take_answer(watcher, process);
    free(waits);
}

static void await(struct process *process)
{
    process->awaited_until_ns = clock_now_ns() + ANSWER_NS;
    process->awaited_cpu_ns = process->cpu_ns;
}

/* When to look again at an answer that is worth waiting for; 0 if there is none. A tick that gave up on a process
 * that is only slow, as on a loaded machine, would show it as doing nothing. */
static int64_t answer_due_ns(struct watcher *watcher)
{
    for (struct process *process = watcher->processes; process; process = process->next) {
        if (!process->query.pid)
            continue;
        if (clock_now_ns() >= process->awaited_until_ns) {
            process_observe(process, NULL);
            if (process->cpu_ns < process->awaited_cpu_ns + NS_PER_MS)
                continue;
            await(process);
        }
        return process->awaited_until_ns;
    }
    return 0;
}

/* A forked process is counted only from its first answer. */
static bool overdue(const struct process *process)
{
    return (!process->log.from_exec && process->charged.count == 0) ||
           clock_now_ns() > process->charged_at_ns + STALE_NS;
}

static void ask(struct watcher *watcher, bool everyone)
{
    take_stock(watcher, false);
    for (struct process *process = watcher->processes; process; process = process->next)
        if (!process->query.pid && (everyone || overdue(process)) &&
            query_start(&process->query, watcher->valgrind, process->pid))
            await(process);
}

static void refresh(struct watcher *watcher)
{
    unsigned asked = watcher->asked;
    ask(watcher, true);
    int64_t deadline_ns = clock_now_ns() + REFRESH_NS / 2;
    for (int64_t due_ns; !watcher->finishing && clock_now_ns() < deadline_ns && (due_ns = answer_due_ns(watcher));)
        listen_until(watcher, due_ns);
    watcher->answered = asked;
    wakeup_send(&watcher->answering);
}

static void remark_on(struct watcher *watcher, int processes, const char *fate)
{
    if (processes > 0)
        text_add(&watcher->remarks, "%d simulated process%s %s\n", processes, processes == 1 ? "" : "es", fate);
}

static void settle(struct watcher *watcher)
{
    take_stock(watcher, true);
    while (watcher->processes)
        watcher->survivors += !close_account(watcher, watcher->processes);
    remark_on(watcher, watcher->cut_short, "left no final totals, as after SIGKILL; the last moments are not counted");
    remark_on(watcher, watcher->unseen_forks, "forked and ended too soon to be counted");
    remark_on(watcher, watcher->survivors, "had not ended; the rest of the work is not counted");
}

static void *watch(void *context)
{
    struct watcher *watcher = context;
    int64_t rested_ns = 0;
    int64_t stocktaking_ns = 0;
    while (!watcher->finishing) {
        bool wanted = watcher->asked != watcher->answered;
        int64_t now_ns = clock_now_ns();
        if (wanted && now_ns >= rested_ns) {
            refresh(watcher);
            rested_ns = clock_now_ns() + REST_NS;
        } else if (now_ns >= stocktaking_ns) {
            stocktaking_ns = now_ns + STOCKTAKING_NS;
            ask(watcher, false);
        } else {
            listen_until(watcher, wanted && rested_ns < stocktaking_ns ? rested_ns : stocktaking_ns);
        }
    }
    return NULL;
}

struct watcher *watcher_new(const struct valgrind *valgrind, struct ledger *ledger, struct error *error)
{
    struct watcher *watcher = xcalloc(1, sizeof *watcher);
    watcher->valgrind = valgrind;
    watcher->ledger = ledger;
    if (wakeup_open(&watcher->asking, error)) {
        if (wakeup_open(&watcher->answering, error))
            return watcher;
        wakeup_close(&watcher->asking);
    }
    free(watcher);
    return NULL;
}

void watcher_start(struct watcher *watcher, int pid)
{
    watcher->command_pid = pid;
    int failure = thread_start(&watcher->thread, watch, watcher);
    watcher->joinable = failure == 0;
    if (failure)
        text_add(&watcher->remarks, "there were no live figures, for want of a thread: %s\n", strerror(failure));
}

void watcher_finish(struct watcher *watcher)
{
    watcher->finishing = true;
    wakeup_send(&watcher->asking);
}

/* From here on the caller's thread owns the processes. */
static void stop(struct watcher *watcher)
{
    watcher_finish(watcher);
    if (watcher->joinable)
        pthread_join(watcher->thread, NULL);
    watcher->joinable = false;
    if (watcher->command_pid)
        settle(watcher);
    watcher->command_pid = 0;
}

void watcher_refresh(struct watcher *watcher)
{
    int64_t deadline_ns = clock_now_ns() + REFRESH_NS;
    unsigned asked = ++watcher->asked;
    wakeup_send(&watcher->asking);
    while (watcher->joinable && !watcher->finishing && watcher->answered != asked && clock_now_ns() < deadline_ns) {
        poll(&(struct pollfd){.fd = watcher->answering.read_fd, .events = POLLIN}, 1, ms_until(deadline_ns));
        wakeup_drain(&watcher->answering);
    }
    if (watcher->finishing)
        stop(watcher);
}

const char *watcher_remarks(struct watcher *watcher)
{
    stop(watcher);
    return watcher->remarks.data ? text_trim(watcher->remarks.data) : NULL;
}

void watcher_free(struct watcher *watcher)
{
    stop(watcher);
    wakeup_close(&watcher->asking);
    wakeup_close(&watcher->answering);
    text_free(&watcher->remarks);
    free(watcher);
}

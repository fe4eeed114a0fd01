#include "watcher.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dumps.h"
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
/* After an exec, callgrind numbers its dumps from 1 again. Those of the old program must be taken before the new one
 * writes over them, which it can do some 200 ms later. */
#define STOCKTAKING_NS (25 * NS_PER_MS)
#define HELD_UP_NS (500 * NS_PER_MS)

enum { MAX_QUOTED_BYTES = 3000 };

struct watcher {
    const struct valgrind *valgrind;
    struct thread_totals *thread_totals;
    int command_pid;
    pthread_t thread;
    bool joinable;

    struct wakeup asking, answering;
    atomic_uint asked, answered;
    atomic_bool finishing;

    /* The thread's own, until it is joined. */
    struct process *processes;
    struct forks forks;
    int64_t stock_taken_ns;
    int cut_short, survivors;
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
    if (process->log.too_many_threads && watcher->remarks.length == 0)
        text_add(&watcher->remarks, "Valgrind ended a process that had over %d threads at once; run it with fewer.\n",
                 MAX_SIMULATED_THREADS);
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

/* Returns whether it left final totals. A process that has not ended may be between two of their files. */
static bool close_process(struct watcher *watcher, struct process *process)
{
    const struct account *account = &process->account;
    pass_on_complaint(watcher, process);
    bool complete = dumps_discard(watcher->valgrind->folder, account->pid) && account->exited &&
                    (process->ended || !account->starts_threads);
    if (!complete)
        account_mark(account, process->ended ? "a process left no final totals, as after SIGKILL"
                                             : "a process was still running when the command ended");
    forget(watcher, process);
    return complete;
}

static struct process *find_process(const struct watcher *watcher, int pid)
{
    for (struct process *process = watcher->processes; process; process = process->next)
        if (process->account.pid == pid)
            return process;
    return NULL;
}

static void take_log(struct watcher *watcher, int pid)
{
    struct process *process = find_process(watcher, pid);
    if (!process) {
        process = process_new(watcher->valgrind, pid, pid != watcher->command_pid, watcher->thread_totals);
        process->next = watcher->processes;
        watcher->processes = process;
    }
    process_take_log(process, watcher->valgrind);
}

static void take_logs(struct watcher *watcher)
{
    struct names files = file_list(watcher->valgrind->folder, "");
    for (int i = 0; i < files.count; i++) {
        uint64_t pid;
        if (strncmp(files.items[i], LOG_PREFIX, strlen(LOG_PREFIX)) == 0 &&
            text_to_u64(files.items[i] + strlen(LOG_PREFIX), &pid) && pid > 0 && pid <= INT32_MAX)
            take_log(watcher, (int)pid);
    }
    names_free(&files);
}

static bool is_known(void *watcher, int pid)
{
    return find_process(watcher, pid) != NULL;
}

/* A program that starts and writes a dump while we are held up may be hiding another that did so before it. */
static bool may_hide_program(const struct process *process, const struct dump *dump)
{
    return process->execs > process->account.execs && dump->first_block == 0 && dump->trigger != TRIGGER_EXIT;
}

static void take_dumps(struct watcher *watcher)
{
    bool held_up = clock_now_ns() > watcher->stock_taken_ns + HELD_UP_NS;
    watcher->stock_taken_ns = clock_now_ns();
    struct dump *dumps;
    int count = dumps_take(watcher->valgrind->folder, is_known, watcher, &dumps);
    for (const struct dump *dump = dumps; dump < dumps + count; dump++) {
        struct process *process = find_process(watcher, dump->pid);
        if (held_up && may_hide_program(process, dump))
            account_mark(&process->account, "misstop was held up, so callgrind may have written over some output");
        account_add_dump(&process->account, dump, &watcher->forks);
    }
    free(dumps);
}

/* The order matters. Whatever a log or an exit shows, the dumps that came before it are found after it. */
static void take_stock(struct watcher *watcher, bool command_ended)
{
    take_logs(watcher);
    for (struct process *process = watcher->processes; process; process = process->next) {
        int pid = process->account.pid;
        bool gone = (command_ended && pid == watcher->command_pid) || (kill(pid, 0) != 0 && errno == ESRCH);
        process_observe(process, NULL);
        process->ended = process->log.finished || (gone && !process_has_new_log(process, watcher->valgrind));
    }
    take_dumps(watcher);
    for (struct process *process = watcher->processes; process; process = process->next) {
        while (process->account.execs < process->execs)
            account_add_exec(&process->account, process->log.name);
        /* Threads share the CPU time, so one's dump waits for an answer about them all. */
        if (!process->account.starts_threads)
            account_charge(&process->account);
    }
}

static void close_ended_processes(struct watcher *watcher)
{
    for (struct process *process = watcher->processes, *next; process; process = next) {
        next = process->next;
        if (process->ended)
            watcher->cut_short += !close_process(watcher, process);
    }
}

/* A new log ends a query, so one that is still there is about the program that its account is at. */
static void take_answers(struct watcher *watcher)
{
    take_stock(watcher, false);
    for (struct process *process = watcher->processes; process; process = process->next) {
        struct answer answer = {0};
        if (!process->query.answered)
            continue;
        if (callgrind_read_answer(text_string(&process->query.answer), &answer)) {
            account_add_answer(&process->account, &answer, &watcher->forks);
            account_charge(&process->account);
            process->answered_at_ns = clock_now_ns();
        }
        slots_free(&answer.slots);
        query_end(&process->query);
    }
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
    bool answered = false;
    for (struct process *process = watcher->processes; process; process = process->next)
        if (process->query.pid && (++wait)->revents)
            answered |= query_read(&process->query);
    free(waits);
    if (answered)
        take_answers(watcher);
}

static void await(struct process *process)
{
    process->awaited_until_ns = clock_now_ns() + ANSWER_NS;
    process->awaited_cpu_ns = process->account.cpu_ns;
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
            if (process->account.cpu_ns < process->awaited_cpu_ns + NS_PER_MS)
                continue;
            await(process);
        }
        return process->awaited_until_ns;
    }
    return 0;
}

/* A child whose fork no dump preceded is counted only from its first answer. */
static bool overdue(const struct watcher *watcher, const struct process *process)
{
    const struct account *account = &process->account;
    bool unexplained = account->forked && !account->answered && !account->chains && watcher->forks.count == 0;
    return unexplained || clock_now_ns() > process->answered_at_ns + STALE_NS;
}

static void ask(struct watcher *watcher, bool everyone)
{
    take_stock(watcher, false);
    close_ended_processes(watcher);
    for (struct process *process = watcher->processes; process; process = process->next) {
        if (process->query.pid || !(everyone || overdue(watcher, process)))
            continue;
        account_begin_query(&process->account);
        if (query_start(&process->query, watcher->valgrind, process->account.pid))
            await(process);
    }
}

static void refresh(struct watcher *watcher)
{
    unsigned asked = watcher->asked;
    ask(watcher, true);
    int64_t deadline_ns = clock_now_ns() + REFRESH_NS / 2;
    while (!watcher->finishing && clock_now_ns() < deadline_ns) {
        int64_t due_ns = answer_due_ns(watcher), stocktaking_ns = watcher->stock_taken_ns + STOCKTAKING_NS;
        if (!due_ns)
            break;
        listen_until(watcher, due_ns < stocktaking_ns ? due_ns : stocktaking_ns);
        if (clock_now_ns() >= stocktaking_ns)
            take_stock(watcher, false);
    }
    for (struct process *process = watcher->processes; process; process = process->next)
        if (process->query.pid && !watcher->finishing)
            account_miss_answer(&process->account);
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
    close_ended_processes(watcher);
    while (watcher->processes)
        watcher->survivors += !close_process(watcher, watcher->processes);
    remark_on(watcher, watcher->cut_short, "left no final totals, as after SIGKILL; the last moments are not counted");
    remark_on(watcher, watcher->survivors, "had not ended; the rest of the work is not counted");
    if (watcher->survivors)
        text_add(&watcher->remarks, "Valgrind needs the folder %s until then; remove it afterwards\n",
                 watcher->valgrind->folder);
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

struct watcher *watcher_new(const struct valgrind *valgrind, struct thread_totals *thread_totals, struct error *error)
{
    struct watcher *watcher = xcalloc(1, sizeof *watcher);
    watcher->valgrind = valgrind;
    watcher->thread_totals = thread_totals;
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
    watcher->stock_taken_ns = clock_now_ns();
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

bool watcher_has_survivors(struct watcher *watcher)
{
    stop(watcher);
    return watcher->survivors > 0;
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
    forks_free(&watcher->forks);
    free(watcher);
}

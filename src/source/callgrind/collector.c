#include "collector.h"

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
#include "valgrind.h"

/* Valgrind stands still for 100 ms after each answer, so ticks are stretched to leave the command time to run. */
#define QUERY_PAUSE_NS (250 * NS_PER_MS)
/* A process that has neither answered nor run in this time is taken to be asleep. */
#define ANSWER_NS (200 * NS_PER_MS)
#define REFRESH_NS (2 * NS_PER_S)
/* A sleeping process cannot report what it did before it slept, so processes are also queried within long ticks. */
#define STALE_NS (1500 * NS_PER_MS)
/* After an exec, callgrind numbers its dumps from 1 again. Those of the old program must be taken before the new one
 * writes over them, which it can do some 200 ms later. */
#define SCAN_PERIOD_NS (25 * NS_PER_MS)
#define LATE_SCAN_NS (500 * NS_PER_MS)

enum { MAX_QUOTED_BYTES = 3000 };

struct collector {
    struct valgrind *valgrind;
    struct thread_totals *thread_totals;
    int command_pid;
    pthread_t thread;
    bool joinable;

    struct wakeup asking, answering;
    atomic_uint asked, answered;
    atomic_bool finishing, wants_lines;

    /* Only the collector's thread uses these, until it is joined. */
    struct process *processes;
    struct forks forks;
    int64_t scanned_ns;
    int cut_short, survivors;
    struct text remarks;
};

static int ms_until(int64_t time_ns)
{
    int64_t left_ns = time_ns - clock_now_ns();
    return left_ns > 0 ? (int)((left_ns + NS_PER_MS - 1) / NS_PER_MS) : 0;
}

static void remove_process(struct collector *collector, struct process *process)
{
    struct process **link = &collector->processes;
    while (*link != process)
        link = &(*link)->next;
    *link = process->next;
    process_free(process);
}

/* Only Valgrind's first error is passed on, since the others are likely to be the same. */
static void pass_on_complaint(struct collector *collector, struct process *process)
{
    process_observe(process);
    if (process->log.too_many_threads && collector->remarks.length == 0)
        text_add(&collector->remarks, "Valgrind ended a process that had over %d threads at once; run it with fewer.\n",
                 MAX_SIMULATED_THREADS);
    if (process->log.complains && collector->remarks.length == 0) {
        char *complaint = callgrind_complaint(text_string(&process->log_text));
        text_add(&collector->remarks, "Valgrind had trouble with the command, and said:\n%.*s\n", MAX_QUOTED_BYTES,
                 text_trim(complaint));
        if (process->log.cannot_read_symbols)
            text_add(&collector->remarks, "It cannot read that file's debugging data. Strip the file, build it with "
                                          "-gdwarf-4, or install a newer Valgrind.\n");
        free(complaint);
    }
}

/* Returns whether it left final totals. A process that has not ended may be between two of their files. */
static bool close_process(struct collector *collector, struct process *process)
{
    const struct process_account *account = &process->account;
    pass_on_complaint(collector, process);
    bool complete = dumps_discard(collector->valgrind->folder, account->pid) && account->exited &&
                    (process->ended || !account->starts_threads);
    if (!complete)
        account_mark(account, process->ended ? "a process left no final totals, as after SIGKILL"
                                             : "a process was still running when the command ended");
    remove_process(collector, process);
    return complete;
}

static struct process *find_process(const struct collector *collector, int pid)
{
    for (struct process *process = collector->processes; process; process = process->next)
        if (process->account.pid == pid)
            return process;
    return NULL;
}

static void take_log(struct collector *collector, int pid)
{
    struct process *process = find_process(collector, pid);
    if (!process) {
        process = process_new(collector->valgrind, pid, pid != collector->command_pid, collector->thread_totals);
        process->next = collector->processes;
        collector->processes = process;
    }
    process_take_log(process);
}

static void take_logs(struct collector *collector)
{
    struct names files = file_list(collector->valgrind->folder, "");
    for (int i = 0; i < files.count; i++) {
        uint64_t pid;
        if (strncmp(files.items[i], LOG_PREFIX, strlen(LOG_PREFIX)) == 0 &&
            text_to_u64(files.items[i] + strlen(LOG_PREFIX), &pid) && pid > 0 && pid <= INT32_MAX)
            take_log(collector, (int)pid);
    }
    names_free(&files);
}

static bool is_known(void *collector, int pid)
{
    return find_process(collector, pid) != NULL;
}

/* If a scan is late, a process may have run two programs since the last one, and the second's dump may have overwritten
 * the first's. */
static bool may_hide_program(const struct process *process, const struct dump *dump)
{
    return process->execs > process->account.execs && dump->first_block == 0 && dump->trigger != TRIGGER_EXIT;
}

static void take_dumps(struct collector *collector)
{
    bool late_scan = clock_now_ns() > collector->scanned_ns + LATE_SCAN_NS;
    collector->scanned_ns = clock_now_ns();
    struct dump *dumps;
    int count = dumps_take(collector->valgrind->folder, is_known, collector, &dumps);
    for (const struct dump *dump = dumps; dump < dumps + count; dump++) {
        struct process *process = find_process(collector, dump->pid);
        if (late_scan && may_hide_program(process, dump))
            account_mark(&process->account, "misstop was held up, so callgrind may have written over some output");
        account_add_dump(&process->account, dump, &collector->forks);
        code_free(dump->lines);
    }
    free(dumps);
}

/* Logs and exits are checked before dumps, so that every dump written before an exec or an exit is found with it. */
static void scan_folder(struct collector *collector, bool command_ended)
{
    take_logs(collector);
    for (struct process *process = collector->processes; process; process = process->next) {
        int pid = process->account.pid;
        bool gone = (command_ended && pid == collector->command_pid) || (kill(pid, 0) != 0 && errno == ESRCH);
        process_observe(process);
        process->ended = process->log.finished || (gone && access(process->new_log_path, F_OK) != 0);
    }
    take_dumps(collector);
    for (struct process *process = collector->processes; process; process = process->next) {
        while (process->account.execs < process->execs)
            account_add_exec(&process->account, process->log.name);
        /* Threads share the CPU time, so one's dump waits for an answer about them all. */
        if (!process->account.starts_threads)
            account_charge(&process->account);
    }
}

static void close_ended_processes(struct collector *collector)
{
    for (struct process *process = collector->processes, *next; process; process = next) {
        next = process->next;
        if (process->ended)
            collector->cut_short += !close_process(collector, process);
    }
}

/* An exec cancels the process's query, so any answer here is from the program that its account describes. */
static void take_answers(struct collector *collector)
{
    scan_folder(collector, false);
    for (struct process *process = collector->processes; process; process = process->next) {
        struct answer answer = {0};
        if (!process->query.answered)
            continue;
        if (callgrind_read_answer(text_string(&process->query.answer), &answer)) {
            account_add_answer(&process->account, &answer, &collector->forks);
            account_charge(&process->account);
            process->answered_at_ns = clock_now_ns();
        }
        slots_free(&answer.slots);
        query_end(&process->query);
    }
}

/* Reads answers until the time comes, an answer is complete, or another thread wakes this one. */
static void read_answers_until(struct collector *collector, int64_t time_ns)
{
    nfds_t count = 1;
    for (const struct process *process = collector->processes; process; process = process->next)
        count += process->query.pid != 0;
    struct pollfd *waits = xcalloc(count, sizeof *waits);
    struct pollfd *wait = waits;
    *wait = (struct pollfd){.fd = collector->asking.read_fd, .events = POLLIN};
    for (const struct process *process = collector->processes; process; process = process->next)
        if (process->query.pid)
            *++wait = (struct pollfd){.fd = process->query.fd, .events = POLLIN};

    poll(waits, count, ms_until(time_ns));
    wakeup_drain(&collector->asking);
    wait = waits;
    bool answered = false;
    for (struct process *process = collector->processes; process; process = process->next)
        if (process->query.pid && (++wait)->revents)
            answered |= query_read(&process->query);
    free(waits);
    if (answered)
        take_answers(collector);
}

static void expect_answer(struct process *process)
{
    process->awaited_until_ns = clock_now_ns() + ANSWER_NS;
    process->awaited_cpu_ns = process->account.cpu_ns;
}

/* When to look again at an answer that is worth waiting for; 0 if there is none. A tick that gave up on a process
 * that is only slow, as on a loaded machine, would show it as doing nothing. */
static int64_t answer_due_ns(struct collector *collector)
{
    for (struct process *process = collector->processes; process; process = process->next) {
        if (!process->query.pid)
            continue;
        if (clock_now_ns() >= process->awaited_until_ns) {
            process_observe(process);
            if (process->account.cpu_ns < process->awaited_cpu_ns + NS_PER_MS)
                continue;
            expect_answer(process);
        }
        return process->awaited_until_ns;
    }
    return 0;
}

/* Whether to query a process between ticks. A child whose parent wrote no dump before the fork is counted only from its
 * first answer, so it is queried at once. */
static bool overdue(const struct collector *collector, const struct process *process)
{
    const struct process_account *account = &process->account;
    bool unexplained = account->forked && !account->answered && !account->chains && collector->forks.count == 0;
    return unexplained || clock_now_ns() > process->answered_at_ns + STALE_NS;
}

static void send_queries(struct collector *collector, bool everyone)
{
    scan_folder(collector, false);
    close_ended_processes(collector);
    for (struct process *process = collector->processes; process; process = process->next) {
        if (!process->query.pid && !everyone && !overdue(collector, process))
            continue;
        bool can_answer = process_can_answer(process);
        /* If it changed its user with a query under way, Valgrind gives up with an error once the query has gone. */
        if (process->query.pid && !can_answer)
            kill(process->query.pid, SIGKILL);
        if (process->query.pid || !can_answer)
            continue;
        account_begin_query(&process->account);
        if (query_start(&process->query, collector->valgrind, process->account.pid, collector->wants_lines))
            expect_answer(process);
    }
}

static void refresh(struct collector *collector)
{
    unsigned asked = collector->asked;
    send_queries(collector, true);
    int64_t deadline_ns = clock_now_ns() + REFRESH_NS / 2;
    while (!collector->finishing && clock_now_ns() < deadline_ns) {
        int64_t due_ns = answer_due_ns(collector), next_scan_ns = collector->scanned_ns + SCAN_PERIOD_NS;
        if (!due_ns)
            break;
        read_answers_until(collector, due_ns < next_scan_ns ? due_ns : next_scan_ns);
        if (clock_now_ns() >= next_scan_ns)
            scan_folder(collector, false);
    }
    for (struct process *process = collector->processes; process; process = process->next)
        if (process->query.pid && !collector->finishing)
            account_miss_answer(&process->account);
    collector->answered = asked;
    wakeup_send(&collector->answering);
}

static void remark_on(struct collector *collector, int processes, const char *fate)
{
    if (processes > 0)
        text_add(&collector->remarks, "%d simulated process%s %s\n", processes, processes == 1 ? "" : "es", fate);
}

static void read_final_totals(struct collector *collector)
{
    scan_folder(collector, true);
    close_ended_processes(collector);
    while (collector->processes)
        collector->survivors += !close_process(collector, collector->processes);
    remark_on(collector, collector->cut_short,
              "left no final totals, as after SIGKILL; the last moments are not counted");
    remark_on(collector, collector->survivors, "had not ended; the rest of the work is not counted");
    collector->valgrind->folder_in_use = collector->survivors > 0;
    if (collector->survivors)
        text_add(&collector->remarks, "Valgrind needs the folder %s until then; remove it afterwards\n",
                 collector->valgrind->folder);
}

static void *collect(void *context)
{
    struct collector *collector = context;
    int64_t next_query_ns = 0;
    int64_t next_scan_ns = 0;
    while (!collector->finishing) {
        bool wanted = collector->asked != collector->answered;
        int64_t now_ns = clock_now_ns();
        if (wanted && now_ns >= next_query_ns) {
            refresh(collector);
            next_query_ns = clock_now_ns() + QUERY_PAUSE_NS;
        } else if (now_ns >= next_scan_ns) {
            next_scan_ns = now_ns + SCAN_PERIOD_NS;
            send_queries(collector, false);
        } else {
            read_answers_until(collector, wanted && next_query_ns < next_scan_ns ? next_query_ns : next_scan_ns);
        }
    }
    return NULL;
}

struct collector *collector_new(struct valgrind *valgrind, struct thread_totals *thread_totals, struct error *error)
{
    struct collector *collector = xcalloc(1, sizeof *collector);
    *collector = (struct collector){valgrind, thread_totals, .asking = NO_WAKEUP, .answering = NO_WAKEUP};
    if (wakeup_open(&collector->asking, error) && wakeup_open(&collector->answering, error))
        return collector;
    collector_free(collector);
    return NULL;
}

void collector_start(struct collector *collector, int pid)
{
    collector->command_pid = pid;
    collector->scanned_ns = clock_now_ns();
    int failure = thread_start(&collector->thread, collect, collector);
    collector->joinable = failure == 0;
    if (failure)
        text_add(&collector->remarks, "there were no live figures, for want of a thread: %s\n", strerror(failure));
}

void collector_want_lines(struct collector *collector, bool wanted)
{
    collector->wants_lines = wanted;
}

void collector_finish(struct collector *collector)
{
    collector->finishing = true;
    wakeup_send(&collector->asking);
}

/* From here on the caller's thread owns the processes. */
static void stop(struct collector *collector)
{
    collector_finish(collector);
    if (collector->joinable)
        pthread_join(collector->thread, NULL);
    collector->joinable = false;
    if (collector->command_pid)
        read_final_totals(collector);
    collector->command_pid = 0;
}

void collector_refresh(struct collector *collector)
{
    int64_t deadline_ns = clock_now_ns() + REFRESH_NS;
    unsigned asked = ++collector->asked;
    wakeup_send(&collector->asking);
    while (collector->answered != asked && clock_now_ns() < deadline_ns) {
        if (!collector->joinable || collector->finishing)
            break;
        poll(&(struct pollfd){.fd = collector->answering.read_fd, .events = POLLIN}, 1, ms_until(deadline_ns));
        wakeup_drain(&collector->answering);
    }
    if (collector->finishing)
        stop(collector);
}

const char *collector_remarks(struct collector *collector)
{
    stop(collector);
    return collector->remarks.data ? text_trim(collector->remarks.data) : NULL;
}

void collector_free(struct collector *collector)
{
    stop(collector);
    wakeup_close(&collector->asking);
    wakeup_close(&collector->answering);
    text_free(&collector->remarks);
    free(collector->forks.items);
    free(collector);
}

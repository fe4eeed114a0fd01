/* One run that shows frames, live or replayed. */
#ifndef MISSTOP_APP_RUN_H
#define MISSTOP_APP_RUN_H

#include "child.h"
#include "misstop/baseline.h"
#include "misstop/sampler.h"
#include "rules.h"
#include "session.h"

struct run {
    struct options *options;
    bool on_screen;
    struct session session; /* empty for a replay */
    struct selection selection;
    struct column_list printed; /* in batch mode */
    struct bits asked;          /* at least one of these must be countable */
    struct baseline *baseline;  /* or NULL */
    struct feed *feed;
    struct feed *recorder;    /* reads `feed`, and is read in its place; or NULL */
    bool output_lost;         /* the pipe was closed, or a write failed */
    struct text counted_name; /* what is counted, if not the whole machine */
    bool has_child;
    struct child child;
    struct feed *live;         /* the sampler's own, which `feed` may wrap; NULL for a replay */
    struct run_totals *totals; /* or NULL */
    struct rules rules;
    int repetition;  /* in a process that counts one run of --repeat: which, from 1; else 0 */
    char *temporary; /* the path of the recording that --repeat has made for itself; or NULL */
};

/* What main() can do. Each returns the exit status, and sets the error only if there is something to print. */
int app_watch(struct options *options, struct error *error);
int app_report(const struct options *options, struct error *error);

/* Sets the selection, the rules, `printed` and `asked`. */
bool run_select(struct run *run, const struct catalog *catalog, struct error *error);

/* The columns of batch output, once there is a feed. For functions and lines, they are those that can have values. */
struct column_list run_output_columns(const struct run *run);

/* Adds what the run needs besides what is shown: the columns of a command's summary, and a simulator's code rows. */
struct request run_complete_request(const struct run *run, struct request request);

/* Opens the source for -p, -G or a command, which is forked and held. */
bool run_open_tasks(struct run *run, struct error *error);

/* Takes the sampler over, and returns a live feed that ends with the counted tasks. The first call for a frame releases
 * a command, so that every other failure comes before the command has run. The feed must be read to its end before it
 * is closed. */
struct feed *task_feed_start(struct run *run, struct sampler *sampler, struct error *error);

/* Warns if kernel mode cannot be counted, or if the command's standard output is redirected. */
void run_announce_tasks(const struct run *run);

/* Refuses to write over a file that the run reads, or to write two things to one file. */
bool run_check_files(const struct run *run, struct error *error);

/* Whether batch output is printed, and not only a recording or a command's summary. */
bool run_prints_table(const struct run *run);

/* Call it when the screen or the output has ended, with the error that it ended on. It lets a command run to its
 * end, and lets a recording go on if the output was lost. It closes the recorder, and returns the exit status, which
 * the command's own status may still replace. */
int run_finish(struct run *run, struct error *error);

/* Once the feed is closed: reaps a command, prints its summary, judges the rules, and returns the exit status. */
int run_conclude(struct run *run, int status);

/* Whether batch output is one table of the whole run, and whether it then has counts in place of rates. */
bool run_prints_whole_run(const struct run *run);
bool run_prints_counts(const struct run *run);

/* Sets `totals`, and wraps `feed` in one that adds to them. */
void run_start_totals(struct run *run);

/* Like fork(2), this returns in a new process for each run of --repeat, with `repetition` set. When they have all
 * ended, it returns in the first process, whose options then replay their recording. */
bool run_repeat(struct run *run, struct error *error);
void run_end_repeat(struct run *run);

/* Opens the recording and sets `feed`. */
bool run_start_replay(struct run *run, struct error *error);

/* Opens the source and sets `feed`. */
bool run_start_live(struct run *run, struct error *error);

#endif

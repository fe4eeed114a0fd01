/* A screen without a terminal, on made-up machines whose profiles and numbers never change. */
#ifndef MISSTOP_TESTS_STAGE_H
#define MISSTOP_TESTS_STAGE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "ui/actions/actions.h"

struct shape {
    int sockets, l3s, cores, threads; /* each for one of the part before; no L3s is a machine without */
    int small_cores;                  /* of another kind, with one thread each */
};

extern const struct shape laptop, hybrid, server;

/* CPUs 0 to 6 run: compute, L2-bound, L3-bound, DRAM-bound, mixed, nothing and mixed; then it repeats. */
struct stage {
    struct feed feed;
    struct ui_settings settings;
    struct screen *screen;
    struct canvas canvas;
    struct text text;
    struct plan *plan; /* the latest */
    int width, height;
    int ticks;

    /* What the next frames are like. */
    double chase_share; /* of its usual misses that the DRAM-bound CPU has */
    int offline_cpu, isolated_cpu;
    bool only_tasks, tasks_uncounted;
    const char *task_name, *notice;
    const char *partial; /* why the rows of the DRAM-bound CPUs and their tasks are */
    uint64_t lost_records;
    const char *source_file, *program; /* of the DRAM-bound CPUs' function */
    const char *code_absent;
    int samples;         /* of each busy CPU's first line in a tick */
    int small_functions; /* more of them, with one event each */
    bool imprecise;
    uint64_t lost_samples;
};

/* Sets LC_CTYPE to UTF-8 where it can, and the time zone to UTC. For cmocka's group set-up. */
int stage_environment(void **state);

struct machine *stage_machine(struct shape shape);

/* The code of each busy CPU is NAME_loop, with 6 parts of its events on line 2 and 3 parts on line 4, and memcpy
 * with 1. A part is 1,000 events times one more than the CPU's number, and times chase_share on the DRAM-bound CPUs.
 * The simulator counts 10 loads for each L1D miss, and one L3 miss for 10. */

/* At 80x24, with no frame yet. */
struct stage *stage_open(struct shape shape, enum origin origin);
void stage_close(struct stage *stage);

/* Gives the screen frames that count what it asks for, a second apart. */
void stage_tick(struct stage *stage, int ticks);
struct frame *stage_frame(struct stage *stage); /* the next one, which is the caller's */

void stage_key(struct stage *stage, int key);
void stage_type(struct stage *stage, const char *keys);
void stage_click(struct stage *stage, const char *text); /* on where it first stands */

/* The screen as text. It lasts until the next call. */
const char *stage_text(struct stage *stage);
unsigned stage_style(struct stage *stage, const char *text); /* where it first stands */

void expect_text(struct stage *stage, const char *text, bool present);
#define assert_shown(stage, text) expect_text(stage, text, true)
#define assert_not_shown(stage, text) expect_text(stage, text, false)

#endif

/* Chooses how many spare turns a CPU's round gets, from how far its groups disagree with each number. Pure. */
#ifndef MISSTOP_SAMPLER_RHYTHM_H
#define MISSTOP_SAMPLER_RHYTHM_H

#include <stdbool.h>

enum { MAX_SPARES = 2 };

struct rhythm {
    int turns;                      /* in a round without spares */
    int spares;                     /* that are wanted now */
    bool settled;                   /* as many were wanted in the tick before */
    double discord[MAX_SPARES + 1]; /* by the number of spares; 0 until it is tried */
};

struct rhythm rhythm_begin(int turns);

/* Takes the discord of a tick with `spares`, as a share of the CPU's IPC, and chooses for the next. */
void rhythm_learn(struct rhythm *rhythm, double discord);

/* For a CPU with too little work to be worth a spare's calls. What was learnt is kept. */
void rhythm_rest(struct rhythm *rhythm);

#endif

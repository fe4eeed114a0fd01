#include "rhythm.h"

static const double TOLERATED = 0.0075;
static const double WORTH_A_SPARE = 0.7; /* it takes time from the others, so it must cut the discord to this */
static const double FADING = 0.99;       /* per tick, so that the other lengths are tried again in time */
static const double RESONANT_GAIN = 20;  /* how much more discord a round in step has than its neighbour */

/* People choose round numbers for periods, and such a length goes into many of them. */
static bool divides_a_power_of_ten(int length)
{
    return length > 0 && 1000000 % length == 0;
}

/* Five turns of 1, 4 or 10 ms go into 50 ms or 100 ms and all their multiples. */
static bool is_presumed_in_step(int length)
{
    return length > 0 && length % 5 == 0;
}

struct rhythm rhythm_begin(int turns)
{
    return (struct rhythm){.turns = turns, .spares = is_presumed_in_step(turns)};
}

/* A tick in a bad rhythm is a wrong tick, so the likelier length is tried first, and the other only if need be. */
static int best_spare_count(const struct rhythm *rhythm)
{
    bool second_first = divides_a_power_of_ten(rhythm->turns + 1) && !divides_a_power_of_ten(rhythm->turns + 2);
    const double *discord = rhythm->discord;
    int best = 0;
    for (int tried = 0, count = second_first ? 2 : 1; tried < MAX_SPARES; tried++, count = count % MAX_SPARES + 1)
        if (discord[best] > TOLERATED && discord[count] < WORTH_A_SPARE * discord[best])
            best = count;
    return best;
}

void rhythm_learn(struct rhythm *rhythm, double discord)
{
    double own = rhythm->settled ? (rhythm->discord[rhythm->spares] + discord) / 2 : discord;
    /* A round that was passed over is tried only once the work is seen to be steady. */
    if (rhythm->spares && rhythm->discord[0] == 0)
        rhythm->discord[0] = discord * RESONANT_GAIN;
    for (int count = 0; count <= MAX_SPARES; count++)
        rhythm->discord[count] = count == rhythm->spares ? own : rhythm->discord[count] * FADING;
    int spares = best_spare_count(rhythm);
    rhythm->settled = spares == rhythm->spares;
    rhythm->spares = spares;
}

void rhythm_rest(struct rhythm *rhythm)
{
    rhythm->spares = 0;
    rhythm->settled = false;
}

/* The least and the greatest of ints. */
#ifndef MISSTOP_INTEGERS_H
#define MISSTOP_INTEGERS_H

static inline int lesser(int a, int b)
{
    return a < b ? a : b;
}

static inline int greater(int a, int b)
{
    return a > b ? a : b;
}

/* `low` wins where the range is empty. */
static inline int clamped(int value, int low, int high)
{
    return greater(low, lesser(value, high));
}

#endif

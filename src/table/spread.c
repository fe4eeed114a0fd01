#include "misstop/spread.h"

#include <math.h>

#include "misstop/alloc.h"

/* Welford's method, which stays exact where large counts hardly differ. */
void variation_add(struct variation *variation, double value)
{
    double distance = value - variation->mean;
    variation->mean += distance / ++variation->count;
    variation->squares += distance * (value - variation->mean);
}

/* The 97.5th percentile of Student's t distribution. Past the table, the first terms of its Cornish-Fisher expansion
 * are within 0.002. Degrees of freedom are rounded down, as is usual for Welch's test. */
static double student_t(double degrees)
{
    static const double table[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228, 2.201, 2.179};
    double whole = fmax(floor(degrees + 1e-9), 1);
    return whole <= COUNT_OF(table) ? table[(int)whole - 1] : 1.95996 + 2.3723 / whole + 2.8225 / (whole * whole);
}

static double variance_of_mean(const struct variation *variation)
{
    return variation->squares / (variation->count - 1) / variation->count;
}

double spread_of_mean(const struct variation *variation)
{
    return variation->count < 2 ? NAN : student_t(variation->count - 1) * sqrt(variance_of_mean(variation));
}

double spread_of_difference(const struct variation *a, const struct variation *b)
{
    if (a->count < 2 || b->count < 2) {
        const struct variation *repeated = a->count < 2 ? b : a;
        return spread_of_mean(repeated) * sqrt(repeated->count + 1);
    }
    double x = variance_of_mean(a), y = variance_of_mean(b);
    if (x + y == 0)
        return 0;
    return student_t((x + y) * (x + y) / (x * x / (a->count - 1) + y * y / (b->count - 1))) * sqrt(x + y);
}

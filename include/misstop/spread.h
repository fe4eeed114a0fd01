/* How far the mean of a few runs can be trusted. A spread is half the width of a 95% confidence interval. */
#ifndef MISSTOP_SPREAD_H
#define MISSTOP_SPREAD_H

#define PLUS_MINUS "+-"
#define SPREAD_LEGEND PLUS_MINUS " the 95% confidence interval of the mean, or of its change"

/* Start from {0}. */
struct variation {
    int count;
    double mean, squares; /* the second is the sum of the squared distances from the mean */
};

void variation_add(struct variation *variation, double value);

/* Of the mean, by Student's t. NAN with fewer than two values. */
double spread_of_mean(const struct variation *variation);

/* Of the difference of two means, by Welch's t-test. A side that has one value is taken to vary as the other does.
 * NAN if neither has more. */
double spread_of_difference(const struct variation *a, const struct variation *b);

#endif

/* Arithmetic over events: numbers, names, + - * / and parentheses. */
#ifndef MISSTOP_FORMULA_H
#define MISSTOP_FORMULA_H

#include <stdbool.h>

#include "misstop/bits.h"
#include "misstop/error.h"

enum { FORMULA_MAX_NODES = 256, FORMULA_MAX_DEPTH = 32 };

enum operation { OP_NUMBER, OP_EVENT, OP_ADD, OP_SUBTRACT, OP_MULTIPLY, OP_DIVIDE };

struct node {
    enum operation operation;
    int left, right; /* operators: indices of earlier nodes */
    int event;
    double number;
};

/* In postfix order, so the last node is the root. */
struct formula {
    struct node *nodes;
    int count;
};

/* Appends what a name stands for, through formula_add_event or formula_append. */
typedef bool formula_resolver(void *context, const char *name, struct formula *formula, struct error *error);

/* Appends to `formula`, which starts as {0} and must be freed even after a failure. */
bool formula_parse(const char *text, formula_resolver *resolve, void *context, struct formula *formula,
                   struct error *error);
bool formula_add_event(struct formula *formula, int event, struct error *error);
bool formula_append(struct formula *formula, const struct formula *part, struct error *error);
void formula_free(struct formula *formula);

/* The events at and below a node. */
struct bits formula_events_at(const struct formula *formula, int node);
struct bits formula_events(const struct formula *formula);

/* The value of a formula that is not empty, from a count for each event. A division by 0 gives 0. */
double formula_value(const struct formula *formula, const double *counts);

/* Whether `name` can stand in a formula. */
bool formula_is_name(const char *name);

#endif

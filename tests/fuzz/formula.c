/* A formula that parses is a tree in postfix order, of finite numbers. */
#include "misstop/formula.h"

#include <math.h>

#include "fuzz.h"
#include "misstop/alloc.h"

/* Names that start with q stand for a formula, and those with x for nothing. */
static bool resolve(void *context, const char *name, struct formula *formula, struct error *error)
{
    if (name[0] == 'x')
        return FAIL(error, EXIT_USAGE, "unknown name");
    if (name[0] != 'q')
        return formula_add_event(formula, (unsigned char)name[0], error);
    struct formula part = {0};
    REQUIRE(formula_parse("(a - b) * 2 / c", resolve, context, &part, error));
    bool appended = formula_append(formula, &part, error);
    formula_free(&part);
    return appended;
}

static int nodes_below(const struct formula *formula, int index)
{
    const struct node *node = &formula->nodes[index];
    if (node->operation == OP_NUMBER)
        REQUIRE(isfinite(node->number));
    if (node->operation == OP_NUMBER || node->operation == OP_EVENT)
        return 1;
    REQUIRE(node->left >= 0 && node->left < index && node->right >= 0 && node->right < index);
    return 1 + nodes_below(formula, node->left) + nodes_below(formula, node->right);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *written = xstrndup((const char *)data, size);
    struct formula formula = {0};
    struct error error = {0};
    if (formula_parse(written, resolve, NULL, &formula, &error)) {
        REQUIRE(formula.count >= 1 && formula.count <= FORMULA_MAX_NODES);
        REQUIRE(nodes_below(&formula, formula.count - 1) == formula.count);
        REQUIRE(bits_count(formula_events(&formula)) <= formula.count);
    } else {
        require_explained(&error);
    }
    formula_free(&formula);
    free(written);
    return 0;
}

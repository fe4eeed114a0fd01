/* Prints what the named profiles come to once they are loaded, or else all the built-in ones. Each quantity that is
 * not absent gets a line with the profile, its name, whether it is marked, and its formula over codes. */
#include <inttypes.h>
#include <stdio.h>

#include "misstop/profile.h"

static void print_node(const struct profile *profile, const struct formula *formula, int index)
{
    const struct node *node = &formula->nodes[index];
    if (node->operation == OP_NUMBER) {
        printf("%g", node->number);
    } else if (node->operation == OP_EVENT) {
        static const char *const types[] = {[CODE_RAW] = "core",
                                            [CODE_GENERIC] = "generic",
                                            [CODE_CACHE] = "cache",
                                            [CODE_SOFTWARE] = "software",
                                            [CODE_BY_NAME] = "libpfm"};
        const struct event *event = &profile->events[node->event];
        const char *pmu = event->pmu ? event->pmu : types[event->type];
        printf("event('%s', 0x%" PRIx64 ", 0x%" PRIx64 ")", pmu, event->code, event->code1);
    } else {
        static const char signs[] = {[OP_ADD] = '+', [OP_SUBTRACT] = '-', [OP_MULTIPLY] = '*', [OP_DIVIDE] = '/'};
        printf("(");
        print_node(profile, formula, node->left);
        printf(" %c ", signs[node->operation]);
        print_node(profile, formula, node->right);
        printf(")");
    }
}

static bool print_profile(const char *name, bool built_in)
{
    struct error error = {0};
    struct profile *profile = profile_load(name, &(struct profile_setting){.built_in_only = built_in}, &error);
    if (!profile) {
        report("%s", error.text);
        return false;
    }
    for (int i = 0; i < profile->quantity_count; i++) {
        const struct quantity *quantity = &profile->quantities[i];
        if (quantity->absent || !profile_standard_quantity(quantity->name))
            continue;
        bool marked = quantity->marks & (MARK_ESTIMATE | MARK_PROXY);
        printf("%s\t%s\t%s\t", profile->name, quantity->name, marked ? "marked" : "unmarked");
        print_node(profile, &quantity->formula, quantity->formula.count - 1);
        printf("\n");
    }
    profile_free(profile);
    return true;
}

int main(int argc, char **argv)
{
    bool ok = true;
    for (int i = 1; i < argc; i++)
        ok &= print_profile(argv[i], false);
    if (argc == 1) {
        struct names names = profile_names(true);
        for (int i = 0; i < names.count; i++)
            ok &= print_profile(names.items[i], true);
        names_free(&names);
    }
    return ok && fflush(stdout) == 0 ? EXIT_DONE : EXIT_FAILED;
}

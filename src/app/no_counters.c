/* What follows a run that could count nothing: a menu of what does work here, or in batch mode a command to type. */
#include "no_counters.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "await_key.h"
#include "misstop/alloc.h"
#include "session.h"

enum { MOST_COMMAND_WIDTH = 40 };

static void add_words(struct text *out, char *const *words)
{
    for (; *words; words++) {
        text_add(out, " ");
        text_add_shell_word(out, *words);
    }
}

static bool simulates_a_chosen_column(const struct settings *settings)
{
    struct error error;
    struct selection selection;
    struct plan *plan = session_plan_simulator(&error);
    bool any = false;
    if (plan && settings_select(settings, plan->catalog, &selection, &error)) {
        struct bits chosen = settings->columns ? column_list_bits(&selection.named)
                                               : catalog_main_columns(plan->catalog, selection.column_groups);
        BITS_EACH (column, chosen)
            any |= plan->catalog->columns[column].numerator && !plan_lacks(plan, column);
    }
    plan_release(plan);
    return any;
}

static bool is_accepted(char **arguments, bool simulate)
{
    struct options options = {.simulate = simulate};
    struct error error;
    bool accepted = options_parse(&options, arguments, &error) && options_check(&options, &error);
    if (accepted && simulate && (options.settings.columns || options.settings.has_column_groups))
        accepted = simulates_a_chosen_column(&options.settings);
    options_free(&options);
    return accepted;
}

/* The number of words in the first option: two if the next word is its value. */
static int option_length(char **arguments)
{
    struct options options = {0};
    struct error error;
    bool whole = options_parse(&options, (char *[]){arguments[0], NULL}, &error);
    options_free(&options);
    return whole ? 1 : 2;
}

static bool hinders_simulator(char **option, int length)
{
    char dashes[] = "--", command[] = "true";
    char *words[] = {option[0], option[length - 1], dashes, command, NULL}, **alone = words + 2 - length;
    return is_accepted(alone, false) && !is_accepted(alone, true);
}

/* The arguments to put after --simulate. Options that do not go with it, such as -C, are removed in place, by moving
 * the others towards the command. */
static char **simulated_arguments(const struct options *options, char **arguments)
{
    char **dashes = options->command - 1;
    for (char **option = arguments; option < dashes;) {
        int length = option_length(option);
        if (hinders_simulator(option, length)) {
            memmove(arguments + length, arguments, (size_t)(option - arguments) * sizeof *arguments);
            arguments += length;
        }
        option += length;
    }
    return is_accepted(arguments, true) ? arguments : dashes;
}

static bool can_simulate(const struct options *options)
{
    return options->command && options->obstacle.has_simulator;
}

static bool has_valgrind(void)
{
    char *path = file_find_program("valgrind");
    bool found = path;
    free(path);
    return found;
}

void no_counters_advise(const struct options *options, char **argv)
{
    if (!can_simulate(options))
        return;
    struct text line = {0};
    text_add_shell_word(&line, argv[0]);
    text_add(&line, " --simulate");
    add_words(&line, simulated_arguments(options, argv + 1));
    report("to simulate this command's caches, %srun:\n  %s", has_valgrind() ? "" : "install valgrind and ", line.data);
    text_free(&line);
}

/* A run with -n is meant to end by itself, and a job in the background would be stopped if it read a key. */
bool no_counters_can_ask(const struct options *options)
{
    return options->obstacle.cause.length && options->obstacle_on_screen && !options->iterations &&
           tcgetpgrp(STDIN_FILENO) == getpgrp();
}

static void add_choice(struct text *menu, struct text *keys, char key, const char *action, const char *remark)
{
    text_add(keys, "%c", key);
    text_add(menu, "   %c  %s\n", key, action);
    if (remark)
        text_add(menu, "      (%s)\n", remark);
}

static void add_simulation(struct text *menu, struct text *keys, char *const *command)
{
    struct text words = {0}, action = {0};
    add_words(&words, command);
    text_add(&action, "simulate the caches for");
    bool fits = words.length <= MOST_COMMAND_WIDTH;
    text_add_clean(&action, words.data, MOST_COMMAND_WIDTH, false);
    text_add(&action, "%s", fits ? "" : "...");
    if (has_valgrind())
        add_choice(menu, keys, 's', action.data, "its misses by function; it runs 10 to 50 times slower");
    else
        text_add(menu, "   -  %s\n      (install the package valgrind first)\n", action.data);
    text_free(&words);
    text_free(&action);
}

static void add_menu(const struct options *options, struct text *menu, struct text *keys)
{
    const struct obstacle *obstacle = &options->obstacle;
    if (can_simulate(options))
        add_simulation(menu, keys, options->command);
    if (obstacle->counts_os)
        add_choice(menu, keys, 'o', "watch what the OS counts", "page faults and context switches");
    add_choice(menu, keys, 'd', "try the screen on a modelled machine",
               options->command ? "the command is not run" : NULL);
    add_choice(menu, keys, '?', "how to get counters here", NULL);
    add_choice(menu, keys, 'q', "quit", NULL);
    if (obstacle->counts_own_tasks)
        text_add(menu, "\n To count a program of your own:  misstop -- COMMAND\n");
    else if (obstacle->has_simulator && !options->command)
        text_add(menu, "\n To simulate a program's caches:  misstop --simulate -- COMMAND\n");
}

static void print_indented(const char *lines)
{
    struct text out = {0};
    char *copy = xstrdup(lines);
    for (char *rest = copy; rest && *rest;) {
        text_add(&out, "\n ");
        text_add_clean(&out, strsep(&rest, "\n"), -1, false);
    }
    printf("%s\n", text_string(&out));
    free(copy);
    text_free(&out);
}

static int ask(const struct options *options)
{
    struct text menu = {0}, keys = {0};
    add_menu(options, &menu, &keys);
    int key = '?';
    for (const struct text *lines = &options->obstacle.cause; key == '?'; lines = &options->obstacle.remedy) {
        print_indented(lines->length ? lines->data : "For what is known of it, run misstop --doctor.");
        printf("\n%s", menu.data);
        key = await_key(keys.data);
    }
    text_free(&menu);
    text_free(&keys);
    return key;
}

static void choose_os_columns(struct settings *settings)
{
    settings->has_column_groups = true;
    settings->column_groups = COLUMN_GROUP_BIT(COLUMN_GROUP_OS);
    xreplace(&settings->columns, NULL);
    xreplace(&settings->sort, NULL);
}

bool no_counters_offer(struct options *options, char **arguments)
{
    static char *none[] = {NULL};
    int key = ask(options);
    if (!key || key == 'q')
        return false;
    /* The run has changed the options, so they are parsed again. The demo must not write to the user's files. */
    char **chosen = key == 's' ? simulated_arguments(options, arguments) : key == 'd' ? none : arguments;
    struct error error;
    options_free(options);
    *options = (struct options){.simulate = key == 's', .demo = key == 'd'};
    bool parsed = options_parse(options, chosen, &error);
    if (key == 'o')
        choose_os_columns(&options->settings);
    return parsed;
}

/* Parses the command line, does what it asks, and prints the error if there is one. */
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "misstop/privilege.h"
#include "no_counters.h"
#include "run.h"

static int act(struct options *options, struct error *error)
{
    if (options->action == ACTION_HELP)
        options_print_help(stdout);
    else if (options->action == ACTION_VERSION)
        puts(PACKAGE_STRING);
    else if (!options_check(options, error))
        return error->status;
    else
        return options->action == ACTION_WATCH ? app_watch(options, error) : app_report(options, error);
    return EXIT_DONE;
}

/* A run that can count nothing fails before it lets a command start, so the user's choice is the command's only run. */
static int act_or_offer(struct options *options, char **arguments, struct error *error)
{
    struct rlimit files;
    bool knows_limit = getrlimit(RLIMIT_NOFILE, &files) == 0;
    int status = act(options, error);
    if (status != EXIT_UNCOUNTABLE || !no_counters_can_ask(options))
        return status;
    error->status = 0;
    if (!no_counters_offer(options, arguments))
        return status;
    if (knows_limit) /* the first run raised it, and the command must not inherit that */
        setrlimit(RLIMIT_NOFILE, &files);
    return act(options, error);
}

int main(int argc, char **argv)
{
    static struct options options;
    struct error error = {0};
    bool ready = privilege_guard(&error) && options_parse(&options, argv + (argc > 0), &error);
    /* Only the character set: numbers are written the same everywhere. */
    setlocale(LC_CTYPE, "");
    int status = ready ? act_or_offer(&options, argv + (argc > 0), &error) : error.status;
    if (!error.status && (fflush(stdout) || ferror(stdout)) && errno != EPIPE) {
        error_set(&error, EXIT_FAILED, "cannot write to standard output: %s", strerror(errno));
        status = EXIT_FAILED;
    }
    if (error.status)
        report("%s", error.text);
    if (error.status == EXIT_UNCOUNTABLE && argc > 0)
        no_counters_advise(&options, argv);
    options_free(&options);
    return status;
}

/* Parses the command line, does what it asks, and prints the error if there is one. */
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "misstop/privilege.h"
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

int main(int argc, char **argv)
{
    static struct options options;
    struct error error = {0};
    bool ready = privilege_guard(&error) && options_parse(&options, argv + (argc > 0), &error);
    /* Only the character set: numbers are written the same everywhere. */
    setlocale(LC_CTYPE, "");
    int status = ready ? act(&options, &error) : error.status;
    if (!error.status && (fflush(stdout) || ferror(stdout)) && errno != EPIPE) {
        error_set(&error, EXIT_FAILED, "cannot write to standard output: %s", strerror(errno));
        status = EXIT_FAILED;
    }
    if (error.status)
        report("%s", error.text);
    options_free(&options);
    return status;
}

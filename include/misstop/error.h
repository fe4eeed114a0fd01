/* Failures travel up as a message and an exit status; only the top layer prints them. */
#ifndef MISSTOP_ERROR_H
#define MISSTOP_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,      /* failed while running */
    EXIT_USAGE = 2,       /* bad option or file */
    EXIT_UNCOUNTABLE = 3, /* nothing that was asked for can be counted here */
    EXIT_RULE_BROKEN = 4, /* one of --fail-if */
};

/* The text names the object, the cause and the remedy. It has no program name and no final newline. */
struct error {
    int status;
    char text[2048];
};

void error_set(struct error *error, int status, const char *format, ...) PRINTF_LIKE(3, 4);

/* Sets the error and yields false, for `return FAIL(...)`. A macro, so that analysers see the result. */
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)

/* Puts context, such as "file:line: ", before the text. */
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints "misstop: MESSAGE" on standard error. Control characters other than newlines are made harmless. */
void report(const char *format, ...) PRINTF_LIKE(1, 2);

/* Reports each line as a message of its own. */
void report_lines(const char *lines);

#endif

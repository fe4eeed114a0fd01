/* Prints the key table as roff, for the manual page. It is not installed. */
#include <stdio.h>

#include "ui/actions/actions.h"

static void print_escaped(const char *text)
{
    for (; *text; text++) {
        if (*text == '-')
            putchar('\\');
        putchar(*text);
    }
}

int main(void)
{
    struct text names = {0};
    for (const struct key_row *row = key_table.rows; row < key_table.rows + key_table.count; row++) {
        if (row->section)
            printf(".SS %s\n", row->section);
        text_clear(&names);
        key_row_names(row, &names);
        fputs(".TP\n.B ", stdout);
        print_escaped(names.data);
        putchar('\n');
        print_escaped(key_row_help(row));
        putchar('\n');
    }
    text_free(&names);
    return fflush(stdout) != 0;
}

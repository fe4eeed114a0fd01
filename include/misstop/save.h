/* Writing the config file that settings_load reads. */
#ifndef MISSTOP_SAVE_H
#define MISSTOP_SAVE_H

#include <stdbool.h>

#include "misstop/error.h"

struct saved_value {
    const char *key;
    const char *value; /* NULL removes the key */
};

/* Sets these keys of [misstop] atomically, making the file and its folders if need be. Comments, other keys and
 * other sections are kept. A file that cannot be read or parsed is left as it is. */
bool settings_save(const char *path, const struct saved_value *values, int count, struct error *error);

#endif

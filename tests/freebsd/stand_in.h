/* What the stand-ins for libpmc and for FreeBSD's system calls share. */
#ifndef STAND_IN_H
#define STAND_IN_H

#include <jansson.h>
#include <stdint.h>

/* A member of the modelled machine, which machines.py writes to the file that $FREEBSD_MODEL names. */
json_t *model(const char *key);
json_t *modelled_cpu(int cpu); /* or NULL */
int64_t integer(const json_t *object, const char *key);

double seconds_since_boot(void);
int current_cpu(void);

/* Ends the program with status 70, for what a real kernel would punish with wrong numbers or a panic. */
_Noreturn void breach(const char *what);

int fail_with(int error); /* sets errno and returns -1 */

#endif

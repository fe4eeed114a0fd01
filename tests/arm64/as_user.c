/* usage: as_user user|perfmon COMMAND...
 * Runs the command as an ordinary user; with "perfmon", one who holds CAP_PERFMON. */
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { USER = 1000, SET_UP_FAILED = 125 };

static int hold_perfmon(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    sets[CAP_TO_INDEX(CAP_PERFMON)].permitted = CAP_TO_MASK(CAP_PERFMON);
    sets[CAP_TO_INDEX(CAP_PERFMON)].inheritable = CAP_TO_MASK(CAP_PERFMON);
    return syscall(SYS_capset, &header, sets) || prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_PERFMON, 0, 0);
}

int main(int argc, char **argv)
{
    if (argc > 2 && !prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) && !setgid(USER) && !setuid(USER) &&
        (strcmp(argv[1], "perfmon") != 0 || !hold_perfmon()))
        execvp(argv[2], argv + 2);
    perror("as_user");
    return SET_UP_FAILED;
}

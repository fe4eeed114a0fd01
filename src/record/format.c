#include "format.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "misstop/record.h"

bool record_recognise(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char start[32] = "";
    bool recognised = read(fd, start, sizeof start - 1) > 0 && strstr(start, "{\"" VERSION_KEY "\"");
    close(fd);
    return recognised;
}

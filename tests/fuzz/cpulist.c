/* A list of CPUs that parses is printed as one that means the same. */
#include <string.h>

#include "fuzz.h"
#include "misstop/alloc.h"
#include "misstop/cpulist.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *written = xstrndup((const char *)data, size);
    struct cpulist list;
    if (cpulist_parse(&list, written)) {
        struct text printed = {0};
        struct cpulist again;
        cpulist_format(&list, &printed);
        REQUIRE(cpulist_parse(&again, text_string(&printed)));
        REQUIRE(memcmp(&list, &again, sizeof list) == 0);
        text_free(&printed);
    }
    free(written);
    return 0;
}

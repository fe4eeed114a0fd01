/* Three functions take 60%, 30% and 10% of this program's cycles. usage: spinners ROUNDS */
#include <stdlib.h>

enum { TENTH = 1000000 };

#define SPINNER(name, tenths)                     \
    __attribute__((noipa)) static void name(void) \
    {                                             \
        for (long i = 0; i < (tenths)*TENTH; i++) \
            __asm__ volatile("");                 \
    }

SPINNER(sixty, 6)
SPINNER(thirty, 3)
SPINNER(ten, 1)

int main(int argc, char **argv)
{
    for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 1; round > 0; round--) {
        sixty();
        thirty();
        ten();
    }
    return 0;
}

/* Signals, as bytes in a pipe. */
#include "misstop/wakeup.h"

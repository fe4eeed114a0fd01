/* Whether the file descriptors will go round. */
#include "state.h"

#include "../tools/faulter.c" /* NOLINT(bugprone-suspicious-include): built for the guest as it is */

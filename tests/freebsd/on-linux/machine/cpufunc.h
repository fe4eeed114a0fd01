/* FreeBSD's <machine/cpufunc.h>. Here the modelled CPU answers, not the real one. */
#ifndef STAND_IN_MACHINE_CPUFUNC_H
#define STAND_IN_MACHINE_CPUFUNC_H

void cpuid_count(unsigned leaf, unsigned subleaf, unsigned *registers);

#endif

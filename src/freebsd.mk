HWPMC_NAMES = \
	src/profile/hwpmc/alderlake-e.ini \
	src/profile/hwpmc/alderlake-n.ini \
	src/profile/hwpmc/alderlake-p.ini \
	src/profile/hwpmc/amd-pre-zen.ini \
	src/profile/hwpmc/amd-zen.ini \
	src/profile/hwpmc/amd.ini \
	src/profile/hwpmc/ampereone-x.ini \
	src/profile/hwpmc/ampereone.ini \
	src/profile/hwpmc/arm-cluster-l3.ini \
	src/profile/hwpmc/arm-generic.ini \
	src/profile/hwpmc/arm-l2-reads.ini \
	src/profile/hwpmc/arm-memory-stalls.ini \
	src/profile/hwpmc/arm-system-cache.ini \
	src/profile/hwpmc/armv8.ini \
	src/profile/hwpmc/broadwell-ep.ini \
	src/profile/hwpmc/broadwell.ini \
	src/profile/hwpmc/cortex-a53.ini \
	src/profile/hwpmc/cortex-a55.ini \
	src/profile/hwpmc/cortex-a76.ini \
	src/profile/hwpmc/fam10h-core.ini \
	src/profile/hwpmc/fam10h.ini \
	src/profile/hwpmc/fam15h-core.ini \
	src/profile/hwpmc/fam16h.ini \
	src/profile/hwpmc/goldencove.ini \
	src/profile/hwpmc/goldmont-plus.ini \
	src/profile/hwpmc/goldmont.ini \
	src/profile/hwpmc/gracemont.ini \
	src/profile/hwpmc/haswell-ep.ini \
	src/profile/hwpmc/haswell.ini \
	src/profile/hwpmc/icelake.ini \
	src/profile/hwpmc/icelakex.ini \
	src/profile/hwpmc/intel-atom.ini \
	src/profile/hwpmc/intel-bridge.ini \
	src/profile/hwpmc/intel-core.ini \
	src/profile/hwpmc/intel-e-core.ini \
	src/profile/hwpmc/intel-load-uops.ini \
	src/profile/hwpmc/intel-snoop-forward.ini \
	src/profile/hwpmc/intel-xeon.ini \
	src/profile/hwpmc/intel.ini \
	src/profile/hwpmc/ivybridge-ep.ini \
	src/profile/hwpmc/ivybridge.ini \
	src/profile/hwpmc/k8-core.ini \
	src/profile/hwpmc/neoverse-n1.ini \
	src/profile/hwpmc/neoverse-v2.ini \
	src/profile/hwpmc/rocketlake.ini \
	src/profile/hwpmc/sandybridge-core.ini \
	src/profile/hwpmc/sandybridge-ep.ini \
	src/profile/hwpmc/sandybridge.ini \
	src/profile/hwpmc/skylake.ini \
	src/profile/hwpmc/sunnycove.ini \
	src/profile/hwpmc/tigerlake.ini \
	src/profile/hwpmc/tremont.ini \
	src/profile/hwpmc/zen1.ini \
	src/profile/hwpmc/zen2.ini \
	src/profile/hwpmc/zen3.ini \
	src/profile/hwpmc/zen4.ini \
	src/profile/hwpmc/zen5.ini

if OS_FREEBSD
libmisstop_a_SOURCES += \
	src/doctor/freebsd.c \
	src/machine/freebsd.c \
	src/source/freebsd/driver.c \
	src/source/freebsd/hwpmc.c \
	src/source/freebsd/naming.c \
	src/source/freebsd/naming.h \
	src/source/freebsd/seating.c \
	src/source/freebsd/seating.h \
	src/source/freebsd/tasks.c
nodist_libmisstop_a_SOURCES += embedded_hwpmc_names.c
LIBS += -lpmc
endif

if OS_OTHER
libmisstop_a_SOURCES += \
	src/doctor/other.c \
	src/machine/other.c \
	src/source/other.c
endif

embedded_hwpmc_names.c: $(HWPMC_NAMES) Makefile
	$(AM_V_GEN)$(EMBED) embedded_hwpmc_names $(srcdir) $(HWPMC_NAMES) >$@.new && mv $@.new $@

EXTRA_DIST += $(HWPMC_NAMES) tests/freebsd

# The checks configure builds of their own, which a configured source tree would prevent.
check-freebsd:
	@rm -rf freebsd-check && mkdir freebsd-check
	@source='$(abs_srcdir)'; \
	if test -f "$$source/config.status"; then \
		source='$(abs_builddir)/freebsd-check/source'; \
		$(MAKE) $(AM_MAKEFLAGS) distdir distdir=freebsd-check/source || exit; \
	fi; \
	CC='$(CC)' $(SHELL) "$$source/tests/freebsd/run" freebsd-check

clean-local: clean-freebsd-check
clean-freebsd-check:
	rm -rf freebsd-check

.PHONY: check-freebsd clean-freebsd-check

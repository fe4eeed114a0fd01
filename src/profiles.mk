PROFILES = \
	src/profile/cpus/amd/amd-generic.ini \
	src/profile/cpus/amd/amd-northbridge.ini \
	src/profile/cpus/amd/amd-pre-zen.ini \
	src/profile/cpus/amd/amd-zen.ini \
	src/profile/cpus/amd/amd.ini \
	src/profile/cpus/amd/fam10h-core.ini \
	src/profile/cpus/amd/fam10h-nol3.ini \
	src/profile/cpus/amd/fam10h-revd.ini \
	src/profile/cpus/amd/fam10h.ini \
	src/profile/cpus/amd/fam15h-core.ini \
	src/profile/cpus/amd/fam15h-nol3.ini \
	src/profile/cpus/amd/fam15h.ini \
	src/profile/cpus/amd/fam16h.ini \
	src/profile/cpus/amd/hygon.ini \
	src/profile/cpus/amd/k8-core.ini \
	src/profile/cpus/amd/k8.ini \
	src/profile/cpus/amd/zen1.ini \
	src/profile/cpus/amd/zen2.ini \
	src/profile/cpus/amd/zen3.ini \
	src/profile/cpus/amd/zen4.ini \
	src/profile/cpus/amd/zen5.ini \
	src/profile/cpus/amd/zen6.ini \
	src/profile/cpus/arm/ampereone-x.ini \
	src/profile/cpus/arm/ampereone.ini \
	src/profile/cpus/arm/arm-cluster-l3.ini \
	src/profile/cpus/arm/arm-generic.ini \
	src/profile/cpus/arm/arm-l2-reads.ini \
	src/profile/cpus/arm/arm-memory-stalls.ini \
	src/profile/cpus/arm/arm-system-cache.ini \
	src/profile/cpus/arm/armv8.ini \
	src/profile/cpus/arm/cortex-a53.ini \
	src/profile/cpus/arm/cortex-a55.ini \
	src/profile/cpus/arm/cortex-a72.ini \
	src/profile/cpus/arm/cortex-a76.ini \
	src/profile/cpus/arm/neoverse-n1.ini \
	src/profile/cpus/arm/neoverse-n2.ini \
	src/profile/cpus/arm/neoverse-v1.ini \
	src/profile/cpus/arm/neoverse-v2.ini \
	src/profile/cpus/base.ini \
	src/profile/cpus/generic.ini \
	src/profile/cpus/intel/alderlake-e.ini \
	src/profile/cpus/intel/alderlake-n.ini \
	src/profile/cpus/intel/alderlake-p.ini \
	src/profile/cpus/intel/arrowlake-e.ini \
	src/profile/cpus/intel/arrowlake-p.ini \
	src/profile/cpus/intel/broadwell-de.ini \
	src/profile/cpus/intel/broadwell-ep.ini \
	src/profile/cpus/intel/broadwell.ini \
	src/profile/cpus/intel/cascadelake.ini \
	src/profile/cpus/intel/clearwaterforest.ini \
	src/profile/cpus/intel/crestmont.ini \
	src/profile/cpus/intel/darkmont.ini \
	src/profile/cpus/intel/emeraldrapids.ini \
	src/profile/cpus/intel/goldencove.ini \
	src/profile/cpus/intel/goldmont-plus.ini \
	src/profile/cpus/intel/goldmont.ini \
	src/profile/cpus/intel/gracemont.ini \
	src/profile/cpus/intel/grandridge.ini \
	src/profile/cpus/intel/graniterapids.ini \
	src/profile/cpus/intel/haswell-ep.ini \
	src/profile/cpus/intel/haswell.ini \
	src/profile/cpus/intel/icelake.ini \
	src/profile/cpus/intel/icelakex.ini \
	src/profile/cpus/intel/intel-atom.ini \
	src/profile/cpus/intel/intel-bridge.ini \
	src/profile/cpus/intel/intel-core.ini \
	src/profile/cpus/intel/intel-e-core.ini \
	src/profile/cpus/intel/intel-generic.ini \
	src/profile/cpus/intel/intel-load-uops.ini \
	src/profile/cpus/intel/intel-snoop-forward.ini \
	src/profile/cpus/intel/intel-xeon.ini \
	src/profile/cpus/intel/intel.ini \
	src/profile/cpus/intel/ivybridge-ep.ini \
	src/profile/cpus/intel/ivybridge.ini \
	src/profile/cpus/intel/lioncove.ini \
	src/profile/cpus/intel/lunarlake-e.ini \
	src/profile/cpus/intel/lunarlake-p.ini \
	src/profile/cpus/intel/meteorlake-e.ini \
	src/profile/cpus/intel/meteorlake-lpe.ini \
	src/profile/cpus/intel/meteorlake-p.ini \
	src/profile/cpus/intel/nehalem-core.ini \
	src/profile/cpus/intel/nehalem-ex.ini \
	src/profile/cpus/intel/nehalem.ini \
	src/profile/cpus/intel/novalake-e.ini \
	src/profile/cpus/intel/novalake-p.ini \
	src/profile/cpus/intel/pantherlake-e.ini \
	src/profile/cpus/intel/pantherlake-lpe.ini \
	src/profile/cpus/intel/pantherlake-p.ini \
	src/profile/cpus/intel/rocketlake.ini \
	src/profile/cpus/intel/sandybridge-core.ini \
	src/profile/cpus/intel/sandybridge-ep.ini \
	src/profile/cpus/intel/sandybridge.ini \
	src/profile/cpus/intel/sapphirerapids.ini \
	src/profile/cpus/intel/sierraforest.ini \
	src/profile/cpus/intel/skylake.ini \
	src/profile/cpus/intel/skylakex.ini \
	src/profile/cpus/intel/sunnycove.ini \
	src/profile/cpus/intel/tigerlake.ini \
	src/profile/cpus/intel/tremont.ini \
	src/profile/cpus/intel/westmere-ep.ini \
	src/profile/cpus/intel/westmere-ex.ini \
	src/profile/cpus/intel/westmere.ini \
	src/profile/cpus/no-l3.ini \
	src/profile/cpus/optional-l3.ini \
	src/profile/cpus/power/power.ini \
	src/profile/cpus/power/power10.ini \
	src/profile/cpus/power/power9.ini \
	src/profile/cpus/sparc/ultrasparc-2i.ini \
	src/profile/cpus/sparc/ultrasparc-3.ini \
	src/profile/cpus/sparc/ultrasparc.ini

EXTRA_DIST += $(PROFILES)
nodist_libmisstop_a_SOURCES += embedded_profiles.c
embedded_profiles.c: $(PROFILES) Makefile
	$(AM_V_GEN)$(EMBED) embedded_profiles $(srcdir) $(PROFILES) >$@.new && mv $@.new $@

libmisstop_a_SOURCES += \
	src/explain/column.c \
	src/explain/command.c \
	src/explain/event.c \
	src/explain/list.c \
	src/explain/words.c \
	src/explain/words.h \
	src/source/encode.c \
	src/source/encode_custom.c \
	src/source/encode_generic.c \
	src/source/encode_private.h

if HAVE_LIBPFM
libmisstop_a_SOURCES += src/source/encode_libpfm.c
else
libmisstop_a_SOURCES += src/source/encode_without_libpfm.c
endif

UNIT_TESTS += tests/unit/cpu_codes tests/unit/cpus tests/unit/ultrasparc
check_PROGRAMS += tests/tools/cpu_table
EXTRA_DIST += tests/fixtures/profile-v1.ini

update-cpus: tests/tools/cpu_table$(EXEEXT)
	tests/tools/cpu_table$(EXEEXT) <$(srcdir)/doc/cpus.md >cpus.md.new && mv cpus.md.new $(srcdir)/doc/cpus.md

.PHONY: update-cpus

# The sources that need no counters, --demo and --simulate, and the benchmark.

libmisstop_a_SOURCES += src/source/demo.c src/source/demo_workload.c src/source/demo_workload.h
EXTRA_DIST += src/source/demo.ini
nodist_libmisstop_a_SOURCES += embedded_demo.c
embedded_demo.c: src/source/demo.ini
	$(AM_V_GEN)$(EMBED) embedded_demo $(srcdir) src/source/demo.ini >$@.new && mv $@.new $@

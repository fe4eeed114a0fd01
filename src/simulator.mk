# The sources that need no counters, --demo and --simulate, and the benchmark.

libmisstop_a_SOURCES += src/source/demo.c src/source/demo_workload.c src/source/demo_workload.h
EXTRA_DIST += src/source/demo.ini
nodist_libmisstop_a_SOURCES += embedded_demo.c
embedded_demo.c: src/source/demo.ini
	$(AM_V_GEN)$(EMBED) embedded_demo $(srcdir) src/source/demo.ini >$@.new && mv $@.new $@

libmisstop_a_SOURCES += \
	src/source/simulator/callgrind.c src/source/simulator/callgrind.h \
	src/source/simulator/ledger.c src/source/simulator/ledger.h \
	src/source/simulator/process.c src/source/simulator/process.h \
	src/source/simulator/simulator.c \
	src/source/simulator/valgrind.c src/source/simulator/valgrind.h \
	src/source/simulator/watcher.c src/source/simulator/watcher.h
EXTRA_DIST += src/source/simulator/callgrind.ini
nodist_libmisstop_a_SOURCES += embedded_callgrind.c
embedded_callgrind.c: src/source/simulator/callgrind.ini
	$(AM_V_GEN)$(EMBED) embedded_callgrind $(srcdir) src/source/simulator/callgrind.ini >$@.new && mv $@.new $@

UNIT_TESTS += tests/unit/demo tests/unit/callgrind

# Built apart from the user's CFLAGS: a sanitizer cannot run under Valgrind, and what they do must not vary.
BENCH_HELPERS = tests/bench/workload tests/bench/measure
BUILD_HELPER = $(AM_V_CCLD)$(MKDIR_P) tests/bench && $(CC) -D_GNU_SOURCE $(AM_CFLAGS) -O2 -o $@ $(srcdir)/$@.c
tests/bench/workload: tests/bench/workload.c
	$(BUILD_HELPER)
tests/bench/measure: tests/bench/measure.c
	$(BUILD_HELPER)
check_DATA = tests/bench/workload
CLEANFILES += $(BENCH_HELPERS)
EXTRA_DIST += tests/bench

bench: misstop$(EXEEXT) $(BENCH_HELPERS)
	@python3 -B $(srcdir)/tests/bench/bench --build . $(ROWS)

.PHONY: bench

AM_CPPFLAGS = -include config.h -I$(srcdir)/include $(NCURSES_CFLAGS) $(HWLOC_CFLAGS) $(INIH_CFLAGS) $(JANSSON_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS)
LDADD = libmisstop.a $(NCURSES_LIBS) $(HWLOC_LIBS) $(INIH_LIBS) $(JANSSON_LIBS)
EMBED = $(SHELL) $(srcdir)/src/util/embed.sh

bin_PROGRAMS = misstop
misstop_SOURCES = src/app/main.c

# All but main(), so that the tests link what users run.
noinst_LIBRARIES = libmisstop.a
libmisstop_a_SOURCES =
nodist_libmisstop_a_SOURCES =
UNIT_TESTS =
check_PROGRAMS = $(UNIT_TESTS)
TESTS = $(UNIT_TESTS)
LDADD += $(CMOCKA_LIBS)
CLEANFILES = $(nodist_libmisstop_a_SOURCES)
EXTRA_DIST = LICENSE src/util/embed.sh

include src/core.mk
include src/profiles.mk
include src/ui.mk
include src/record.mk
include src/doctor.mk
include src/freebsd.mk
include src/simulator.mk

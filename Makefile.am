AM_CPPFLAGS = -include config.h -I$(srcdir)/include $(NCURSES_CFLAGS) $(HWLOC_CFLAGS) $(INIH_CFLAGS) $(JANSSON_CFLAGS) \
	$(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS) $(HARDENING_CFLAGS)
AM_LDFLAGS = $(HARDENING_LDFLAGS)
misstop_LDADD = libmisstop.a $(NCURSES_LIBS) $(HWLOC_LIBS) $(INIH_LIBS) $(JANSSON_LIBS)
LDADD = $(misstop_LDADD) $(CMOCKA_LIBS)
GNUMAKEFLAGS = --no-print-directory
ARFLAGS = cr
EMBED = $(SHELL) $(srcdir)/src/util/embed.sh

bin_PROGRAMS = misstop
misstop_SOURCES = src/app/main.c

# All but main(), so that the tests link what users run.
noinst_LIBRARIES = libmisstop.a
libmisstop_a_SOURCES =
nodist_libmisstop_a_SOURCES =
UNIT_TESTS =
check_PROGRAMS =
CLEANFILES = $(nodist_libmisstop_a_SOURCES)
EXTRA_DIST = LICENSE README.md quickstart debian doc include src/util/embed.sh tests/e2e tests/rig tests/run

man1_MANS = $(wildcard $(srcdir)/doc/*.1)
doc_DATA = $(wildcard $(srcdir)/doc/*.md)
examplesdir = $(docdir)/examples
examples_DATA = $(wildcard $(srcdir)/doc/examples/*)
themesdir = $(pkgdatadir)/themes
dist_themes_DATA = $(THEMES)
bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = completions/misstop.bash
fishcompletiondir = $(datadir)/fish/vendor_completions.d
dist_fishcompletion_DATA = completions/misstop.fish
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = completions/_misstop

include src/core.mk
include src/profiles.mk
include src/ui.mk
include src/record.mk
include src/doctor.mk
include src/freebsd.mk
include src/simulator.mk

if HAVE_CMOCKA
check_PROGRAMS += $(UNIT_TESTS)
RUN_TESTS = $(UNIT_TESTS)
else
RUN_TESTS = --no-cmocka
endif

check-local: misstop$(EXEEXT) $(check_PROGRAMS)
	@srcdir='$(abs_srcdir)' $(SHELL) $(srcdir)/tests/run $(RUN_TESTS)

dist-hook:
	chmod -R u+w $(distdir)
	find $(distdir) -name __pycache__ -prune -exec rm -r {} +

# How .ci/lint has clang-tidy compile a file, from any folder.
lint-flags:
	@echo -std=c11 $(DEFS) -I$(abs_builddir) -I$(abs_srcdir) -I$(abs_srcdir)/include $(AM_CPPFLAGS) $(CPPFLAGS) \
		-idirafter $(abs_srcdir)/tests/freebsd/include -idirafter $(abs_srcdir)/tests/freebsd/on-linux

.PHONY: lint-flags

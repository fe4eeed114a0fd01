AM_CPPFLAGS = -include config.h -I$(srcdir)/include $(NCURSES_CFLAGS) $(HWLOC_CFLAGS) $(INIH_CFLAGS) $(JANSSON_CFLAGS) \
	$(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS) $(HARDENING_CFLAGS)
AM_LDFLAGS = $(HARDENING_LDFLAGS)
GNUMAKEFLAGS = --no-print-directory
ARFLAGS = cr

# The program

bin_PROGRAMS = misstop
misstop_SOURCES = src/app/main.c
misstop_LDADD = libmisstop.a $(NCURSES_LIBS) $(HWLOC_LIBS) $(INIH_LIBS) $(JANSSON_LIBS)

# All but main(), so that the tests link what users run.
noinst_LIBRARIES = libmisstop.a
nodist_libmisstop_a_SOURCES = embedded_callgrind.c embedded_demo.c embedded_profiles.c embedded_themes.c
libmisstop_a_SOURCES = \
	src/app/app.h src/app/child.c src/app/child.h src/app/conflicts.c src/app/follower.c src/app/follower.h \
	src/app/live.c src/app/options.c src/app/options.h src/app/report.c src/app/run.h src/app/session.c \
	src/app/session.h src/app/subject.c src/app/summary.c src/app/summary.h src/app/summary_text.c src/app/watch.c \
	src/config/save.c src/config/selection.c src/config/settings.c \
	src/doctor/chase.c src/doctor/chase.h src/doctor/diagnose.c src/doctor/examine.c src/doctor/examine.h \
	src/doctor/expect.c src/doctor/expect.h src/doctor/judge.c src/doctor/os.h src/doctor/report.c \
	src/doctor/selftest.c src/doctor/selftest.h src/doctor/tally.c src/doctor/tally.h src/doctor/trials.c \
	src/explain/column.c src/explain/command.c src/explain/event.c src/explain/list.c src/explain/words.c \
	src/explain/words.h \
	src/machine/discover.c src/machine/machine.c \
	src/output/destination.c src/output/destination.h src/output/notes.c src/output/notes.h src/output/output.c \
	src/output/print_csv.c src/output/print_json.c src/output/print_prometheus.c src/output/print_text.c \
	src/output/printer.c src/output/printer.h src/output/series.c src/output/series.h \
	src/plan/bind.c src/plan/capacity.c src/plan/pack.c src/plan/plan.c src/plan/terms.h \
	src/profile/apply.c src/profile/catalog.c src/profile/column.c src/profile/event.c src/profile/formula.c \
	src/profile/library.c src/profile/load.c src/profile/loader.h src/profile/match.c src/profile/profile.c \
	src/profile/rename.c src/profile/resolve.c \
	src/record/emit.c src/record/emit.h src/record/fields.c src/record/fields.h src/record/format.c \
	src/record/format.h src/record/index.c src/record/index.h src/record/lines.c src/record/lines.h \
	src/record/read.h src/record/read_catalog.c src/record/read_frame.c src/record/read_machine.c \
	src/record/read_plan.c src/record/reader.c src/record/reader.h src/record/recorder.c src/record/replay.c \
	src/record/sink.c src/record/timeline.c src/record/timeline.h src/record/write.h src/record/write_frame.c \
	src/record/write_header.c \
	src/sampler/dead.c src/sampler/descriptors.c src/sampler/detune.c src/sampler/fit.c src/sampler/frame.c \
	src/sampler/live.c src/sampler/replan.c src/sampler/rhythm.c src/sampler/rhythm.h \
	src/sampler/sampler.c src/sampler/scale.c src/sampler/state.h \
	src/sampler/station.c src/sampler/stations.c src/sampler/task_rows.c src/sampler/trial.c src/sampler/trial.h \
	src/sampler/turns.c \
	src/source/demo.c src/source/demo_workload.c src/source/demo_workload.h src/source/encode.c \
	src/source/encode_custom.c src/source/encode_generic.c src/source/encode_private.h \
	src/source/simulator/callgrind.c src/source/simulator/callgrind.h src/source/simulator/ledger.c \
	src/source/simulator/ledger.h src/source/simulator/process.c src/source/simulator/process.h \
	src/source/simulator/simulator.c src/source/simulator/valgrind.c src/source/simulator/valgrind.h \
	src/source/simulator/watcher.c src/source/simulator/watcher.h \
	src/table/baseline.c src/table/evaluate.c src/table/evaluate.h src/table/gather.c src/table/gather.h \
	src/table/number.c src/table/sort.c src/table/table.c \
	src/ui/act_columns.c src/ui/act_move.c src/ui/act_time.c src/ui/actions.h src/ui/canvas.c src/ui/canvas.h \
	src/ui/colour.c src/ui/colour.h src/ui/columns.c src/ui/draw.c src/ui/draw.h src/ui/draw_detail.c \
	src/ui/draw_footer.c src/ui/draw_grid.c src/ui/draw_header.c src/ui/draw_heat.c src/ui/draw_pages.c \
	src/ui/grid_layout.c src/ui/grid_layout.h src/ui/grid_slots.c src/ui/grid_slots.h src/ui/heat_layout.c \
	src/ui/heat_layout.h src/ui/history.c src/ui/history.h src/ui/input.c src/ui/input.h src/ui/keys.c src/ui/keys.h \
	src/ui/panel_lists.c src/ui/panels.c src/ui/pieces.c src/ui/pieces.h src/ui/player.c src/ui/player.h \
	src/ui/prompt.c src/ui/role.h src/ui/rows.c src/ui/screen.c src/ui/screen.h src/ui/setup.c src/ui/terminal.c \
	src/ui/terminal.h src/ui/theme.c src/ui/theme.h src/ui/tree.c src/ui/ui.c src/ui/verdict.c src/ui/verdict.h \
	src/ui/widgets.c src/ui/widgets.h \
	src/util/alloc.c src/util/clean.c src/util/clock.c src/util/cpulist.c src/util/decode.c src/util/error.c \
	src/util/file.c src/util/idmap.c src/util/inifile.c src/util/privilege.c src/util/privilege_os.h \
	src/util/random.c src/util/signals.c src/util/spell.c src/util/text.c src/util/thread.c src/util/wakeup.c

if OS_LINUX
libmisstop_a_SOURCES += \
	src/doctor/linux.c \
	src/machine/linux/cpus.c src/machine/linux/identify.c src/machine/linux/pmus.c src/machine/linux/sysfs.h \
	src/source/encode_libpfm.c \
	src/source/linux/census.c src/source/linux/census.h src/source/linux/cpu_ledger.c src/source/linux/cpu_ledger.h \
	src/source/linux/follow.c src/source/linux/follow.h src/source/linux/follow_group.c src/source/linux/native.c \
	src/source/linux/perf.c src/source/linux/perf.h src/source/linux/procfs.c src/source/linux/procfs.h \
	src/source/linux/ring.c src/source/linux/ring.h src/source/linux/roster.c src/source/linux/roster.h \
	src/source/linux/tracker.c src/source/linux/tracker.h \
	src/util/linux_privilege.c
else
libmisstop_a_SOURCES += src/util/posix_privilege.c src/source/encode_without_libpfm.c src/source/without_tasks.c
endif

if OS_FREEBSD
libmisstop_a_SOURCES += \
	src/doctor/freebsd.c \
	src/machine/freebsd.c \
	src/source/freebsd/driver.c src/source/freebsd/hwpmc.c src/source/freebsd/naming.c src/source/freebsd/naming.h \
	src/source/freebsd/seating.c src/source/freebsd/seating.h
nodist_libmisstop_a_SOURCES += embedded_hwpmc_names.c
LIBS += -lpmc
endif

if OS_OTHER
libmisstop_a_SOURCES += src/doctor/other.c src/machine/other.c src/source/other.c
endif

# The files that are built into it

PROFILES = $(sort $(wildcard $(srcdir)/src/profile/cpus/*.ini $(srcdir)/src/profile/cpus/*/*.ini))
HWPMC_NAMES = $(sort $(wildcard $(srcdir)/src/profile/hwpmc/*.ini))
# In the order in which T goes through them.
THEMES = themes/default.ini themes/light.ini themes/colour-blind.ini themes/high-contrast.ini themes/mono.ini

EMBED = $(AM_V_GEN)$(SHELL) $(srcdir)/src/util/embed.sh $(basename $@) $(filter %.ini,$^) >$@.new && mv $@.new $@

embedded_callgrind.c: src/source/simulator/callgrind.ini
	$(EMBED)
embedded_demo.c: src/source/demo.ini
	$(EMBED)
embedded_hwpmc_names.c: $(HWPMC_NAMES) Makefile
	$(EMBED)
embedded_profiles.c: $(PROFILES) Makefile
	$(EMBED)
embedded_themes.c: $(THEMES) Makefile
	$(EMBED)

# What is installed with it

man1_MANS = doc/misstop.1
doc_DATA = $(wildcard $(srcdir)/doc/*.md $(srcdir)/doc/*.png)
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

EXTRA_DIST = LICENSE README.md quickstart debian doc include \
	src/profile/cpus src/profile/hwpmc src/source/demo.ini src/source/simulator/callgrind.ini src/util/embed.sh

dist-hook:
	chmod -R u+w $(distdir)
	find $(distdir) -name __pycache__ -prune -exec rm -r {} +

# Renewing the committed files that come from the program

manual-keys: print-keys$(EXEEXT)
	./print-keys >keys.roff
	sed -e '/^\.\\" BEGIN KEYS$$/,/^\.\\" END KEYS$$/{/ KEYS$$/!d;}' -e '/^\.\\" BEGIN KEYS$$/r keys.roff' \
		$(srcdir)/doc/misstop.1 >misstop.1.new
	mv misstop.1.new $(srcdir)/doc/misstop.1 && rm keys.roff

# Needs tmux, python3-pil and fonts-dejavu-core.
pictures: misstop$(EXEEXT)
	$(srcdir)/doc/take-pictures $(abs_builddir)/misstop$(EXEEXT)

saved-screens: tests/unit/saved_screens$(EXEEXT)
	srcdir='$(srcdir)' SAVE_SCREENS=1 ./tests/unit/saved_screens

update-cpus: tests/tools/cpu_table$(EXEEXT)
	tests/tools/cpu_table$(EXEEXT) <$(srcdir)/doc/cpus.md >cpus.md.new && mv cpus.md.new $(srcdir)/doc/cpus.md

CLEANFILES = $(nodist_libmisstop_a_SOURCES)

include tests/tests.mk

.PHONY: bench check-arm64 check-freebsd fuzz fuzzer lint-flags manual-keys pictures saved-screens soak update-cpus

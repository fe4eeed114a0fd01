libmisstop_a_SOURCES += \
	include/misstop/save.h \
	include/misstop/ui.h \
	src/config/save.c \
	src/ui/act_columns.c \
	src/ui/act_move.c \
	src/ui/act_time.c \
	src/ui/actions.h \
	src/ui/canvas.c \
	src/ui/canvas.h \
	src/ui/colour.c \
	src/ui/colour.h \
	src/ui/columns.c \
	src/ui/draw.c \
	src/ui/draw.h \
	src/ui/draw_detail.c \
	src/ui/draw_footer.c \
	src/ui/draw_grid.c \
	src/ui/draw_header.c \
	src/ui/draw_heat.c \
	src/ui/draw_pages.c \
	src/ui/grid_layout.c \
	src/ui/grid_layout.h \
	src/ui/grid_slots.c \
	src/ui/grid_slots.h \
	src/ui/heat_layout.c \
	src/ui/heat_layout.h \
	src/ui/history.c \
	src/ui/history.h \
	src/ui/input.c \
	src/ui/input.h \
	src/ui/keys.c \
	src/ui/keys.h \
	src/ui/panel_lists.c \
	src/ui/panels.c \
	src/ui/player.c \
	src/ui/player.h \
	src/ui/prompt.c \
	src/ui/role.h \
	src/ui/rows.c \
	src/ui/screen.c \
	src/ui/screen.h \
	src/ui/setup.c \
	src/ui/terminal.c \
	src/ui/terminal.h \
	src/ui/theme.c \
	src/ui/theme.h \
	src/ui/tree.c \
	src/ui/ui.c \
	src/ui/verdict.c \
	src/ui/verdict.h \
	src/ui/widgets.c \
	src/ui/widgets.h

# In the order in which T goes through them.
THEMES = themes/default.ini themes/light.ini themes/colour-blind.ini themes/high-contrast.ini themes/mono.ini

nodist_libmisstop_a_SOURCES += embedded_themes.c
embedded_themes.c: $(THEMES) Makefile
	$(AM_V_GEN)$(EMBED) embedded_themes $(srcdir) $(THEMES) >$@.new && mv $@.new $@

# Prints the manual page's list of keys.
check_PROGRAMS += print-keys
print_keys_SOURCES = src/ui/print_keys.c
print_keys_LDADD = $(misstop_LDADD)

STAGE = tests/unit/stage.c tests/unit/stage.h
UNIT_TESTS += tests/unit/save tests/unit/saved_screens tests/unit/screen tests/unit/screen_sweep tests/unit/theme \
	tests/unit/verdict
tests_unit_screen_SOURCES = tests/unit/screen.c $(STAGE)
tests_unit_screen_sweep_SOURCES = tests/unit/screen_sweep.c $(STAGE)
tests_unit_theme_SOURCES = tests/unit/theme.c $(STAGE)
tests_unit_saved_screens_SOURCES = tests/unit/saved_screens.c $(STAGE)
EXTRA_DIST += tests/screens tests/fixtures/config-v1.ini tests/fixtures/theme-v1.ini

saved-screens: tests/unit/saved_screens$(EXEEXT)
	srcdir='$(srcdir)' SAVE_SCREENS=1 ./tests/unit/saved_screens

.PHONY: saved-screens

# Needs tmux, python3-pil and fonts-dejavu-core.
pictures: misstop$(EXEEXT)
	$(srcdir)/doc/take-pictures $(abs_builddir)/misstop$(EXEEXT)

.PHONY: pictures

manual-keys: print-keys$(EXEEXT)
	./print-keys >keys.roff
	sed -e '/^\.\\" BEGIN KEYS$$/,/^\.\\" END KEYS$$/{/ KEYS$$/!d;}' -e '/^\.\\" BEGIN KEYS$$/r keys.roff' \
		$(srcdir)/doc/misstop.1 >misstop.1.new
	mv misstop.1.new $(srcdir)/doc/misstop.1 && rm keys.roff

.PHONY: manual-keys

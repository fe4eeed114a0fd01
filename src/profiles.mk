PROFILES = src/profile/cpus/base.ini

EXTRA_DIST += $(PROFILES)
nodist_libmisstop_a_SOURCES += embedded_profiles.c
embedded_profiles.c: $(PROFILES) Makefile
	$(AM_V_GEN)$(EMBED) embedded_profiles $(srcdir) $(PROFILES) >$@.new && mv $@.new $@

libmisstop_a_SOURCES += \
	src/doctor/chase.c \
	src/doctor/chase.h \
	src/doctor/diagnose.c \
	src/doctor/examine.c \
	src/doctor/examine.h \
	src/doctor/expect.c \
	src/doctor/expect.h \
	src/doctor/judge.c \
	src/doctor/os.h \
	src/doctor/report.c \
	src/doctor/selftest.c \
	src/doctor/selftest.h \
	src/doctor/tally.c \
	src/doctor/tally.h \
	src/doctor/trials.c \
	src/util/privilege.c \
	src/util/privilege_os.h

if OS_LINUX
libmisstop_a_SOURCES += src/doctor/linux.c src/util/linux_privilege.c
else
libmisstop_a_SOURCES += src/util/posix_privilege.c
endif

check_PROGRAMS += tests/doctor/modelled_selftest tests/doctor/run_chase
EXTRA_DIST += tests/arm64 tests/doctor/fail_allocation.c tests/fuzz tests/side-build

SIDE_ENVIRONMENT = srcdir='$(abs_srcdir)' MAKE='$(MAKE)'

fuzz:
	@$(SIDE_ENVIRONMENT) $(SHELL) $(srcdir)/tests/fuzz/run

# One of them, in the tree that `make fuzz` configures.
fuzzer: libmisstop.a
	$(COMPILE) -fsanitize=fuzzer $(LDFLAGS) -o fuzz-$(NAME) $(srcdir)/tests/fuzz/$(NAME).c $(misstop_LDADD) $(LIBS)

check-arm64:
	@$(SIDE_ENVIRONMENT) $(SHELL) $(srcdir)/tests/arm64/run

soak: misstop$(EXEEXT)
	@E2E='--capture=no soak.py' JOBS=0 $(SHELL) $(srcdir)/tests/run

clean-local: clean-side-builds
clean-side-builds:
	rm -rf side-builds

.PHONY: check-arm64 clean-side-builds fuzz fuzzer soak

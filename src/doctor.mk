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

libmisstop_a_SOURCES += \
	src/doctor/diagnose.c \
	src/doctor/examine.c \
	src/doctor/examine.h \
	src/doctor/os.h \
	src/doctor/report.c \
	src/doctor/trials.c \
	src/util/privilege.c \
	src/util/privilege_os.h

if OS_LINUX
libmisstop_a_SOURCES += src/doctor/linux.c src/util/linux_privilege.c
else
libmisstop_a_SOURCES += src/util/posix_privilege.c
endif

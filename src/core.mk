libmisstop_a_SOURCES += \
	src/util/alloc.c \
	src/util/clean.c \
	src/util/clock.c \
	src/util/cpulist.c \
	src/util/decode.c \
	src/util/error.c \
	src/util/file.c \
	src/util/inifile.c \
	src/util/spell.c \
	src/util/text.c \
	src/util/wakeup.c \
	src/machine/discover.c \
	src/machine/machine.c \
	src/profile/column.c \
	src/profile/formula.c

if OS_LINUX
libmisstop_a_SOURCES += \
	src/machine/linux/cpus.c \
	src/machine/linux/identify.c \
	src/machine/linux/pmus.c \
	src/machine/linux/sysfs.h
endif

libmisstop_a_SOURCES += \
	src/doctor/os.h \
	src/util/privilege.c \
	src/util/privilege_os.h

if OS_LINUX
libmisstop_a_SOURCES += src/util/linux_privilege.c
else
libmisstop_a_SOURCES += src/util/posix_privilege.c
endif

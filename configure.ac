AC_INIT([misstop], [1.0.0])
AC_CONFIG_SRCDIR([src/app/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([NCURSES], [ncursesw])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0])
PKG_CHECK_MODULES([INIH], [inih])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_SEARCH_LIBS([sqrt], [m])
AC_SEARCH_LIBS([dlopen], [dl])

AS_CASE([$host_os], [linux*], [platform=linux], [freebsd*], [platform=freebsd], [platform=other])
AM_CONDITIONAL([OS_LINUX], [test "$platform" = linux])
AM_CONDITIONAL([OS_FREEBSD], [test "$platform" = freebsd])
AM_CONDITIONAL([OS_OTHER], [test "$platform" = other])

dnl libpfm4 is loaded at run time, when a name needs it, so the build takes only its header.
AC_CHECK_HEADER([perfmon/pfmlib.h], [have_libpfm=yes], [have_libpfm=no])
AS_IF([test "$platform" = linux && test "$have_libpfm" = no],
      [AC_MSG_ERROR([libpfm4's headers are missing; on Debian, install libpfm4-dev])])
AM_CONDITIONAL([HAVE_LIBPFM], [test "$platform" = linux])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_PREREQ([2.69])
AC_INIT([Tideway], [0.2.0], [], [tideway])
AC_CONFIG_SRCDIR([include/tideway.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
m4_pattern_forbid([^TDW_], [a macro in m4/ is missing])

# Autoconf gives a compiler other than GNU's -g alone, which turns its optimisation off.
: "${CFLAGS=-O2 -g}" "${FCFLAGS=-O2 -g}"
TDW_PROG_MPICC
TDW_PROG_MPICXX
TDW_PROG_MPIFC
AM_PROG_AR
LT_INIT
# libtool misreads what mpifort links, and has no need of it: the wrapper does the linking.
postdeps_FC=
PKG_PROG_PKG_CONFIG

TDW_CHECK_SYSTEM
TDW_CHECK_IEEE
TDW_CHECK_MPI
TDW_CHECK_HWLOC
AC_OPENMP
TDW_WARNINGS

PKG_CHECK_MODULES([JANSSON], [jansson], [have_jansson=yes], [have_jansson=no])
AM_CONDITIONAL([HAVE_JANSSON], [test "$have_jansson" = yes])
AS_IF([test "$have_jansson" = no], [TDW_LEAVE_OUT([tideway-info, tideway-trisolve and tideway-sweep], [libjansson-dev])])

TDW_CHECK_METIS
TDW_CHECK_PETSC

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AS_IF([test "$have_cmocka" = no], [TDW_LEAVE_OUT([the library's tests], [libcmocka-dev])])

TDW_BENCH

TDW_MAN_PAGES
TDW_RECORD_WRAPPER([MPICC_PATH], [$CC])
TDW_RECORD_WRAPPER([MPICXX_PATH], [$CXX])
TDW_RECORD_WRAPPER([MPIFC_PATH], [$FC])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
TDW_REPORT_LEFT_OUT

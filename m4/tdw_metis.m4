# TDW_CHECK_METIS: set METIS_CFLAGS, METIS_LIBS and HAVE_METIS, or leave tideway-sweep out.
AC_DEFUN([TDW_CHECK_METIS], [
AC_ARG_WITH([metis], [AS_HELP_STRING([--with-metis=PREFIX], [where METIS 5 is installed])])
AS_CASE([$with_metis],
  [""|yes|no], [METIS_CFLAGS= METIS_LIBS=-lmetis],
  [METIS_CFLAGS="-I$with_metis/include" METIS_LIBS="-L$with_metis/lib -lmetis"])

have_metis=no
AS_IF([test "$with_metis" != no], [
  AC_MSG_CHECKING([for METIS 5])
  tdw_cflags=$CFLAGS tdw_libs=$LIBS
  CFLAGS="$CFLAGS $METIS_CFLAGS" LIBS="$METIS_LIBS -lm $LIBS"
  AC_LINK_IFELSE(
    [AC_LANG_PROGRAM([[#include <metis.h>]],
       [[idx_t options[METIS_NOPTIONS]; return METIS_SetDefaultOptions(options);]])],
    [have_metis=yes])
  CFLAGS=$tdw_cflags LIBS=$tdw_libs
  AC_MSG_RESULT([$have_metis])
  AS_IF([test -n "$with_metis" && test "$have_metis" = no],
    [AC_MSG_ERROR([--with-metis: METIS 5 was not found. Install libmetis-dev (Debian, Ubuntu) or metis-devel (Fedora), or check the prefix.])])])

AS_IF([test "$have_metis" = no], [TDW_LEAVE_OUT([tideway-sweep], [libmetis-dev])])
AM_CONDITIONAL([HAVE_METIS], [test "$have_metis" = yes])
AC_SUBST([METIS_CFLAGS])
AC_SUBST([METIS_LIBS])
])

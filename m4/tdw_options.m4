# TDW_WARNINGS: WARNING_CFLAGS holds strict warnings as errors under --enable-werror.
AC_DEFUN([TDW_WARNINGS], [
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [strict warnings, as errors])])
WARNING_CFLAGS=-Wall WARNING_CXXFLAGS=-Wall
AS_IF([test "$enable_werror" = yes], [
  WARNING_CXXFLAGS="-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Werror"
  WARNING_CFLAGS="$WARNING_CXXFLAGS -Wstrict-prototypes -Wmissing-prototypes -Wvla"
  AS_IF([test "$ac_cv_fc_compiler_gnu" = yes], [WARNING_FCFLAGS="-std=f2008 -Wall -Werror"])])
AC_SUBST([WARNING_FCFLAGS])
AC_SUBST([WARNING_CFLAGS])
AC_SUBST([WARNING_CXXFLAGS])
])

# TDW_LEAVE_OUT(WHAT, PACKAGE): note a part that is not built, for TDW_REPORT_LEFT_OUT.
AC_DEFUN([TDW_LEAVE_OUT], [tdw_left_out="$tdw_left_out
  $1: install $2"])

AC_DEFUN([TDW_REPORT_LEFT_OUT], [
AS_IF([test -n "$tdw_left_out"], [AC_MSG_NOTICE([left out of this build:$tdw_left_out])])
])

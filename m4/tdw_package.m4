# TDW_MAN_PAGES: a tarball has the pages in man/. Otherwise help2man makes them by running --help.
AC_DEFUN([TDW_MAN_PAGES], [
AC_CHECK_PROG([HELP2MAN], [help2man], [help2man])
have_man_pages=yes
AS_IF([test ! -d "$srcdir/man" && { test -z "$HELP2MAN" || test "$cross_compiling" = yes; }],
  [have_man_pages=no
   TDW_LEAVE_OUT([the man pages], [help2man])])
AM_CONDITIONAL([HAVE_MAN_PAGES], [test "$have_man_pages" = yes])
])

# TDW_RECORD_WRAPPER(VARIABLE, COMPILER): the full path of a wrapper, with which the installed
# pkg-config and CMake files lead their users to the same MPI. A Cray's have plain names.
AC_DEFUN([TDW_RECORD_WRAPPER], [
$1=
for tdw_word in $2; do
  AS_CASE([`basename -- "$tdw_word"`], [mpi*|cc|CC|ftn], [$1=`command -v "$tdw_word"`])
done
AC_SUBST([$1])
])

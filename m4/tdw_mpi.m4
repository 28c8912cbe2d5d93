# TDW_PROG_MPICC: compile with MPI's wrapper, from MPICC, else CC, else the path.
AC_DEFUN([TDW_PROG_MPICC], [
AC_ARG_VAR([MPICC], [MPI's C compiler wrapper])
AC_ARG_VAR([MPIRUN], [MPI's launcher, for the tests])
AS_IF([test -n "$MPICC"], [CC=$MPICC])
AC_PROG_CC([mpicc cc gcc clang])
AC_CHECK_PROGS([MPIRUN], [mpirun mpiexec], [mpirun])
])

# TDW_CHECK_MPI: stop unless the compiler can link MPI 3.
AC_DEFUN([TDW_CHECK_MPI], [
AC_MSG_CHECKING([for MPI 3])
AC_LINK_IFELSE(
  [AC_LANG_PROGRAM([[#include <mpi.h>]], [[return MPI_Win_sync(MPI_WIN_NULL);]])],
  [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   AC_MSG_ERROR([$CC cannot link MPI 3. Install libopenmpi-dev (Debian, Ubuntu) or openmpi-devel (Fedora), or set MPICC to your MPI's wrapper.])])
])

# TDW_WRAPPER_BESIDE(VARIABLE, USUAL, INTEL, CLASSIC-INTEL, CRAY): unless the variable is set, name
# another language's wrapper after the C one, keeping its folder and suffix.
AC_DEFUN([TDW_WRAPPER_BESIDE], [
AS_IF([test -z "$$1"], [
  AS_CASE([$CC],
    [*mpiicx*], [$1=`echo "$CC" | sed 's/\(.*\)mpiicx/\1$3/'`],
    [*mpiicc*], [$1=`echo "$CC" | sed 's/\(.*\)mpiicc/\1$4/'`],
    [*mpicc*], [$1=`echo "$CC" | sed 's/\(.*\)mpicc/\1$2/'`],
    [cc|*/cc], [AS_IF([test -n "$CRAYPE_VERSION"], [$1=`echo "$CC" | sed 's/cc$/$5/'`])])])
])

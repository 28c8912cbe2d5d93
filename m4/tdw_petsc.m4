# TDW_CHECK_PETSC: set PETSC_CFLAGS, PETSC_LIBS and BUILD_PETSC, or leave the plug-in out.
# PETSc's headers refuse an MPI other than its own, so the test also finds that.
AC_DEFUN([TDW_CHECK_PETSC], [
AC_ARG_WITH([petsc], [AS_HELP_STRING([--with-petsc=PREFIX],
  [where PETSc 3.18 or later is installed, or its PETSC_DIR/PETSC_ARCH])])
AS_CASE([$with_petsc], [""|yes|no], [tdw_petsc=petsc], [tdw_petsc=$with_petsc/lib/pkgconfig/petsc.pc])

have_petsc=no
AS_IF([test "$with_petsc" != no && test "$enable_shared" = yes], [
  AC_MSG_CHECKING([for PETSc 3.18 or later])
  PETSC_CFLAGS=`$PKG_CONFIG --cflags-only-I "$tdw_petsc" 2>&AS_MESSAGE_LOG_FD | sed 's/^/ /; s/ -I/ -isystem /g'`
  PETSC_LIBS=`$PKG_CONFIG --libs "$tdw_petsc" 2>&AS_MESSAGE_LOG_FD`
  tdw_folder=`$PKG_CONFIG --variable=libdir "$tdw_petsc" 2>&AS_MESSAGE_LOG_FD`
  tdw_cflags=$CFLAGS tdw_libs=$LIBS
  CFLAGS="$CFLAGS $PETSC_CFLAGS" LIBS="$PETSC_LIBS $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <petsc/private/pcimpl.h>
#if PETSC_VERSION_LT(3, 18, 0) || !(defined PETSC_USE_REAL_DOUBLE || defined PETSC_USE_REAL_SINGLE)
#error
#endif]], [[return PCRegister("", 0);]])], [have_petsc=yes])
  CFLAGS=$tdw_cflags LIBS=$tdw_libs
  PETSC_LIBS="$PETSC_LIBS -Wl,-rpath,$tdw_folder"
  AC_MSG_RESULT([$have_petsc])])

AS_IF([test "$have_petsc" = no], [
  PETSC_CFLAGS= PETSC_LIBS=
  AS_CASE([$with_petsc], [""|no], [TDW_LEAVE_OUT([the PETSc plug-in], [libpetsc-real-dev])],
    [AC_MSG_ERROR([--with-petsc needs shared libraries, and PETSc 3.18 or later in single or double precision, built with this MPI. Install libpetsc-real-dev (Debian, Ubuntu), or check the prefix.])])])
AM_CONDITIONAL([BUILD_PETSC], [test "$have_petsc" = yes])
AC_SUBST([PETSC_CFLAGS])
AC_SUBST([PETSC_LIBS])
])

# TDW_FIND_SPARSE_PEERS: for tideway-bench, whose matrices are real and in double precision.
AC_DEFUN([TDW_FIND_SPARSE_PEERS], [
have_real_petsc=no have_mkl=no
AS_IF([test "$have_petsc" = yes], [
  TDW_TRY_CXX([PETSc with real doubles], [$PETSC_CFLAGS $MPI_CXX_CPPFLAGS], [$PETSC_LIBS],
    [#include <petscsys.h>], [PetscScalar *scalar = (double *)0;], [have_real_petsc=yes])])
AS_IF([test "$have_metis" = yes], [AC_DEFINE([HAVE_METIS], [1], [Whether METIS is installed.])])

AC_ARG_WITH([mkl], [AS_HELP_STRING([--with-mkl=PREFIX],
  [where MKL is installed, as a peer for tideway-bench])])
AS_CASE([$with_mkl], [""|no], [], [
  AC_SUBST([MKL_CPPFLAGS], ["-isystem $with_mkl/include"])
  # In one word, so that libtool keeps them in order. They call each other without saying so.
  AC_SUBST([MKL_LIBS], ["-Wl,-L$with_mkl/lib,-rpath,$with_mkl/lib,--push-state,--no-as-needed,-lmkl_intel_lp64,-lmkl_gnu_thread,-lmkl_core,-lgomp,--pop-state"])
  TDW_TRY_CXX([MKL], [-fopenmp $MKL_CPPFLAGS], [$MKL_LIBS], [#include <mkl.h>],
    [return mkl_get_max_threads();], [have_mkl=yes],
    [AC_MSG_ERROR([--with-mkl: $with_mkl does not hold MKL's libraries and headers])])])
])

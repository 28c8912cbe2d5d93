# TDW_PROG_MPIFC: compile Fortran with MPI's wrapper, from MPIFC, else FC, else the one beside the
# C wrapper. Fortran is optional: have_mpifc and HAVE_MPIFC say whether it links mpi_f08. Call this
# before LT_INIT.
AC_DEFUN([TDW_PROG_MPIFC], [
AC_REQUIRE([TDW_PICK_MPIFC])
AC_LANG_PUSH([Fortran])
ac_ext=f90
AC_MSG_CHECKING([whether ${FC:-a Fortran compiler} links mpi_f08])
# FC=no makes libtool skip its own checks of Fortran.
AC_LINK_IFELSE([AC_LANG_PROGRAM([], [[
      use mpi_f08
      call MPI_Finalize()]])],
  [have_mpifc=yes], [have_mpifc=no FC=no])
AC_MSG_RESULT([$have_mpifc])
AS_IF([test "$have_mpifc" = yes], [TDW_FC_RECURSIVE])
AC_LANG_POP([Fortran])
AS_IF([test "$have_mpifc" = yes],
  [AC_DEFINE([HAVE_MPIFC], [1], [Whether the Fortran module is built.])
   AC_FC_LIBRARY_LDFLAGS],
  [TDW_LEAVE_OUT([the Fortran module], [gfortran, or set MPIFC to a wrapper that has mpi_f08])])
AM_CONDITIONAL([HAVE_MPIFC], [test "$have_mpifc" = yes])
])

# TDW_FC_RECURSIVE: RECURSIVE_FCFLAGS is the flag that keeps local arrays on the stack, where each
# thread has its own. These are GNU's, Intel's, NVIDIA's, Cray's and IBM's. A warning counts as a
# refusal, as some compilers only warn of a flag that they do not know.
AC_DEFUN([TDW_FC_RECURSIVE], [
AC_MSG_CHECKING([for the flag that makes Fortran procedures recursive])
tdw_saved_flags=$FCFLAGS tdw_saved_werror=$ac_fc_werror_flag ac_fc_werror_flag=yes
for tdw_flag in -frecursive -recursive -Mrecursive -eR -qnosave; do
  FCFLAGS=$tdw_flag
  AC_COMPILE_IFELSE([AC_LANG_PROGRAM()], [AC_SUBST([RECURSIVE_FCFLAGS], [$tdw_flag])
    break])
done
FCFLAGS=$tdw_saved_flags ac_fc_werror_flag=$tdw_saved_werror
AC_MSG_RESULT([${RECURSIVE_FCFLAGS:-none}])
])

# Apart, so that it runs before the checks that would otherwise pick a compiler themselves.
AC_DEFUN([TDW_PICK_MPIFC], [
AC_ARG_VAR([MPIFC], [MPI's Fortran compiler wrapper, or no])
AS_IF([test -n "$MPIFC"], [FC=$MPIFC])
TDW_WRAPPER_BESIDE([FC], [mpifort], [mpiifx], [mpiifort], [ftn])
AC_PROG_FC([mpifort mpif90 ftn])
])

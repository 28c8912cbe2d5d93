# TDW_PROG_MPICXX: compile C++ with MPI's wrapper, from MPICXX, else CXX, else the one beside the
# C wrapper. C++ is optional: have_mpicxx and HAVE_MPICXX say whether it links MPI. Call this
# before LT_INIT. CXXFLAGS gets no default, so each part picks its own optimisation.
AC_DEFUN([TDW_PROG_MPICXX], [
AC_REQUIRE([TDW_PICK_MPICXX])

# MPI's own C++ bindings are obsolete, slow to compile and not clean under warnings.
AC_SUBST([MPI_CXX_CPPFLAGS], ["-DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX"])
AC_MSG_CHECKING([whether $CXX links MPI])
AC_LANG_PUSH([C++])
# CXX=no makes libtool skip its own checks of C++, which would stop configure.
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[return MPI_Finalize();]])],
  [have_mpicxx=yes], [have_mpicxx=no CXX=no])
AC_LANG_POP([C++])
AC_MSG_RESULT([$have_mpicxx])
AS_IF([test "$have_mpicxx" = no],
  [TDW_LEAVE_OUT([the C++ example and tests], [g++, or set MPICXX to your MPI's wrapper])])
AM_CONDITIONAL([HAVE_MPICXX], [test "$have_mpicxx" = yes])
])

# Apart, so that it runs before the checks that would otherwise pick a compiler themselves.
AC_DEFUN([TDW_PICK_MPICXX], [
AC_ARG_VAR([MPICXX], [MPI's C++ compiler wrapper])
AS_IF([test -n "$MPICXX"], [CXX=$MPICXX])
TDW_WRAPPER_BESIDE([CXX], [mpicxx], [mpiicpx], [mpiicpc], [CC])
: "${CXXFLAGS=}"
AC_PROG_CXX([mpicxx c++ g++ clang++])
])

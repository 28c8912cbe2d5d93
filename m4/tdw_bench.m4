# TDW_BENCH: under --enable-bench, build tideway-bench with the peers that are installed.
AC_DEFUN([TDW_BENCH], [
AC_ARG_ENABLE([bench], [AS_HELP_STRING([--enable-bench], [build and install tideway-bench])])
AC_ARG_WITH([taskflow], [AS_HELP_STRING([--with-taskflow=PREFIX],
  [where Taskflow is installed, as a peer for tideway-bench])])
AC_ARG_WITH([kokkos], [AS_HELP_STRING([--with-kokkos=PREFIX],
  [where Kokkos with its OpenMP back end is installed, as a peer for tideway-bench])])

AS_IF([test "$enable_bench" = yes], [
  AS_IF([test "$have_jansson" = no], [AC_MSG_ERROR([--enable-bench needs libjansson-dev])])
  AS_IF([test "$have_mpicxx" = no],
    [AC_MSG_ERROR([--enable-bench needs MPI's C++ wrapper. Install g++, or set MPICXX.])])
  AC_LANG_PUSH([C++])
  TDW_TRY_CXX([OpenMP 5], [-std=c++17 -fopenmp], [], [#include <omp.h>],
    [return omp_pause_resource_all(omp_pause_soft);], [],
    [AC_MSG_ERROR([--enable-bench needs C++17 and OpenMP 5: GCC 9, or Clang with libomp-dev])])
  PKG_CHECK_MODULES([TBB], [tbb >= 2021], [have_tbb=yes], [have_tbb=no])
  TDW_TRY_CXX([pthreadpool], [], [-lpthreadpool], [#include <pthreadpool.h>],
    [pthreadpool_destroy(nullptr);], [have_pthreadpool=yes], [have_pthreadpool=no])
  TDW_FIND_STARPU
  TDW_FIND_LIBOMP
  TDW_FIND_TASKFLOW
  TDW_FIND_KOKKOS
  TDW_FIND_SPARSE_PEERS
  AC_LANG_POP([C++])])

AM_CONDITIONAL([BUILD_BENCH], [test "$enable_bench" = yes])
TDW_PEER([TBB], [$have_tbb], [oneTBB], [libtbb-dev])
TDW_PEER([PTHREADPOOL], [$have_pthreadpool], [pthreadpool], [libpthreadpool-dev])
TDW_PEER([STARPU], [$have_starpu], [StarPU-MPI], [libstarpu-dev, built with the same MPI])
TDW_PEER([LIBOMP], [$have_libomp], [libomp], [libomp-dev, and build shared libraries with GCC])
TDW_PEER([TASKFLOW], [$have_taskflow], [Taskflow], [it and give --with-taskflow=PREFIX])
TDW_PEER([PETSC], [$have_real_petsc], [PETSc], [libpetsc-real-dev, which P2 and P3 need too])
TDW_PEER([MKL], [$have_mkl], [MKL], [it and give --with-mkl=PREFIX])
TDW_PEER([KOKKOS], [$have_kokkos], [Kokkos], [it with OpenMP and give --with-kokkos=PREFIX])
])

# TDW_PEER(ID, FOUND, NAME, PACKAGE): set HAVE_ID for make and the compiler, or note the gap.
AC_DEFUN([TDW_PEER], [
AM_CONDITIONAL([HAVE_$1], [test "$2" = yes])
AS_CASE([$2],
  [yes], [AC_DEFINE([HAVE_$1], [1], [Whether $3 is a peer of tideway-bench.])],
  [no], [TDW_LEAVE_OUT([the benchmark's peer $3], [$4])])
])

# TDW_TRY_CXX(WHAT, FLAGS, LIBRARIES, PROLOGUE, BODY, IF-LINKED, IF-NOT)
AC_DEFUN([TDW_TRY_CXX], [
AC_MSG_CHECKING([for $1])
tdw_cxxflags=$CXXFLAGS tdw_libs=$LIBS
CXXFLAGS="$2 $CXXFLAGS" LIBS="$3 $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[$4]], [[$5]])], [tdw_linked=yes], [tdw_linked=no])
CXXFLAGS=$tdw_cxxflags LIBS=$tdw_libs
AC_MSG_RESULT([$tdw_linked])
AS_IF([test "$tdw_linked" = yes], [$6], [$7])
])

# A StarPU that was built with another MPI would link, and then crash: hence --without-starpu.
AC_DEFUN([TDW_FIND_STARPU], [
AC_ARG_WITH([starpu], [AS_HELP_STRING([--without-starpu],
  [leave this peer out of tideway-bench, as when it was built with another MPI])])
PKG_CHECK_MODULES([STARPU], [starpumpi-1.4], [have_starpu=yes],
  [PKG_CHECK_MODULES([STARPU], [starpumpi-1.3], [have_starpu=yes], [have_starpu=no])])
STARPU_CFLAGS=`echo " $STARPU_CFLAGS" | sed 's/ -I/ -isystem /g'`
AS_IF([test "$with_starpu" = no], [have_starpu=no STARPU_LIBS=])
])

# Clang's own runtime is libomp, so only GCC needs it as a second one. Debian calls it libomp5.
AC_DEFUN([TDW_FIND_LIBOMP], [
have_libomp=no
AS_IF([test "$enable_shared" = yes], [
  for tdw_library in -lomp -lomp5; do
    TDW_TRY_CXX([$tdw_library beside libgomp], [], [$tdw_library], [
#ifdef __clang__
#error
#endif
extern "C" int kmp_get_blocktime();], [return kmp_get_blocktime();],
      [have_libomp=yes; AC_SUBST([LIBOMP_LIBS], [$tdw_library]) break])
  done])
])

# Taskflow 4 needs C++20. Its header is only looked for, as it takes long to compile.
AC_DEFUN([TDW_FIND_TASKFLOW], [
AS_CASE([$with_taskflow], [""|yes|no], [], [TASKFLOW_CPPFLAGS="-isystem $with_taskflow/include"])
AC_SUBST([TASKFLOW_CPPFLAGS])
have_taskflow=no
AS_IF([test "$with_taskflow" != no], [
  TDW_TRY_CXX([Taskflow], [-std=c++20 $TASKFLOW_CPPFLAGS], [], [
#if !__has_include(<taskflow/taskflow.hpp>)
#error
#endif], [], [have_taskflow=yes],
    [AS_IF([test -n "$with_taskflow"],
      [AC_MSG_ERROR([--with-taskflow needs C++20 and $with_taskflow/include/taskflow/taskflow.hpp])])])])
])

AC_DEFUN([TDW_FIND_KOKKOS], [
AS_CASE([$with_kokkos], [""|no], [have_kokkos=no], [
  AC_SUBST([KOKKOS_CPPFLAGS], ["-isystem $with_kokkos/include"])
  tdw_folder=$with_kokkos/lib
  AS_IF([test -d "$with_kokkos/lib64"], [tdw_folder=$with_kokkos/lib64])
  AC_SUBST([KOKKOS_LIBS], ["-L$tdw_folder -Wl,-rpath,$tdw_folder -lkokkoscore"])
  TDW_TRY_CXX([Kokkos with OpenMP], [-std=c++20 -fopenmp $KOKKOS_CPPFLAGS], [$KOKKOS_LIBS -ldl], [
#include <Kokkos_Macros.hpp>
#ifndef KOKKOS_ENABLE_OPENMP
#error
#endif], [], [have_kokkos=yes],
    [AC_MSG_ERROR([--with-kokkos: $with_kokkos holds no Kokkos built with -DKokkos_ENABLE_OPENMP=ON])])])
])

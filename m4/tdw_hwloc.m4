# TDW_CHECK_HWLOC: set HWLOC_CFLAGS and HWLOC_LIBS from --with-hwloc or pkg-config, or stop.
AC_DEFUN([TDW_CHECK_HWLOC], [
AC_ARG_WITH([hwloc], [AS_HELP_STRING([--with-hwloc=PREFIX], [where hwloc 2 is installed])])
AS_CASE([$with_hwloc],
  [no], [AC_MSG_ERROR([Tideway needs hwloc])],
  [""|yes], [PKG_CHECK_MODULES([HWLOC], [hwloc >= 2], [], [HWLOC_LIBS=-lhwloc])],
  [AS_IF([test ! -f "$with_hwloc/include/hwloc.h"],
     [AC_MSG_ERROR([--with-hwloc: $with_hwloc/include/hwloc.h does not exist])])
   HWLOC_CFLAGS="-I$with_hwloc/include"
   tdw_folder=$with_hwloc/lib
   AS_IF([test -d "$with_hwloc/lib64"], [tdw_folder=$with_hwloc/lib64])
   HWLOC_LIBS="-L$tdw_folder -lhwloc"
   # So that programs load this hwloc, with no LD_LIBRARY_PATH. Only libtool takes the flag.
   AS_IF([test "$with_hwloc" != /usr], [HWLOC_RUN_PATH="-R$tdw_folder"])])
AC_SUBST([HWLOC_RUN_PATH])

AC_MSG_CHECKING([for hwloc 2])
tdw_cflags=$CFLAGS tdw_libs=$LIBS
CFLAGS="$CFLAGS $HWLOC_CFLAGS" LIBS="$HWLOC_LIBS $LIBS"
AC_LINK_IFELSE(
  [AC_LANG_PROGRAM([[#include <hwloc.h>]], [[return hwloc_get_api_version() + HWLOC_OBJ_L3CACHE;]])],
  [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   AC_MSG_ERROR([hwloc 2 was not found. Install libhwloc-dev (Debian, Ubuntu) or hwloc-devel (Fedora), or give --with-hwloc=PREFIX.])])
CFLAGS=$tdw_cflags LIBS=$tdw_libs
])

# TDW_CHECK_SYSTEM: stop unless the kernel and the C library have what the runtime is built on.
AC_DEFUN([TDW_CHECK_SYSTEM], [
TDW_REQUIRE([Linux's futexes and system calls], [
#include <linux/futex.h>
#include <linux/magic.h>
#include <sys/syscall.h>
#include <unistd.h>], [return syscall(SYS_futex, 0, FUTEX_WAKE, 0) + syscall(SYS_gettid);],
  [Tideway needs Linux and its headers: linux-libc-dev (Debian, Ubuntu) or kernel-headers (Fedora).])
TDW_REQUIRE([femode_t], [
#include <fenv.h>], [femode_t mode; return fegetmode(&mode) + fesetmode(&mode);],
  [Workers take on the caller's floating-point mode through it. Use glibc 2.25 or later.])
])

# TDW_REQUIRE(WHAT, PROLOGUE, BODY, ADVICE)
AC_DEFUN([TDW_REQUIRE], [
AC_MSG_CHECKING([for $1])
tdw_libs=$LIBS
LIBS="-lm $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#define _GNU_SOURCE 1$2]], [[$3]])], [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   AC_MSG_ERROR([this system lacks $1. $4])])
LIBS=$tdw_libs
])

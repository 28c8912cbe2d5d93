# TDW_CHECK_IEEE: find IEEE_CFLAGS, which follow the user's flags and take back any licence to bend
# IEEE arithmetic, or stop if that cannot be done. Makefile.am applies them.
AC_DEFUN([TDW_CHECK_IEEE], [
AC_MSG_CHECKING([for flags that keep IEEE arithmetic])
tdw_cflags=$CFLAGS tdw_ldflags=$LDFLAGS tdw_libs=$LIBS
IEEE_CFLAGS=
# Intel's first, then those of GCC and Clang. Contraction to FMA, which would make results depend on
# the instruction set, comes last because the others switch it on again.
for tdw_flag in -fp-model=precise -fno-fast-math -fno-unsafe-math-optimizations \
    -fno-cx-limited-range -ffp-contract=off; do
  CFLAGS="-Werror $IEEE_CFLAGS $tdw_flag"
  # They are also given to links, where some would draw a warning.
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([[int main(void) { return 0; }]])],
    [AS_IF([$CC $CFLAGS -o conftest$EXEEXT conftest.$OBJEXT >&AS_MESSAGE_LOG_FD 2>&1],
      [IEEE_CFLAGS="${IEEE_CFLAGS:+$IEEE_CFLAGS }$tdw_flag"])])
done
AC_MSG_RESULT([${IEEE_CFLAGS:-none}])
AC_SUBST([IEEE_CFLAGS])

AC_MSG_CHECKING([whether arithmetic then follows IEEE 754])
AS_CASE([" $CC $tdw_cflags $LDFLAGS "], [*" -Ofast "*], [tdw_flag=-O3], [tdw_flag=])
CFLAGS="-std=c11 $tdw_cflags $tdw_flag $IEEE_CFLAGS" LDFLAGS="$LDFLAGS $tdw_flag $IEEE_CFLAGS"
LIBS="-lm $LIBS"
AC_LINK_IFELSE([AC_LANG_SOURCE([TDW_IEEE_PROBE])],
  [tdw_broken=
   # Where the program cannot run, as when it is built for other nodes, compiling it has to do.
   AS_IF([test "$cross_compiling" != yes], [tdw_broken=`./conftest$EXEEXT 2>&AS_MESSAGE_LOG_FD`])],
  [tdw_broken=" it computes in excess precision, or stays in a fast-math mode;"])
CFLAGS=$tdw_cflags LDFLAGS=$tdw_ldflags LIBS=$tdw_libs
AS_IF([test -z "$tdw_broken"], [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   AC_MSG_ERROR([$CC does not follow IEEE 754 with these flags:$tdw_broken Tideway's sums and minima would be wrong. Remove the flag that allows this from CFLAGS and LDFLAGS, or add the compiler's flag for strict arithmetic.])])
])

# A program that prints what the compiler gets wrong.
AC_DEFUN([TDW_IEEE_PROBE], [[
#include <float.h>
#include <math.h>
#include <stdio.h>
#if defined __FAST_MATH__ || (defined __FINITE_MATH_ONLY__ && __FINITE_MATH_ONLY__) || \
    FLT_EVAL_METHOD == 2
#error
#endif
static volatile double large = 1e17, one = 1, zero = 0, tiny = DBL_MIN, odd = 1 + 0x1p-30, five = 5;
static void require(int holds, const char *fault)
{
    if (!holds)
        printf(" %s;", fault);
}
int main(void)
{
    double big = large, not_a_number = zero / zero, minus_zero = -zero, x = odd;
    volatile double square = x * x, half_tiny = tiny / 2, three = 3;
    require((one + big) - big == 0, "it reorders sums");
    require(isnan(not_a_number) && isinf(one / zero), "it assumes that there is no NaN or infinity");
    require(!signbit(minus_zero + 0.0), "it ignores the sign of zero");
    require(odd * odd - square == 0, "it fuses products with sums");
    require(five / 3 == five / three, "it multiplies by reciprocals");
    require(half_tiny * 2 == tiny, "it flushes small numbers to zero");
    require(sizeof 0.1 == sizeof(double), "it rounds constants to single precision");
    return 0;
}
]])

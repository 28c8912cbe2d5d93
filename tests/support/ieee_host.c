/* A program with ordinary flags, for a library that was built with others. See ./dev flags. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <tideway.h>

enum { COUNT = 90000 };

static int failures;

static void require(int holds, const char *promise)
{
    if (!holds) {
        printf("FAILED: %s\n", promise);
        failures++;
    }
}

int main(void)
{
    static double values[COUNT];
    volatile double tiny = DBL_MIN, half = tiny / 2;
    require(half * 2 == tiny, "loading the library leaves subnormal numbers on");

    double result = 0;
    for (int k = 0; k < COUNT; k++)
        values[k] = (double[]){0x1p60, 3, -0x1p60}[k % 3];
    require(tdw_reproducible_sum(NULL, TDW_SCOPE_SERIAL, values, COUNT, &result) == TDW_OK &&
                result == COUNT,
            "a reproducible sum is exact");

    values[COUNT / 7] = NAN;
    require(tdw_min(NULL, TDW_SCOPE_SERIAL, values, COUNT, &result) == TDW_OK && isnan(result),
            "a minimum keeps a NaN");

    for (int k = 0; k < COUNT; k++)
        values[k] = k == COUNT / 7 ? -0.0 : 0.0;
    require(tdw_min(NULL, TDW_SCOPE_SERIAL, values, COUNT, &result) == TDW_OK && signbit(result),
            "-0 is below +0");
    return failures;
}

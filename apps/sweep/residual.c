/* The test of convergence in one cell. */
#include "sweep/residual.h"

#include <float.h>
#include <math.h>

/* Below this, the kernel's products underflow and a flux has few digits. */
#define SMALLEST_SIZE (DBL_MIN / DBL_EPSILON)

/* Rounding cannot move any cell by more than this share of the peak. */
#define LARGEST_NOISE (4096 * DBL_EPSILON)

/* Noise turns round about every other iteration, and a converging flux a few times in all. */
enum { NOISY_REVERSALS_IN_64 = 12 };

/* A flux that is the small remainder of large terms keeps their rounding errors, which can be far
 * above the tolerance and are passed on downwind. Being small does not tell it from a flux in a
 * shield that is still growing, but going back and forth does. */
double cell_residual(struct cell_history *history, const struct cell_step *step, double peak)
{
    /* Unequal, so that vertices that move in opposite directions do not cancel. */
    static const double weights[4] = {1, M_SQRT2, M_E, M_PI};
    double change = 0, size = SMALLEST_SIZE, drift = 0;
    for (int vertex = 0; vertex < 4; vertex++) {
        double move = step->after[vertex] - step->before[vertex];
        drift += weights[vertex] * move;
        change = larger(change, fabs(move));
        size = larger(size, fabs(step->after[vertex]));
    }
    if (drift != 0)
        history->rises = history->rises << 1 | (drift > 0);
    int reversals = __builtin_popcountll(history->rises ^ history->rises >> 1);
    if (reversals >= NOISY_REVERSALS_IN_64 && change <= LARGEST_NOISE * peak)
        return 0;
    return change < DBL_MAX * size ? change / size : DBL_MAX;
}

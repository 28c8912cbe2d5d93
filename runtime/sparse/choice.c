/* Interface order keeps every rank busy, and usually takes only a few more iterations than natural
 * order. The exception is a matrix whose coupling runs along lines, which the partition cuts: ILU
 * is nearly exact along such a line only if it takes the rows in turn. Natural order is chosen
 * where that gain is expected to outweigh the time that its pipeline of ranks takes to fill. */
#include "sparse/choice.h"

#include "sparse/agreement.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <tideway/graph.h>

/* A row lies on a line if two of its entries each have this share of all that is off the diagonal.
 */
static const double line_share = 0.4;

/* The solves' share of a Krylov iteration, the rows that are solved while a message is on its way,
 * and the greatest factor in iterations that is counted on. */
static const double solve_share = 1.0 / 3, rows_per_hop = 2000, greatest_gain = 4;

enum { CUT_ROWS, CUT_LINES, EARLIER_GHOSTS, EARLIER_NEIGHBOURS }; /* sums over the ranks */
enum { IS_INTERLEAVED };                                          /* a maximum */

typedef LIST_OF(int64_t) rank_list;

static bool is_on_cut_line(const struct matrix *matrix, const struct numbering *numbering,
                           int32_t row, int32_t *slots)
{
    double sum = 0, largest = 0, second = 0, largest_cut = 0;
    for (int32_t block = 0; block < matrix->blocks; block++) {
        int32_t count = tdw_sparse_read_slots(matrix, numbering, block, row, slots);
        for (int32_t k = 0; k < count; k++) {
            double complex value = tdw_sparse_load(matrix->block[block].values, matrix->value_type,
                                                   row_start(matrix, block, row) + k);
            double size = slots[k] == row ? 0 : fabs(creal(value)) + fabs(cimag(value));
            sum += size;
            second = TDW_MAX(second, TDW_MIN(size, largest));
            largest = TDW_MAX(largest, size);
            largest_cut = TDW_MAX(largest_cut, slots[k] < 0 ? size : 0);
        }
    }
    return TDW_MIN(second, largest_cut) > line_share * sum;
}

static tdw_status measure_cut(const struct matrix *matrix, const struct structure *structure,
                              rank_list *earlier, struct agreement *cut)
{
    const struct numbering *numbering = &structure->numbering;
    int32_t *slots;
    TRY(TDW_NEW(slots, matrix->longest_row));
    for (int64_t k = 0; k < numbering->cut.count; k++)
        if (k == 0 || numbering->cut.at[k].row != numbering->cut.at[k - 1].row) {
            cut->sum[CUT_ROWS]++;
            cut->sum[CUT_LINES] +=
                is_on_cut_line(matrix, numbering, numbering->cut.at[k].row, slots);
        }
    tdw_free(slots);
    cut->max[IS_INTERLEAVED] = numbering->ids != NULL;
    for (int32_t ghost = 0; ghost < numbering->ghosts && !numbering->ids &&
                            numbering->ghost_ids[ghost] < numbering->first_id;
         ghost++) {
        cut->sum[EARLIER_GHOSTS]++;
        if (ghost == 0 || structure->coupling.owner[ghost] != structure->coupling.owner[ghost - 1])
            TRY(LIST_ADD(*earlier, structure->coupling.owner[ghost]));
    }
    cut->sum[EARLIER_NEIGHBOURS] = (double)earlier->count;
    return TDW_OK;
}

/* The ranks on the longest chain, in natural order. */
static tdw_status find_depth(tdw_runtime *runtime, const rank_list *earlier, double *depth)
{
    const int64_t row_start[] = {0, earlier->count};
    tdw_graph_spec spec = {.nodes = 1, .row_start = row_start, .after = earlier->at};
    tdw_graph *ranks;
    tdw_graph_info info = {0};
    TRY(tdw_graph_create(runtime, &spec, &ranks));
    (void)tdw_graph_describe(ranks, &info);
    *depth = (double)info.levels;
    return tdw_graph_destroy(&ranks);
}

/* Take each rank's part as a box with a square face towards the next, which starts once the
 * wavefront has crossed the box. Iterations grow about as the square root of the pieces that a line
 * is in. */
static bool natural_pays(const struct structure *structure, const struct agreement *cut,
                         double depth)
{
    double rows = (double)structure->numbering.global_rows / tdw_runtime_ranks(structure->runtime);
    double face = cut->sum[EARLIER_GHOSTS] / cut->sum[EARLIER_NEIGHBOURS], thickness = rows / face;
    double wait = (depth - 1) * (thickness / (thickness + 2 * sqrt(face)) + rows_per_hop / rows);
    double gain = sqrt(depth * cut->sum[CUT_LINES] / cut->sum[CUT_ROWS]);
    return 1 + solve_share * wait < fmin(gain, greatest_gain);
}

tdw_status tdw_sparse_choose_ordering(const struct matrix *matrix,
                                      const struct structure *structure, tdw_ordering *ordering,
                                      const char **reason)
{
    struct agreement cut = {0};
    rank_list earlier = {0};
    double depth = 0;
    tdw_status status = measure_cut(matrix, structure, &earlier, &cut);
    status = tdw_sparse_agree(structure->runtime, status, &cut);
    if (status == TDW_OK && cut.sum[CUT_LINES] > 0 && cut.max[IS_INTERLEAVED] == 0)
        status = find_depth(structure->runtime, &earlier, &depth);
    tdw_free(earlier.at);

    /* Two ranks in interface order work towards each other, and lose nothing. */
    bool lines_are_cut = depth > 2 && natural_pays(structure, &cut, depth);
    *ordering =
        cut.sum[CUT_ROWS] == 0 || lines_are_cut ? TDW_ORDERING_NATURAL : TDW_ORDERING_INTERFACE;
    *reason = cut.sum[CUT_ROWS] == 0 ? "no entry couples two ranks"
              : lines_are_cut
                  ? "the partition cuts lines of strong coupling, and the ranks pipeline well"
                  : "natural order would lose more in waiting than it saves in iterations";
    return status;
}

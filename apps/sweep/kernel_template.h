/* The kernel's body. kernel.c includes it once for each instruction set, with NAMED(), TARGET and
 * the LANES of a vector of doubles defined.
 *
 * Let c and p be the inflow and outflow through each face, C the sum of either, s the total
 * cross-section times the cell's mass, and t = s + C. Twelve times the cell's equations are
 *
 *     t psi[i] + (t - c[i]) S - P = r[i],    S = sum of psi[j],    P = sum of p[j] psi[j],
 *
 * where r holds the source and what flows in. Adding them up, plainly and weighted by p, gives
 *
 *     (5t - C) S - 4 P = sum of r[j] = R,    t C S + s P = sum of p[j] r[j] = W,
 *
 * because no face has both flows. So the 4 x 4 system reduces to a 2 x 2 one, whose determinant is
 * a sum of positive terms even in a void. */

#define STEP static inline __attribute__((always_inline)) TARGET

/* Declare t, S and P, as vectors of any width. */
#define SOLVE_REDUCED(type, s, C, R, W)                                                            \
    type t = (s) + (C), diagonal = 5 * t - (C), coupling = t * (C);                                \
    type inverse = 1 / (diagonal * (s) + 4 * coupling);                                            \
    type S = ((s) * (R) + 4 * (W)) * inverse, P = (diagonal * (W)-coupling * (R)) * inverse

STEP void NAMED(add_lanes)(const quad *values, quad *sum)
{
    quad pairs = *values + SHUFFLE(*values, *values, 1, 0, 3, 2);
    *sum = pairs + SHUFFLE(pairs, pairs, 2, 3, 0, 1);
}

STEP void NAMED(view_node)(const struct kernel_data *data, const struct kernel_sweep *sweep,
                           int64_t record, int32_t cell, struct node_view *view)
{
    view->cell = &data->cells[cell];
    quad flow = ALONG(sweep->direction.omega, view->cell->normal);
    view->outflow = POSITIVE_PART(flow);
    view->inflow = view->outflow - flow;
    NAMED(add_lanes)(&view->inflow, &view->total_inflow);
    view->directed = (quad){0};
    if (data->gradients)
        view->directed = ALONG(sweep->direction.omega, data->gradients[cell].value);
    find_upwind(data, sweep, record, cell, view->upwind);
    view->total = data->total + record / 4 * view->cell->material;
    view->source = data->source + record * cell;
    view->psi = sweep->psi + record * cell;
    view->flux = sweep->flux + record * cell;
    view->weight = sweep->direction.weight;
}

/* Solve LANES groups, whose first values are at `place` in each record. */
STEP void NAMED(solve_across_groups)(const struct node_view *view, int32_t group, int64_t place)
{
    typedef double lanes __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
#define AT(record, vertex) (*(lanes *)((record) + place + (int64_t)GROUP_BLOCK * (vertex)))

    /* What enters through face f for its k-th vertex. */
    lanes entering[4][3];
#pragma GCC unroll 4
    for (int f = 0; f < 4; f++) {
        int32_t far = far_face(view->cell, f);
        lanes first = AT(view->upwind[f], far <= 0), second = AT(view->upwind[f], 1 + (far <= 1));
        lanes third = AT(view->upwind[f], 2 + (far <= 2)), sum = first + second + third;
        entering[f][0] = view->inflow[f] * (first + sum);
        entering[f][1] = view->inflow[f] * (second + sum);
        entering[f][2] = view->inflow[f] * (third + sum);
    }
    lanes r[4] = {entering[1][0] + entering[2][0] + entering[3][0],
                  entering[0][0] + entering[2][1] + entering[3][1],
                  entering[0][1] + entering[1][1] + entering[3][2],
                  entering[0][2] + entering[1][2] + entering[2][2]};
    lanes weighted[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        r[i] += AT(view->source, i) + view->directed[i];
        weighted[i] = view->outflow[i] * r[i];
    }
    lanes s = *(const lanes *)(view->total + group) * view->cell->mass;
    lanes R = SUM_OF_FOUR(r), W = SUM_OF_FOUR(weighted);
    SOLVE_REDUCED(lanes, s, view->total_inflow[0], R, W);
    lanes scale = 1 / t;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        lanes psi = (r[i] + P - (t - view->inflow[i]) * S) * scale;
        AT(view->psi, i) = psi;
        AT(view->flux, i) += view->weight * psi;
    }
#undef AT
}

/* The same for one group. Until r is formed, a lane is a face. After that it is a vertex. */
STEP void NAMED(solve_across_vertices)(const struct node_view *view, int32_t group)
{
    int64_t place = 4 * (int64_t)group;
    quad a = QUAD(view->upwind[0] + place), b = QUAD(view->upwind[1] + place);
    quad c = QUAD(view->upwind[2] + place), d = QUAD(view->upwind[3] + place);
    quad even_ab = SHUFFLE(a, b, 0, 4, 2, 6), odd_ab = SHUFFLE(a, b, 1, 5, 3, 7);
    quad even_cd = SHUFFLE(c, d, 0, 4, 2, 6), odd_cd = SHUFFLE(c, d, 1, 5, 3, 7);
    quad vertex[4] = {SHUFFLE(even_ab, even_cd, 0, 1, 4, 5), SHUFFLE(odd_ab, odd_cd, 0, 1, 4, 5),
                      SHUFFLE(even_ab, even_cd, 2, 3, 6, 7), SHUFFLE(odd_ab, odd_cd, 2, 3, 6, 7)};

    const quad_mask one = {1, 1 << 8, 1 << 16, 1 << 24};
    quad_mask far = (int64_t)view->cell->far_faces & 3 * one;
    quad first = SELECT(far < one, vertex[1], vertex[0]);
    quad second = SELECT(far < 2 * one, vertex[2], vertex[1]);
    quad third = SELECT(far < 3 * one, vertex[3], vertex[2]), sum = first + second + third;
    first = view->inflow * (first + sum);
    second = view->inflow * (second + sum);
    third = view->inflow * (third + sum);
    quad r = SHUFFLE(first, SHUFFLE(second, third, 0, 0, 0, 4), 1, 0, 6, 7) +
             SHUFFLE(SHUFFLE(first, third, 2, 2, 5, 5), second, 0, 6, 5, 3) +
             SHUFFLE(SHUFFLE(first, second, 3, 7, 3, 3), third, 0, 1, 7, 6);

    r += QUAD(view->source + place) + view->directed;
    quad weighted = view->outflow * r, R, W;
    NAMED(add_lanes)(&r, &R);
    NAMED(add_lanes)(&weighted, &W);
    double s = view->total[group] * view->cell->mass;
    SOLVE_REDUCED(quad, s, view->total_inflow, R, W);
    quad psi = (r + P - (t - view->inflow) * S) * (1 / t);
    QUAD(view->psi + place) = psi;
    QUAD(view->flux + place) += view->weight * psi;
}

STEP void NAMED(run_groups)(const struct kernel_data *shared, const struct kernel_sweep *given,
                            int32_t groups, const int32_t *cells, int32_t count)
{
    /* Copies, which the compiler knows that no store changes. */
    const struct kernel_data data = *shared;
    const struct kernel_sweep sweep = *given;
    int32_t blocked = groups - groups % GROUP_BLOCK;
    /* Quick nodes must look further ahead to cover the wait for memory. */
    int32_t ahead = groups < GROUP_BLOCK ? 2 * PREFETCH_NODES : PREFETCH_NODES;
    for (int32_t k = 0; k < count && k < ahead; k++)
        prefetch_cell(&data, &sweep, 4 * (int64_t)groups, cells[k]);
    for (int32_t k = 0; k < count; k++) {
        if (k < count - ahead)
            prefetch_cell(&data, &sweep, 4 * (int64_t)groups, cells[k + ahead]);
        struct node_view view;
        NAMED(view_node)(&data, &sweep, 4 * (int64_t)groups, cells[k], &view);
        for (int32_t block = 0; block < blocked; block += GROUP_BLOCK)
            for (int32_t lane = 0; lane < GROUP_BLOCK; lane += LANES)
                NAMED(solve_across_groups)(&view, block + lane, 4 * (int64_t)block + lane);
        for (int32_t group = blocked; group < groups; group++)
            NAMED(solve_across_vertices)(&view, group);
    }
}

static TARGET void NAMED(run)(const struct kernel_data *data, const struct kernel_sweep *sweep,
                              const int32_t *cells, int32_t count)
{
    /* With one group, loops and strides would be much of the work, so it has its own copy. */
    if (data->groups == 1)
        NAMED(run_groups)(data, sweep, 1, cells, count);
    else
        NAMED(run_groups)(data, sweep, data->groups, cells, count);
}

#undef SOLVE_REDUCED
#undef STEP
#undef LANES
#undef TARGET
#undef NAMED

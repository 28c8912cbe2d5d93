/* Random sparse systems that every rank knows whole, their shares in every form that a solver
 * takes, and the textbook algorithms on them. */
#ifndef TESTS_SPARSE_SYSTEMS_H
#define TESTS_SPARSE_SYSTEMS_H

#include "support/support.h"

#include <complex.h>

enum family {
    SCATTERED,    /* a few entries in each row, anywhere, with no symmetry */
    SEVEN_POINT,  /* a box of points */
    FULL_STENCIL, /* the same with 27 points */
    BANDED,       /* rows too long to unroll */
    RAGGED_BAND,  /* the same with gaps, an antidiagonal and a few far longer rows */
    ARROW,        /* the first and last rows and columns are full */
    CLIQUES,      /* dense blocks whose rows are far apart. ILU(0) is exact in any order */
    POINTS,       /* a plane grid with 2 to 7 unknowns at each point, and a few gaps */
    FAMILIES
};

/* Sorted rows, with a dominant diagonal. Values are exact in single precision. */
struct system {
    int64_t rows, *start, *column;
    double complex *value;
    tdw_type type;
};

/* Of about so many rows. */
struct system make_system(enum family family, int64_t rows, tdw_type type, uint64_t *seed);
void renew_values(struct system *system, uint64_t *seed);
void free_system(struct system *system);

/* x = M^-1 b or M^-T b in natural order, by the textbook. */
void solve_serially(const struct system *system, tdw_sparse_options options, bool transposed,
                    const double complex *b, double complex *x);

enum partition {
    BLOCKS,  /* consecutive rows, with default ids. Some ranks may have none */
    STRIPES, /* runs of rows, dealt out in turn */
    SHUFFLED /* each row anywhere, and in any order there */
};

struct share {
    int64_t rows, *id;
    int ranks;
    bool gives_ids;
    tdw_sparse_matrix matrix;
};

/* All ranks must give the same seed, and it stays the same on them. */
struct share make_share(const struct system *system, enum partition partition, int rank, int ranks,
                        uint64_t *seed);

/* Write the share's matrix in a form that is drawn from the seed: any types of index and base,
 * whole or split, sorted or with entries shuffled and repeated. */
void write_matrix(struct share *share, const struct system *system, uint64_t seed);
void free_share(struct share *share);

/* Solve for `vectors` whole vectors that every rank knows, and give every rank the whole answers.
 * The seed chooses the stride, and whether b and x are one array. */
void solve_whole(tdw_sparse *solver, const struct system *system, const struct share *share,
                 tdw_solve_options options, const double complex *b, double complex *x,
                 uint64_t seed);

double complex *random_vector(const struct system *system, int64_t count, uint64_t *seed);

/* To within the rounding of the system's type. */
void assert_close(const struct system *system, const double complex *got,
                  const double complex *expected, int64_t count);

#endif

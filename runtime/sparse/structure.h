/* What the analysis knows of a matrix before it lays out the factors. */
#ifndef TDW_SPARSE_STRUCTURE_H
#define TDW_SPARSE_STRUCTURE_H

#include "sparse/pattern.h"

struct structure {
    tdw_runtime *runtime;
    struct numbering numbering;
    struct coupling coupling;
    struct colouring colouring;
    struct ordering ordering;
    struct pattern pattern;
};

#endif

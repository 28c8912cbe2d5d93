/* The vector kernels of the built-in operations, and the choice of an instruction set.
 *
 * Every set combines the same operands in the same order, so all give the same bits. */
#ifndef TDW_NUMERIC_KERNELS_H
#define TDW_NUMERIC_KERNELS_H

#include "base/common.h"
#include "base/error.h"

#include <string.h>
#include <tideway/monoid.h>

#define TDW_TYPES (TDW_TYPE_DOUBLE_COMPLEX + 1)
#define TDW_OPERATIONS (TDW_OP_REPRODUCIBLE_SUM + 1)

/* Values reach kernels and callbacks in tiles of at most this size, which stay in the L1 cache. */
#define TDW_TILE_BYTES 8192

/* One tile of a scan. Each prefix is `base op running`, where `running` covers the block so far. */
typedef struct tdw_scan_tile {
    const char *values;
    char *prefixes; /* may be `values` */
    int64_t count;
    const void *base;
    void *running;
    const char *ahead; /* as many bytes as `values` has, to prefetch; or NULL */
    bool exclusive;
    bool stream; /* bypass the cache; needs `ahead`, and `prefixes` aligned to 16 bytes */
} tdw_scan_tile;

/* Segments that lie wholly within one tile. A tile is short, so the offsets' low words will do. */
typedef struct tdw_segment_tile {
    const char *values;
    int64_t segments;
    const char *low_words; /* from the first segment's start on */
    int64_t word_stride;
    uint32_t origin;     /* the word for the tile's first value */
    const char *initial; /* of the first segment */
    ptrdiff_t initial_stride;
    char *totals;   /* from the first segment's on; optional for a scan */
    char *all;      /* gets the combination of all totals, which shows any that is not finite */
    char *prefixes; /* for a scan, from the tile's first value on; may be `values` */
    bool exclusive;
} tdw_segment_tile;

static inline int64_t tdw_offset_at(const char *offsets, bool wide, int64_t index)
{
    int32_t narrow = 0;
    int64_t offset = 0;
    if (wide)
        memcpy(&offset, offsets + index * (int64_t)sizeof offset, sizeof offset);
    else
        memcpy(&narrow, offsets + index * (int64_t)sizeof narrow, sizeof narrow);
    return wide ? offset : narrow;
}

/* For one operation and type. Where values are `uncached`, those after them may be prefetched. */
typedef struct tdw_kernels {
    const void *identity;
    tdw_fold *fold; /* quickest for one value */
    void (*reduce)(void *accumulator, const void *values, int64_t count, bool uncached);
    void (*scan)(const tdw_scan_tile *tile);
    /* Advance `running` exactly as scan() would. */
    void (*upsweep)(void *running, const void *values, int64_t count, bool uncached);
    /* Only for real sums: reduce the products. */
    void (*dot)(void *accumulator, const void *x, const void *y, int64_t count, bool uncached);
    /* Element by element. `results` may be `x` or `y`. */
    void (*combine)(void *results, const void *x, const void *y, int64_t count);
    /* Fold rows of `length` numbers, which are `stride` bytes apart, into one. */
    void (*fold_rows)(char *totals, const char *rows, size_t stride, int64_t length, int64_t count);
    void (*reduce_segments)(const tdw_segment_tile *tile);
    void (*scan_segments)(const tdw_segment_tile *tile);
} tdw_kernels;

/* One round of the exact sum: round doubles to multiples of one power of two, round what that
 * leaves to multiples of a second, and add up both as integers. */
#define TDW_SLICE_MULTIPLE 8
typedef struct tdw_slices {
    const char *values;
    const char *factors; /* of the values, or NULL */
    double *remainders;  /* may be `values` */
    int64_t count;       /* a multiple of TDW_SLICE_MULTIPLE */
    const char *ahead[2];
    uint64_t shifters[2]; /* the bits of 1.5 * 2^52 times each power */
    int64_t sums[2];
    int top; /* the values' greatest biased exponent */
} tdw_slices;

typedef void tdw_widen(void *wide, const char *narrow, ptrdiff_t stride, int64_t count);

/* Copy reals, with every NaN made NAN, and -0 made 0 in `sums`. `to` may be `from`. */
typedef void tdw_canonicaliser(char *to, const char *from, int64_t bytes, bool sums);

typedef struct tdw_kernel_set {
    const char *name;
    const tdw_kernels *kernels[TDW_OPERATIONS][TDW_TYPES]; /* NULL where there is none */
    tdw_widen *widen[TDW_TYPES];                           /* by the narrow type */
    tdw_canonicaliser *canonicalise_floats, *canonicalise_doubles;
    /* Whether any of `count` offsets is above the one after it, or equal to it if `strictly`. */
    bool (*offsets_decrease)(const char *offsets, bool wide, int64_t count, bool strictly);
    /* The greatest biased exponent among a multiple of TDW_SLICE_MULTIPLE doubles. */
    int (*top_exponent)(const char *values, int64_t count);
    /* Return whether any remainder is not zero. */
    bool (*slice)(tdw_slices *slices);
} tdw_kernel_set;

extern const tdw_kernel_set tdw_baseline_kernels, tdw_avx2_kernels, tdw_avx512_kernels;

/* A fact about the process, like the processor's features: NULL until first asked for. */
extern const tdw_kernel_set *_Atomic tdw_chosen_kernels;

/* Choose the widest set that the processor has and TIDEWAY_ISA allows. */
tdw_status tdw_kernels_choose(const tdw_kernel_set **set);

/* A bad setting is an error, and gives the baseline to callers that cannot fail. */
static inline tdw_status tdw_kernels_get(const tdw_kernel_set **set)
{
    /* Relaxed: the sets are constants. */
    *set = atomic_load_explicit(&tdw_chosen_kernels, memory_order_relaxed);
    return *set ? TDW_OK : tdw_kernels_choose(set);
}

/* Make what this thread has streamed visible before its later stores. */
static inline void tdw_finish_streaming(void)
{
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
}

#endif

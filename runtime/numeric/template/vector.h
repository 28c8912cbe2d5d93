/* Vectors of VECTOR_BYTES: loading, storing, and moving elements of 4, 8 or 16 bytes between lanes.
 */
#ifndef TDW_NUMERIC_TEMPLATE_VECTOR_H
#define TDW_NUMERIC_TEMPLATE_VECTOR_H

#include "numeric/kernels.h"

#include <string.h>
#if VECTOR_BYTES > 16
#include <immintrin.h>
#elif defined(__x86_64__)
#include <emmintrin.h>
#endif

/* Inlining is what specialises the template: sizes and operations arrive as constants. */
#ifdef __OPTIMIZE__
#define INLINE static inline __attribute__((always_inline)) TARGET
#else
#define INLINE static inline TARGET
#endif
#define KERNEL static TARGET
#define UNROLLED _Pragma("GCC unroll 16")

#define VECTOR_OF(type) type __attribute__((vector_size(VECTOR_BYTES)))
typedef VECTOR_OF(int32_t) vector; /* any elements, seen as 4-byte words */
typedef VECTOR_OF(uint64_t) vector_uint64;
typedef VECTOR_OF(double) vector_double;

enum { WORD = 4, WORDS = VECTOR_BYTES / WORD, LINE_VECTORS = 64 / VECTOR_BYTES };

INLINE vector load(const void *memory)
{
    vector value;
    memcpy(&value, memory, sizeof value);
    return value;
}

/* Keep a value in one register. GCC would otherwise read memory again for each use, and carry a
 * copy round a loop for each type that the value is seen as. */
INLINE vector pinned(vector value)
{
#ifdef __x86_64__
    __asm__("" : "+x"(value));
#endif
    return value;
}

INLINE void store(void *memory, vector value)
{
    memcpy(memory, &value, sizeof value);
}

/* Each word's offset in bytes. */
INLINE vector offsets(void)
{
#if VECTOR_BYTES == 64
    return (vector){0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60};
#elif VECTOR_BYTES == 32
    return (vector){0, 4, 8, 12, 16, 20, 24, 28};
#else
    return (vector){0, 4, 8, 12};
#endif
}

INLINE vector choose(vector mask, vector where_set, vector where_clear)
{
    return (mask & where_set) | (~mask & where_clear);
}

/* The bits that at least two of the three have. */
INLINE vector majority(vector one, vector two, vector three)
{
#if VECTOR_BYTES == 64
    return (vector)_mm512_ternarylogic_epi32((__m512i)one, (__m512i)two, (__m512i)three, 0xe8);
#else
    return (one & two) | ((one | two) & three);
#endif
}

/* The words at offsets `from`, counting through `low` and on into `high`. */
INLINE vector pick(vector low, vector high, vector from)
{
#ifdef __clang__
    vector picked = low;
    UNROLLED
    for (int word = 0; word < WORDS; word++)
        picked[word] = (from[word] < VECTOR_BYTES ? low : high)[from[word] / WORD % WORDS];
    return picked;
#else
    return __builtin_shuffle(low, high, from >> 2);
#endif
}

/* The element at `memory`, in every lane. */
INLINE vector repeat(const void *memory, int size)
{
    int32_t word = 0;
    uint64_t low = 0, high = 0;
    if (size == WORD) {
        memcpy(&word, memory, sizeof word);
        return (vector){0} + word;
    }
    memcpy(&low, memory, sizeof low);
    if (size == sizeof low)
        return (vector)((vector_uint64){0} + low);
    memcpy(&high, (const char *)memory + size - sizeof high, sizeof high);
    return choose((offsets() & (size - 1) & 8) != 0, (vector)((vector_uint64){0} + high),
                  (vector)((vector_uint64){0} + low));
}

INLINE void store_first(void *memory, vector value, int size)
{
    memcpy(memory, &value, (size_t)size);
}

/* The last `bytes` of `before`, and then all but the last `bytes` of `value`. */
INLINE vector shift_in(vector before, vector value, int bytes)
{
#if VECTOR_BYTES == 64
    __m512i low = (__m512i)before, high = (__m512i)value;
    return (vector)(bytes == 4    ? _mm512_alignr_epi32(high, low, 15)
                    : bytes == 8  ? _mm512_alignr_epi32(high, low, 14)
                    : bytes == 16 ? _mm512_alignr_epi32(high, low, 12)
                                  : _mm512_alignr_epi32(high, low, 8));
#else
    return pick(before, value, offsets() + (VECTOR_BYTES - bytes));
#endif
}

INLINE vector repeat_last(vector value, int size)
{
    return pick(value, value, (offsets() & (size - 1)) + (VECTOR_BYTES - size));
}

/* In runs of two halves of `half` bytes: the lower half's last element in each lane of the upper
 * half, and `padding` in the lower. */
INLINE vector last_of_lower_halves(vector value, int half, int size, vector padding)
{
    vector last = (offsets() & (-2 * half | (size - 1))) + (half - size);
#if VECTOR_BYTES == 64
    if (size == 8 && half == 8)
        return (vector)_mm512_unpacklo_epi64((__m512i)padding, (__m512i)value);
    __mmask16 mask = half == 4 ? 0xaaaa : half == 8 ? 0xcccc : half == 16 ? 0xf0f0 : 0xff00;
    return (vector)_mm512_mask_permutexvar_epi32((__m512i)padding, mask, (__m512i)(last >> 2),
                                                 (__m512i)value);
#else
    return choose((offsets() & half) != 0, pick(value, value, last), padding);
#endif
}

/* Where a masked access starts, which is past the array if it touches nothing. */
INLINE void *masked_address(const char *memory, int64_t offset)
{
    return (void *)((uintptr_t)memory + (uintptr_t)offset); /* NOLINT(performance-no-int-to-ptr) */
}

/* Load and store what lies between `offset` and `end`: a whole vector, part of one, or nothing. */
#if VECTOR_BYTES == 64
INLINE __mmask16 words_before(int64_t offset, int64_t end)
{
    return _mm512_cmplt_epi32_mask((__m512i)offsets(), _mm512_set1_epi32((int)(end - offset)));
}

INLINE vector load_part(const char *memory, int64_t offset, int64_t end, vector padding)
{
    return (vector)_mm512_mask_loadu_epi32((__m512i)padding, words_before(offset, end),
                                           masked_address(memory, offset));
}

INLINE void store_part(char *memory, int64_t offset, int64_t end, vector value)
{
    _mm512_mask_storeu_epi32(masked_address(memory, offset), words_before(offset, end),
                             (__m512i)value);
}
#elif VECTOR_BYTES == 32
INLINE vector words_before(int64_t offset, int64_t end)
{
    return offsets() < (int)(end - offset);
}

INLINE vector load_part(const char *memory, int64_t offset, int64_t end, vector padding)
{
    const vector mask = words_before(offset, end);
    const int *first = masked_address(memory, offset);
    return (vector)_mm256_maskload_epi32(first, (__m256i)mask) | (~mask & padding);
}

INLINE void store_part(char *memory, int64_t offset, int64_t end, vector value)
{
    if (end > offset)
        _mm256_maskstore_epi32(masked_address(memory, offset), (__m256i)words_before(offset, end),
                               (__m256i)value);
}
#else
KERNEL __attribute__((noinline)) vector load_part(const char *memory, int64_t offset, int64_t end,
                                                  vector padding)
{
    if (end - offset >= VECTOR_BYTES)
        return load(memory + offset);
    UNROLLED
    for (int word = 0; word < WORDS - 1; word++, offset += WORD)
        if (offset < end)
            padding[word] = repeat(memory + offset, WORD)[0];
    return padding;
}

KERNEL __attribute__((noinline)) void store_part(char *memory, int64_t offset, int64_t end,
                                                 vector value)
{
    UNROLLED
    for (int word = 0; word < WORDS; word++, offset += WORD)
        if (offset < end)
            memcpy(memory + offset, &(int32_t){value[word]}, WORD);
}
#endif

/* Store past the cache, which saves reading the line first. It goes in 16-byte pieces, as that is
 * all the alignment that malloc() gives. */
INLINE void stream(char *memory, vector value)
{
#ifdef __x86_64__
    UNROLLED
    for (int word = 0; word < WORDS; word += 4) {
        __v4si piece = {value[word], value[word + 1], value[word + 2], value[word + 3]};
        _mm_stream_si128((__m128i *)memory + word / 4, (__m128i)piece);
    }
#else
    store(memory, value);
#endif
}

/* How far ahead of a stream to fetch. The processor's own prefetcher stops at each page. */
enum { PREFETCH_DISTANCE = 4096 };

#endif

/* A tree of bit sets. A summary word has a bit for each child that may hold a position, in its low
 * half, and a version in its high half.
 *
 * A pop that reaches an empty child clears its bit, which races with a push into that child. So the
 * pop first makes the version odd, then looks at the child again, and clears the bit only if the
 * word has not changed. A push that sees an odd version changes it. */
#include "run/queue.h"

#include "base/memory.h"

#include <string.h>

static const uint64_t IN_DOUBT = UINT64_C(1) << 32;

tdw_status tdw_queue_create(tdw_queue *queue, int32_t capacity)
{
    int32_t start[TDW_COUNT(queue->level)];
    *queue = (tdw_queue){0};
    for (int32_t words = capacity / 64 + 1;; words = (words + 31) / 32) {
        start[queue->top] = queue->words;
        queue->words += (int32_t)tdw_round_up((size_t)words, TDW_LINE / sizeof(uint64_t));
        if (words == 1)
            break;
        queue->top++;
    }
    if (!(queue->level[0] = tdw_allocate((size_t)queue->words, sizeof(uint64_t), TDW_LINE)))
        return TDW_ERROR_MEMORY;
    for (int32_t level = 1; level <= queue->top; level++)
        queue->level[level] = queue->level[0] + start[level];
    return TDW_OK;
}

void tdw_queue_free(tdw_queue *queue)
{
    tdw_free((void *)queue->level[0]);
}

static uint64_t beyond_doubt(uint64_t summary)
{
    return summary + (summary & IN_DOUBT);
}

void tdw_queue_push(const tdw_queue *queue, int32_t position)
{
    uint32_t child = (uint32_t)position / 64;
    atomic_fetch_or(&queue->level[0][child], UINT64_C(1) << position % 64);
    for (int32_t level = 1; level <= queue->top; level++, child /= 32) {
        _Atomic uint64_t *summary = &queue->level[level][child / 32];
        uint64_t bit = UINT64_C(1) << child % 32;
        tdw_perturb();
        for (uint64_t seen = atomic_load(summary); (seen & (bit | IN_DOUBT)) != bit;)
            if (atomic_compare_exchange_weak(summary, &seen, beyond_doubt(seen) | bit))
                break;
    }
}

static uint64_t contents(const tdw_queue *queue, int32_t level, uint32_t word)
{
    uint64_t bits = atomic_load(&queue->level[level][word]);
    return level == 0 ? bits : (uint32_t)bits;
}

/* The pop that empties a word leaves its path in the summaries, so a lone path is followed. */
bool tdw_queue_may_hold(const tdw_queue *queue)
{
    uint32_t word = 0;
    for (int32_t level = queue->top;; level--) {
        uint64_t bits = contents(queue, level, word);
        if (level == 0 || bits == 0 || (bits & (bits - 1)) != 0)
            return bits != 0;
        word = word * 32 + (uint32_t)__builtin_ctzll(bits);
    }
}

/* Try once to clear the bit of a word that seemed empty. */
static void forget(const tdw_queue *queue, int32_t level, uint32_t word)
{
    _Atomic uint64_t *summary = &queue->level[level + 1][word / 32];
    uint64_t doubted = atomic_fetch_or(summary, IN_DOUBT) | IN_DOUBT;
    tdw_perturb();
    if (contents(queue, level, word) != 0)
        return;
    tdw_perturb();
    atomic_compare_exchange_strong(summary, &doubted,
                                   beyond_doubt(doubted) & ~(UINT64_C(1) << word % 32));
}

int32_t tdw_queue_pop(const tdw_queue *queue)
{
    for (;;) {
        int32_t level = queue->top;
        uint32_t word = 0;
        uint64_t bits;
        while ((bits = contents(queue, level, word)) != 0 && level > 0) {
            word = word * 32 + (uint32_t)__builtin_ctzll(bits);
            level--;
        }
        tdw_perturb();
        while (bits != 0)
            if (atomic_compare_exchange_weak(&queue->level[0][word], &bits, bits & (bits - 1)))
                return (int32_t)word * 64 + __builtin_ctzll(bits);
        if (level == queue->top)
            return -1;
        forget(queue, level, word);
    }
}

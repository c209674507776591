/* Chooses between a collective's two algorithms by what each would cost the busiest rank. */
#include "bench/backends/cpu/algorithm.h"

/* A message's fixed cost, as the bytes that could be sent in that time: 60 us at 1 Gb/s. */
static const double step_bytes = 8192;
/* The log-step algorithms move a whole message before they work on it, so their bytes cost more. */
static const double unpipelined = 1 + 1.0 / 32;

static const struct {
    algorithm *small, *large;
} algorithms[COLLECTIVE_COUNT] = {
    [ALL_REDUCE] = {logstep_all_reduce, ring_all_reduce},
    [ALL_GATHER] = {logstep_all_gather, ring_all_gather},
    [REDUCE_SCATTER] = {logstep_reduce_scatter, ring_reduce_scatter},
    [BROADCAST] = {binomial_broadcast, ring_broadcast},
    [REDUCE] = {binomial_reduce, ring_reduce},
    [ALLTOALL] = {logstep_alltoall, direct_alltoall},
    [GATHER] = {binomial_gather, direct_gather},
    [SCATTER] = {binomial_scatter, direct_scatter},
};

struct cost {
    double steps, blocks;
};

static bool algorithm_is_small(enum collective collective, int ranks, size_t block)
{
    const struct collective_info *info = &collectives[collective];
    if ((info->sends_shares || info->receives_shares) &&
        block > (size_t)ALGORITHM_AREA_BYTES / ranks)
        return false;

    bool is_power = (ranks & (ranks - 1)) == 0;
    double others = ranks - 1, levels = __builtin_ctz(algorithm_power_within(ranks)) + !is_power;
    struct cost small = {levels, others}, large = {others, others};
    if (collective == ALL_REDUCE) {
        small.steps = small.blocks = levels + !is_power;
        large = (struct cost){2 * others, 2 * others / ranks};
    } else if (collective == BROADCAST || collective == REDUCE) {
        small.blocks = levels;
        large.blocks = 1;
    } else if (collective == ALLTOALL) {
        small.blocks = levels * ranks / 2;
    } else if (info->rooted) {
        small.blocks = 2 * others; /* the root's share, after as much again further down */
    }
    return small.steps * step_bytes + small.blocks * unpipelined * (double)block <
           large.steps * step_bytes + large.blocks * (double)block;
}

algorithm *algorithm_choose(enum collective collective, int ranks, size_t block, bool crowded)
{
    if (!algorithm_is_small(collective, ranks, block))
        return algorithms[collective].large;
    /* Ranks that take turns on a core wait for the sum of their messages, not the longest chain. A
     * tree has twice the steps of doubling, but two messages a rank in place of one a step. */
    if (collective == ALL_REDUCE && crowded && ranks > 2)
        return binomial_all_reduce;
    return algorithms[collective].small;
}

void algorithm_rotate(const struct operation *op, char *to, const char *from, int places)
{
    size_t head = algorithm_step(op, 0, places) * op->block, tail = op->ranks * op->block - head;
    reducer_prepare(&op->reducer, to, from + head, tail);
    reducer_prepare(&op->reducer, to + tail, from, head);
}

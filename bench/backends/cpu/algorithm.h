/* The ways to run a collective, and what they work with. Each has at least two ranks and one
 * element. "Block" is the call's count in bytes: one rank's share, or the whole message where the
 * collective has no shares. */
#pragma once

#include "bench/backends/cpu/batch.h"
#include "bench/backends/cpu/reducer.h"

/* The log-step algorithms have two areas of scratch, each of this size. Those with shares keep a
 * block for every rank in one, and are not chosen for more. */
enum { ALGORITHM_AREA_BYTES = 1 << 20 };
enum { ALGORITHM_SCRATCH_BYTES = 2 * ALGORITHM_AREA_BYTES + MESH_BURST_BYTES };

struct operation {
    struct mesh *mesh;
    struct batch *batch;
    char *scratch;
    int rank, ranks, root;
    const char *send;
    char *recv;
    size_t block, element; /* bytes */
    struct reducer reducer;
};

typedef int algorithm(const struct operation *op, struct error *err);

/* For small messages. */
algorithm logstep_all_reduce, logstep_all_gather, logstep_reduce_scatter, logstep_alltoall;
algorithm binomial_all_reduce, binomial_broadcast, binomial_reduce, binomial_gather,
    binomial_scatter;
/* For large ones. */
algorithm ring_all_reduce, ring_all_gather, ring_reduce_scatter, ring_broadcast, ring_reduce;
algorithm direct_alltoall, direct_gather, direct_scatter;

/* The same on every rank. NULL for a collective outside COMM_COLLECTIVES. */
algorithm *algorithm_choose(enum collective collective, int ranks, size_t block, bool crowded);

/* The rank so many places on from `rank`, round the ring in either direction. */
static inline int algorithm_step(const struct operation *op, int rank, int places)
{
    int reached = (rank + places) % op->ranks;
    return reached < 0 ? reached + op->ranks : reached;
}

/* The largest power of two that is at most `number`, which is positive. */
static inline int algorithm_power_within(int number)
{
    return 1 << (31 - __builtin_clz(number));
}

/* Prepares a block for each rank, so that block i of `to` comes from block i + places. */
void algorithm_rotate(const struct operation *op, char *to, const char *from, int places);

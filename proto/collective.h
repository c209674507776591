/* The collectives: how a requested size becomes a count, and a time becomes bandwidths. */
#pragma once

#include "proto/datatype.h"
#include "proto/traffic.h"

enum collective {
    ALL_REDUCE,
    ALL_GATHER,
    REDUCE_SCATTER,
    BROADCAST,
    REDUCE,
    ALLTOALL,
    ALLTOALLV,
    GATHER,
    SCATTER,
    SENDRECV,
    HYPERCUBE,
    ALL_GATHERV,
    REDUCE_SCATTERV,
    ALLTOALLVC,
    COLLECTIVE_COUNT
};

struct collective_info {
    const char *name;
    bool sends_shares;    /* the send buffer holds `count` elements for each rank */
    bool receives_shares; /* and so does the receive buffer */
    bool reduces;
    bool takes_op; /* -o applies: sendrecv prints the op, though it reduces nothing */
    bool rooted;
    bool is_variant;         /* one library's own call: run only by name, and never composed */
    bool unchecked_in_place; /* in place it overwrites what it has yet to send */
    int bus_passes;          /* busbw / algbw is passes * (n - 1) / n, or 1 where this is 0 */
};

extern const struct collective_info collectives[COLLECTIVE_COUNT];

/* One row of the table, before it is measured. */
struct point {
    enum datatype type;
    enum op op;
    int root;       /* -1 where there is none */
    uint64_t count; /* elements, for each rank where the collective has shares */
    uint64_t size;  /* bytes in the larger of the two buffers */
    uint64_t asked; /* hccl_test's data_size, where the count was rounded up from that; else 0 */
};

/* Returns -1 for an unknown name. */
int collective_find(const char *name);

bool collective_allows_ranks(enum collective collective, int ranks);

/* Sets the point's count and size, for its type, from the size that the user asked for. */
void collective_fit(enum collective collective, const struct traffic *traffic, int ranks,
                    uint64_t bytes, struct point *point);

/* GB/s, for one operation that took `microseconds`. */
double collective_algbw(enum collective collective, int ranks, uint64_t size, double microseconds);
double collective_bus_factor(enum collective collective, int ranks);

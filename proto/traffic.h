/* How much each rank sends to each other in alltoallv. */
#pragma once

#include "proto/base.h"

struct traffic {
    double spread;    /* generated pattern: 0 is even, 1 is in proportion to ring distance */
    int matrix_ranks; /* 0 for the generated pattern */
    uint64_t *matrix; /* bytes from row to column, each a multiple of 16 */
};

/* Bytes from one rank to another, when each has `total` to share out: the same whole number of
 * elements for every rank. A matrix ignores `total`. */
uint64_t traffic_bytes(const struct traffic *traffic, int ranks, uint64_t total, int from, int to);

/* All that one rank sends, and receives. */
void traffic_totals(const struct traffic *traffic, int ranks, uint64_t total, int rank,
                    uint64_t *sent, uint64_t *received);

/* The most that any one rank sends, or receives. */
uint64_t traffic_busiest(const struct traffic *traffic, int ranks, uint64_t total);

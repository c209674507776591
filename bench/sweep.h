/* nccl-tests' method, pass by pass, for any backend. Every rank of a group makes the same calls in
 * the same order whatever it finds: a rank that decided for itself would hang the others. */
#pragma once

#include "bench/operation.h"

struct timing {
    int64_t elapsed;     /* all of the loop's operations */
    int64_t enqueue;     /* the part of that before the wait */
    int64_t *iterations; /* with -I, the caller's array for method.iters times */
};

int sweep_warm(struct operation *operation, struct error *err);

/* One untimed operation, on check data if checking is on. */
int sweep_prime(struct operation *operation, uint64_t seed, struct error *err);

/* A barrier, the timed loop, and a barrier that keeps early finishers off the network. */
int sweep_time(struct operation *operation, struct timing *timing, struct error *err);

/* Sets *wrong to the count of the first check that finds any, or to -1 if nothing is checked. */
int sweep_check(struct operation *operation, uint64_t seed, int64_t *wrong, struct error *err);

/* One point, in or out of place, worked out ahead so that queueing it in a timed loop is only a few
 * additions and the backend's call. Collectives that the backend lacks are composed here. */
#pragma once

#include "bench/rank.h"
#include "proto/pass.h"

struct operation {
    struct rank *rank;
    struct point point;
    enum place place; /* the half of the row that it fills */
    bool is_in_place; /* as that says, unless the library has only the other form */
    struct call call; /* at the start of the buffers */
    /* Successive operations move along the buffers, so that none finds its data in a cache. */
    uint64_t shift;
    bool is_native;
    struct transfer *transfers; /* a hypercube's come in pairs, one for each dimension */
    size_t transfer_count;
};

int operation_init(struct operation *operation, struct rank *rank, const struct point *point,
                   enum place place, struct error *err);
void operation_free(struct operation *operation);

/* Queues it once, at the next position in the buffers. */
int operation_queue(struct operation *operation, struct error *err);

/* Makes the next position the first. */
static inline void operation_rewind(struct operation *operation)
{
    operation->shift = 0;
}

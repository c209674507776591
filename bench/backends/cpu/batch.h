/* Sends and receives that proceed together: add them, then run them. Its arrays only grow, so a
 * batch of a size that has run before allocates nothing. */
#pragma once

#include "bench/backends/cpu/mesh.h"

struct batch {
    struct mesh *mesh;
    struct batch_entry *entries;
    size_t count, room;
    struct pollfd *fds;
    uint64_t pass, (*claimed)[2]; /* by peer and direction: the last pass that left one waiting */
};

void batch_open(struct batch *batch, struct mesh *mesh);
void batch_close(struct batch *batch);

/* The peer is another rank. Those of one peer and direction go in order; empty ones are skipped. */
void batch_send(struct batch *batch, int peer, const void *data, size_t bytes);
void batch_receive(struct batch *batch, int peer, void *data, size_t bytes);

/* Runs until every transfer is done, which empties the batch. */
int batch_run(struct batch *batch, struct error *err);

/* The same, and then each receiver answers with a byte that its sender waits for. Where data flows
 * one way only, a sender would otherwise be done once its kernel had buffered it, and report a
 * speed that the network does not have. Both ends must use it. */
int batch_run_confirmed(struct batch *batch, struct error *err);

/* Large blocks that each have one destination go straight there. */
#include "bench/backends/cpu/algorithm.h"

/* Peers served together: enough to hide a slow one, few enough that a wait stays cheap. */
enum { DIRECT_PEERS = 16 };

static bool direct_batch_is_full(const struct operation *op, int distance)
{
    return distance % DIRECT_PEERS == 0 || distance == op->ranks - 1;
}

int direct_alltoall(const struct operation *op, struct error *err)
{
    size_t own = op->rank * op->block;
    reducer_prepare(&op->reducer, op->recv + own, op->send + own, op->block);
    for (int distance = 1; distance < op->ranks; distance++) {
        int to = algorithm_step(op, op->rank, distance);
        int from = algorithm_step(op, op->rank, -distance);
        batch_send(op->batch, to, op->send + to * op->block, op->block);
        batch_receive(op->batch, from, op->recv + from * op->block, op->block);
        if (direct_batch_is_full(op, distance) && batch_run(op->batch, err) < 0)
            return -1;
    }
    return 0;
}

static int direct_serve(const struct operation *op, bool is_send, struct error *err)
{
    for (int distance = 1; distance < op->ranks; distance++) {
        int peer = algorithm_step(op, op->root, distance);
        if (is_send)
            batch_send(op->batch, peer, op->send + peer * op->block, op->block);
        else
            batch_receive(op->batch, peer, op->recv + peer * op->block, op->block);
        if (direct_batch_is_full(op, distance) && batch_run_confirmed(op->batch, err) < 0)
            return -1;
    }
    return 0;
}

int direct_gather(const struct operation *op, struct error *err)
{
    if (op->rank != op->root) {
        batch_send(op->batch, op->root, op->send, op->block);
        return batch_run_confirmed(op->batch, err);
    }
    reducer_prepare(&op->reducer, op->recv + op->root * op->block, op->send, op->block);
    return direct_serve(op, false, err);
}

int direct_scatter(const struct operation *op, struct error *err)
{
    if (op->rank != op->root) {
        batch_receive(op->batch, op->root, op->recv, op->block);
        return batch_run_confirmed(op->batch, err);
    }
    reducer_prepare(&op->reducer, op->recv, op->send + op->root * op->block, op->block);
    return direct_serve(op, true, err);
}

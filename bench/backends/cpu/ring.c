/* Large messages round a ring, as plans for the pipeline. A long message goes in laps, each taking
 * one piece for each rank all the way, so that what was just reduced is still in the cache when it
 * is sent. Broadcast and reduce use the ring cut open at the root. */
#include "bench/backends/cpu/pipeline.h"

static size_t ring_laps(size_t bytes, size_t lap_bytes)
{
    return (bytes + lap_bytes - 1) / lap_bytes;
}

/* A rank starts its predecessor's share, adds to each of the others, ending with its own, and then
 * takes and passes on the finished ones. */
static struct piece ring_plan_all_reduce(const struct operation *op, size_t index)
{
    int steps = 2 * op->ranks - 1, step = (int)(index % steps);
    size_t lap_bytes = (size_t)op->ranks * PIPELINE_PIECE_BYTES, start = index / steps * lap_bytes;
    size_t length = MIN(op->block - start, lap_bytes);
    size_t share = ring_laps(length / op->element, op->ranks) * op->element;
    size_t offset = MIN(algorithm_step(op, op->rank, -1 - step) * share, length);
    return (struct piece){
        .bytes = MIN(share, length - offset),
        .receives = step > 0,
        .sends = step < steps - 1,
        .input = step < op->ranks ? op->send + start + offset : NULL,
        .output = step >= op->ranks - 1 ? op->recv + start + offset : NULL,
    };
}

int ring_all_reduce(const struct operation *op, struct error *err)
{
    size_t laps = ring_laps(op->block, (size_t)op->ranks * PIPELINE_PIECE_BYTES);
    return pipeline_run(op, ring_plan_all_reduce, laps * (2 * op->ranks - 1), err);
}

/* What a piece of a block does at one of the stops on its way. */
static struct piece ring_stop(const struct operation *op, size_t start, int stop)
{
    return (struct piece){.bytes = MIN(op->block - start, PIPELINE_PIECE_BYTES),
                          .receives = stop > 0,
                          .sends = stop < op->ranks - 1};
}

static struct piece ring_plan_all_gather(const struct operation *op, size_t index)
{
    int step = (int)(index % op->ranks);
    size_t start = index / op->ranks * PIPELINE_PIECE_BYTES;
    struct piece piece = ring_stop(op, start, step);
    piece.input = piece.receives ? NULL : op->send + start;
    piece.output = op->recv + algorithm_step(op, op->rank, -step) * op->block + start;
    return piece;
}

int ring_all_gather(const struct operation *op, struct error *err)
{
    size_t laps = ring_laps(op->block, PIPELINE_PIECE_BYTES);
    return pipeline_run(op, ring_plan_all_gather, laps * op->ranks, err);
}

static struct piece ring_plan_reduce_scatter(const struct operation *op, size_t index)
{
    int step = (int)(index % op->ranks);
    size_t start = index / op->ranks * PIPELINE_PIECE_BYTES;
    struct piece piece = ring_stop(op, start, step);
    piece.input = op->send + algorithm_step(op, op->rank, -1 - step) * op->block + start;
    piece.output = piece.sends ? NULL : op->recv + start;
    return piece;
}

int ring_reduce_scatter(const struct operation *op, struct error *err)
{
    size_t laps = ring_laps(op->block, PIPELINE_PIECE_BYTES);
    return pipeline_run(op, ring_plan_reduce_scatter, laps * op->ranks, err);
}

/* Ends with receipts, for the reason given at batch_run_confirmed. */
static int ring_run_open(const struct operation *op, pipeline_plan *plan, struct error *err)
{
    if (pipeline_run(op, plan, ring_laps(op->block, PIPELINE_PIECE_BYTES), err) < 0)
        return -1;
    struct piece piece = plan(op, 0);
    char receipts[2] = {0};
    batch_send(op->batch, algorithm_step(op, op->rank, -1), &receipts[0], piece.receives);
    batch_receive(op->batch, algorithm_step(op, op->rank, 1), &receipts[1], piece.sends);
    return batch_run(op->batch, err);
}

static struct piece ring_plan_broadcast(const struct operation *op, size_t index)
{
    size_t start = index * PIPELINE_PIECE_BYTES;
    struct piece piece = ring_stop(op, start, algorithm_step(op, op->rank, -op->root));
    piece.input = piece.receives ? NULL : op->send + start;
    piece.output = op->recv + start;
    return piece;
}

int ring_broadcast(const struct operation *op, struct error *err)
{
    return ring_run_open(op, ring_plan_broadcast, err);
}

static struct piece ring_plan_reduce(const struct operation *op, size_t index)
{
    size_t start = index * PIPELINE_PIECE_BYTES;
    struct piece piece = ring_stop(op, start, algorithm_step(op, op->rank, -1 - op->root));
    piece.input = op->send + start;
    piece.output = piece.sends ? NULL : op->recv + start;
    return piece;
}

int ring_reduce(const struct operation *op, struct error *err)
{
    return ring_run_open(op, ring_plan_reduce, err);
}

/* Small messages among all ranks, in steps whose distance doubles: recursive doubling for
 * all-reduce, and Bruck's algorithms, which take any number of ranks, for the rest. */
#include "bench/backends/cpu/algorithm.h"

#include <string.h>

static int logstep_swap(const struct operation *op, int to, const void *out, int from, void *in,
                        size_t bytes, struct error *err)
{
    batch_send(op->batch, to, out, bytes);
    batch_receive(op->batch, from, in, bytes);
    return batch_run(op->batch, err);
}

/* The ranks past a power of two each leave their part to one below it. */
static int logstep_double(const struct operation *op, const char *mine, char *result, size_t bytes,
                          struct error *err)
{
    const struct reducer *reducer = &op->reducer;
    int core = algorithm_power_within(op->ranks), partner = op->rank ^ core;
    if (reducer->multiply) {
        reducer_prepare(reducer, result, mine, bytes);
        mine = result;
    }
    if (op->rank >= core)
        return logstep_swap(op, partner, mine, partner, result, bytes, err);

    size_t partner_bytes = partner < op->ranks ? bytes : 0;
    if (partner_bytes) {
        batch_receive(op->batch, partner, op->scratch, bytes);
        if (batch_run(op->batch, err) < 0)
            return -1;
        reducer->combine(result, mine, op->scratch, bytes);
        mine = result;
    }
    for (int distance = 1; distance < core; distance *= 2) {
        int peer = op->rank ^ distance;
        if (logstep_swap(op, peer, mine, peer, op->scratch, bytes, err) < 0)
            return -1;
        /* Both take the operands in one order, so they agree even on the sign of a zero. */
        const char *lower = peer < op->rank ? op->scratch : mine;
        const char *higher = peer < op->rank ? mine : op->scratch;
        reducer->combine(result, lower, higher, bytes);
        mine = result;
    }
    reducer_finish(reducer, result, bytes);
    batch_send(op->batch, partner, result, partner_bytes);
    return batch_run(op->batch, err);
}

int logstep_all_reduce(const struct operation *op, struct error *err)
{
    for (size_t at = 0; at < op->block; at += ALGORITHM_AREA_BYTES) {
        size_t bytes = MIN(op->block - at, ALGORITHM_AREA_BYTES);
        if (logstep_double(op, op->send + at, op->recv + at, bytes, err) < 0)
            return -1;
    }
    return 0;
}

/* Block i of the scratch is that of the rank i places on. */
int logstep_all_gather(const struct operation *op, struct error *err)
{
    memcpy(op->scratch, op->send, op->block);
    for (int held = 1; held < op->ranks; held *= 2) {
        if (logstep_swap(op, algorithm_step(op, op->rank, -held), op->scratch,
                         algorithm_step(op, op->rank, held), op->scratch + held * op->block,
                         MIN(held, op->ranks - held) * op->block, err) < 0)
            return -1;
    }
    algorithm_rotate(op, op->recv, op->scratch, -op->rank);
    return 0;
}

/* The all-gather backwards. */
int logstep_reduce_scatter(const struct operation *op, struct error *err)
{
    char *partial = op->scratch, *incoming = op->scratch + ALGORITHM_AREA_BYTES;
    algorithm_rotate(op, partial, op->send, op->rank);
    for (int kept = algorithm_power_within(op->ranks - 1); kept > 0; kept /= 2) {
        size_t bytes = MIN(kept, op->ranks - kept) * op->block;
        if (logstep_swap(op, algorithm_step(op, op->rank, kept), partial + kept * op->block,
                         algorithm_step(op, op->rank, -kept), incoming, bytes, err) < 0)
            return -1;
        op->reducer.combine(partial, partial, incoming, bytes);
    }
    reducer_finish(&op->reducer, partial, op->block);
    memcpy(op->recv, partial, op->block);
    return 0;
}

/* Copies the blocks whose number has `bit` to or from `packed`, and returns their length. */
static size_t logstep_pack(const struct operation *op, char *blocks, int bit, char *packed,
                           bool unpack)
{
    size_t bytes = 0;
    for (int first = bit; first < op->ranks; first += 2 * bit) {
        char *run = blocks + first * op->block;
        size_t length = MIN(bit, op->ranks - first) * op->block;
        memcpy(unpack ? run : packed + bytes, unpack ? packed + bytes : run, length);
        bytes += length;
    }
    return bytes;
}

/* Block i has i places to go, and makes one hop for each bit of i. At most half go at once. */
int logstep_alltoall(const struct operation *op, struct error *err)
{
    char *blocks = op->scratch, *out = blocks + ALGORITHM_AREA_BYTES;
    char *in = out + ALGORITHM_AREA_BYTES / 2;
    algorithm_rotate(op, blocks, op->send, op->rank);
    for (int bit = 1; bit < op->ranks; bit *= 2) {
        size_t bytes = logstep_pack(op, blocks, bit, out, false);
        if (logstep_swap(op, algorithm_step(op, op->rank, bit), out,
                         algorithm_step(op, op->rank, -bit), in, bytes, err) < 0)
            return -1;
        logstep_pack(op, blocks, bit, in, true);
    }
    for (int i = 0; i < op->ranks; i++)
        memcpy(op->recv + algorithm_step(op, op->rank, -i) * op->block, blocks + i * op->block,
               op->block);
    return 0;
}

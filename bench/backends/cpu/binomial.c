/* Small messages to or from a root, along a binomial tree. Counted from the root, a rank's subtree
 * is the run of ranks that starts with it, and its children stand 1, 2, 4... places on. */
#include "bench/backends/cpu/algorithm.h"

#include <string.h>

struct subtree {
    int parent; /* -1 at the root */
    int size;
};

static struct subtree binomial_subtree(const struct operation *op)
{
    int place = algorithm_step(op, op->rank, -op->root), span = place & -place;
    if (place == 0)
        return (struct subtree){-1, op->ranks};
    return (struct subtree){algorithm_step(op, op->rank, -span), MIN(span, op->ranks - place)};
}

/* The child with the most left to do is served first. Returns 0 for a leaf. */
static int binomial_farthest(struct subtree tree)
{
    return tree.size > 1 ? algorithm_power_within(tree.size - 1) : 0;
}

static size_t binomial_child_bytes(const struct operation *op, struct subtree tree, int distance)
{
    return MIN(distance, tree.size - distance) * op->block;
}

static int binomial_take(const struct operation *op, int peer, void *data, size_t bytes,
                         struct error *err)
{
    batch_receive(op->batch, peer, data, bytes);
    return batch_run_confirmed(op->batch, err);
}

static int binomial_give(const struct operation *op, int peer, const void *data, size_t bytes,
                         struct error *err)
{
    batch_send(op->batch, peer, data, bytes);
    return batch_run_confirmed(op->batch, err);
}

int binomial_broadcast(const struct operation *op, struct error *err)
{
    struct subtree tree = binomial_subtree(op);
    if (tree.parent < 0)
        reducer_prepare(&op->reducer, op->recv, op->send, op->block);
    else if (binomial_take(op, tree.parent, op->recv, op->block, err) < 0)
        return -1;
    for (int distance = binomial_farthest(tree); distance > 0; distance /= 2)
        batch_send(op->batch, algorithm_step(op, op->rank, distance), op->recv, op->block);
    return batch_run_confirmed(op->batch, err);
}

int binomial_reduce(const struct operation *op, struct error *err)
{
    struct subtree tree = binomial_subtree(op);
    char *incoming = op->scratch + ALGORITHM_AREA_BYTES;
    for (size_t at = 0; at < op->block; at += ALGORITHM_AREA_BYTES) {
        size_t bytes = MIN(op->block - at, ALGORITHM_AREA_BYTES);
        char *partial = tree.parent < 0 ? op->recv + at : op->scratch;
        reducer_prepare(&op->reducer, partial, op->send + at, bytes);
        for (int distance = 1; distance < tree.size; distance *= 2) {
            if (binomial_take(op, algorithm_step(op, op->rank, distance), incoming, bytes, err) < 0)
                return -1;
            op->reducer.combine(partial, partial, incoming, bytes);
        }
        if (tree.parent < 0)
            reducer_finish(&op->reducer, partial, bytes);
        else if (binomial_give(op, tree.parent, partial, bytes, err) < 0)
            return -1;
    }
    return 0;
}

/* Up the tree and down again. The way down does the work of receipts. */
static int binomial_climb(const struct operation *op, const char *mine, char *total, size_t bytes,
                          struct error *err)
{
    struct subtree tree = binomial_subtree(op);
    reducer_prepare(&op->reducer, total, mine, bytes);
    for (int distance = 1; distance < tree.size; distance *= 2) {
        batch_receive(op->batch, op->rank + distance, op->scratch, bytes);
        if (batch_run(op->batch, err) < 0)
            return -1;
        op->reducer.combine(total, total, op->scratch, bytes);
    }
    if (tree.parent < 0) {
        reducer_finish(&op->reducer, total, bytes);
    } else {
        /* The parent answers only when it has all of this, so one buffer serves both ways. */
        batch_send(op->batch, tree.parent, total, bytes);
        batch_receive(op->batch, tree.parent, total, bytes);
        if (batch_run(op->batch, err) < 0)
            return -1;
    }
    for (int distance = binomial_farthest(tree); distance > 0; distance /= 2)
        batch_send(op->batch, op->rank + distance, total, bytes);
    return batch_run(op->batch, err);
}

/* Rooted at rank 0, it uses only the connections that handed out the addresses. */
int binomial_all_reduce(const struct operation *op, struct error *err)
{
    struct operation rooted = *op;
    rooted.root = 0;
    for (size_t at = 0; at < op->block; at += ALGORITHM_AREA_BYTES) {
        size_t bytes = MIN(op->block - at, ALGORITHM_AREA_BYTES);
        if (binomial_climb(&rooted, op->send + at, op->recv + at, bytes, err) < 0)
            return -1;
    }
    return 0;
}

int binomial_gather(const struct operation *op, struct error *err)
{
    struct subtree tree = binomial_subtree(op);
    memcpy(op->scratch, op->send, op->block);
    for (int distance = 1; distance < tree.size; distance *= 2)
        batch_receive(op->batch, algorithm_step(op, op->rank, distance),
                      op->scratch + distance * op->block, binomial_child_bytes(op, tree, distance));
    if (batch_run_confirmed(op->batch, err) < 0)
        return -1;
    if (tree.parent >= 0)
        return binomial_give(op, tree.parent, op->scratch, tree.size * op->block, err);
    algorithm_rotate(op, op->recv, op->scratch, -op->root);
    return 0;
}

int binomial_scatter(const struct operation *op, struct error *err)
{
    struct subtree tree = binomial_subtree(op);
    if (tree.parent < 0)
        algorithm_rotate(op, op->scratch, op->send, op->root);
    else if (binomial_take(op, tree.parent, op->scratch, tree.size * op->block, err) < 0)
        return -1;
    memcpy(op->recv, op->scratch, op->block);
    for (int distance = binomial_farthest(tree); distance > 0; distance /= 2)
        batch_send(op->batch, algorithm_step(op, op->rank, distance),
                   op->scratch + distance * op->block, binomial_child_bytes(op, tree, distance));
    return batch_run_confirmed(op->batch, err);
}

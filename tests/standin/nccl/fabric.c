/* Runs batches, on a stream's thread. Before any data moves, ranks compare what they are about to
 * do: real NCCL would hang or corrupt memory where they differ. */
#include <stdlib.h>
#include <string.h>

#include "tests/standin/nccl/library.h"

struct signature {
    int64_t kind, count, type, op, root;
};

static bool fabric_is_transfer(const struct operation *operation)
{
    return operation->kind == SEND || operation->kind == RECV;
}

static struct signature fabric_signature(const struct operation *operation)
{
    const struct comm_call *call = &operation->data.call;
    bool transfer = fabric_is_transfer(operation);
    return (struct signature){transfer ? SEND : operation->kind, call->count, call->type, call->op,
                              transfer ? 0 : call->root};
}

static ncclResult_t fabric_result(int status, const struct error *err)
{
    return status ? FAIL(err->induced ? ncclRemoteError : ncclSystemError, "%s", err->text)
                  : ncclSuccess;
}

static ncclResult_t fabric_exchange(struct ncclComm *comm, const struct comm_transfer *transfers,
                                    size_t count)
{
    struct error err;
    return fabric_result(comm_exchange(comm->transport, transfers, count, &err), &err);
}

static ncclResult_t fabric_compare(const struct ncclComm *comm, const struct operation *operation,
                                   int peer, const struct signature *theirs)
{
    struct signature own = fabric_signature(operation);
    if (memcmp(&own, theirs, sizeof(own)) == 0)
        return ncclSuccess;
    return FAIL(ncclInvalidUsage,
                "rank %d and rank %d disagree on a call, or on its count, type, "
                "op or root",
                comm->rank, peer);
}

/* Each rank compares with the one before it, so any difference is seen by someone. */
static ncclResult_t fabric_agree(struct ncclComm *comm, const struct operation *operation)
{
    struct signature own = fabric_signature(operation), theirs;
    int next = (comm->rank + 1) % comm->ranks, last = (comm->rank + comm->ranks - 1) % comm->ranks;
    struct comm_transfer ring[] = {{true, next, &own, sizeof(own)},
                                   {false, last, &theirs, sizeof(theirs)}};
    CHECK(fabric_exchange(comm, ring, ARRAY_LEN(ring)));
    return fabric_compare(comm, operation, last, &theirs);
}

static ncclResult_t fabric_collective(struct ncclComm *comm, struct operation operation,
                                      struct fault_effect effect)
{
    CHECK(fabric_agree(comm, &operation));
    struct error err;
    comm_set_factor(comm->transport, operation.factor);
    corrupt_before(&operation.data, effect);
    int status = comm_collective(comm->transport, operation.kind, &operation.data.call, &err);
    corrupt_after(&operation.data, effect);
    return fabric_result(status, &err);
}

static ncclResult_t fabric_match(struct ncclComm *comm, const struct operation *operations,
                                 struct comm_transfer *transfers, size_t count)
{
    struct signature *signatures = xcalloc(count, sizeof(*signatures));
    for (size_t i = 0; i < count; i++) {
        if (operations[i].kind == SEND)
            signatures[i] = fabric_signature(&operations[i]);
        transfers[i] =
            (struct comm_transfer){operations[i].kind == SEND, operations[i].data.call.root,
                                   &signatures[i], sizeof(*signatures)};
    }
    ncclResult_t result = fabric_exchange(comm, transfers, count);
    for (size_t i = 0; i < count && !result; i++)
        result = fabric_compare(comm, &operations[i], transfers[i].peer, &signatures[i]);
    free(signatures);
    return result;
}

/* All of a batch's sends and receives proceed together. */
static ncclResult_t fabric_transfers(const struct batch *batch, struct fault_effect effect)
{
    struct operation *operations = xcalloc(batch->count, sizeof(*operations));
    struct comm_transfer *transfers = xcalloc(batch->count, sizeof(*transfers));
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (fabric_is_transfer(&batch->operations[i]))
            operations[count++] = batch->operations[i];
    ncclResult_t result = fabric_match(batch->comm, operations, transfers, count);
    for (size_t i = 0; i < count; i++) {
        struct corruptible *data = &operations[i].data;
        corrupt_before(data, effect);
        transfers[i].data = transfers[i].is_send ? (void *)data->call.send : data->call.recv;
        transfers[i].bytes = operations[i].size;
    }
    if (!result)
        result = fabric_exchange(batch->comm, transfers, count);
    for (size_t i = 0; i < count; i++)
        corrupt_after(&operations[i].data, effect);
    free(operations);
    free(transfers);
    return result;
}

/* Runs one collective or, given the largest of them, all of the transfers. */
static void fabric_step(const struct batch *batch, const struct operation *operation,
                        struct queue *queue)
{
    struct ncclComm *comm = batch->comm;
    struct fault_effect effect = fault_visit((struct fault_site){
        AT_RUN, comm->rank, comm->context->physical, operation->size, operation->barrier});
    ncclResult_t result = ncclSuccess;
    if (FAULT_HAS(effect, FAULT_ASYNC))
        result = FAIL(ncclSystemError, "injected asynchronous error");
    else if (FAULT_HAS(effect, FAULT_HANG))
        queue_spend(queue, QUEUE_FOR_EVER);
    else if (!knobs.dry && fabric_is_transfer(operation))
        result = fabric_transfers(batch, effect);
    else if (!knobs.dry)
        result = fabric_collective(comm, *operation, effect);
    /* As on a GPU, work that has failed never ends: only the communicator tells of it. */
    if (result)
        comm->async_error = result;
    queue_spend(queue, result ? QUEUE_FOR_EVER : knobs.op_ns + effect.delay);
}

void fabric_run(struct work *work, struct queue *queue)
{
    const struct batch *batch = (struct batch *)work;
    const struct operation *largest = NULL;
    for (size_t i = 0; i < batch->count; i++) {
        const struct operation *operation = &batch->operations[i];
        if (!fabric_is_transfer(operation))
            fabric_step(batch, operation, queue);
        else if (!largest || operation->size > largest->size)
            largest = operation;
    }
    if (largest)
        fabric_step(batch, largest, queue);
}

ncclResult_t fabric_meet(struct ncclComm *comm, int kind)
{
    if (comm->queue)
        queue_wait(comm->queue);
    if (knobs.dry)
        return ncclSuccess;
    CHECK(fabric_agree(comm, &(struct operation){.kind = kind}));
    int32_t token = 0;
    struct comm_call call = {&token, &token, 1, TYPE_INT32, OP_SUM, 0};
    struct error err;
    return fabric_result(comm_collective(comm->transport, ALL_REDUCE, &call, &err), &err);
}

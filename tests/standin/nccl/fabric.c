/* Runs batches, on a stream's thread. */
#include "tests/standin/nccl/library.h"

static struct party fabric_party(const struct ncclComm *comm)
{
    return (struct party){comm->transport, comm->rank, comm->ranks};
}

static ncclResult_t fabric_result(int status, const struct error *err)
{
    if (status == LOCKSTEP_DISAGREE)
        return FAIL(ncclInvalidUsage, "%s", err->text);
    return status ? FAIL(err->induced ? ncclRemoteError : ncclSystemError, "%s", err->text)
                  : ncclSuccess;
}

/* Runs one collective or, given the largest of them, all of the transfers. */
static void fabric_step(const struct batch *batch, const struct operation *operation,
                        struct queue *queue)
{
    struct ncclComm *comm = batch->comm;
    struct fault_effect effect = fault_visit((struct fault_site){
        AT_RUN, comm->rank, comm->context->physical, operation->size, operation->barrier});
    ncclResult_t result = ncclSuccess;
    struct error err;
    if (FAULT_HAS(effect, FAULT_ASYNC))
        result = FAIL(ncclSystemError, "injected asynchronous error");
    else if (FAULT_HAS(effect, FAULT_HANG))
        queue_spend(queue, QUEUE_FOR_EVER);
    else if (!knobs.dry && lockstep_is_transfer(operation))
        result = fabric_result(
            lockstep_transfers(fabric_party(comm), batch->operations, batch->count, effect, &err),
            &err);
    else if (!knobs.dry)
        result =
            fabric_result(lockstep_collective(fabric_party(comm), *operation, effect, &err), &err);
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
        if (!lockstep_is_transfer(operation))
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
    struct error err;
    CHECK(fabric_result(lockstep_agree(fabric_party(comm), &(struct operation){.kind = kind}, &err),
                        &err));
    int32_t token = 0;
    struct comm_call call = {&token, &token, 1, TYPE_INT32, OP_SUM, 0};
    return fabric_result(comm_collective(comm->transport, ALL_REDUCE, &call, &err), &err);
}

/* Checks each operation as it is called, and runs it later on its stream's thread. */
#include <stdlib.h>

#include "tests/standin/ascend/hccl.h"

static struct fault_site hccl_calls_site(const struct task *task, enum fault_place place)
{
    struct fault_site site = {place, task->comm->party.rank, task->comm->device, 0,
                              task->count && task->operations[0].barrier};
    for (size_t i = 0; i < task->count; i++)
        site.bytes = MAX(site.bytes, task->operations[i].size);
    return site;
}

static int hccl_calls_move(const struct task *task, struct fault_effect effect, struct error *err)
{
    struct party party = task->comm->party;
    if (FAULT_HAS(effect, FAULT_ASYNC))
        return error_set(err, "injected asynchronous error");
    if (knobs.dry)
        return 0;
    if (task->has_lists)
        CHECK(lockstep_agree(party, &task->whole, err));
    if (lockstep_is_transfer(task->operations))
        return lockstep_transfers(party, task->operations, task->count, effect, err);
    return lockstep_collective(party, task->operations[0], effect, err);
}

static void hccl_calls_run(struct work *work, struct queue *queue)
{
    const struct task *task = (struct task *)work;
    if (task->stream->failed)
        return;
    struct fault_effect effect = fault_visit(hccl_calls_site(task, AT_RUN));
    struct error err;
    if (FAULT_HAS(effect, FAULT_HANG))
        queue_spend(queue, QUEUE_FOR_EVER);
    else if (hccl_calls_move(task, effect, &err))
        stream_fail(task->stream, &err);
    queue_spend(queue, knobs.op_ns + effect.delay);
}

static HcclResult hccl_calls_locate(const struct request *request, int rank, bool may_be_in_place,
                                    struct operation *operation)
{
    struct corruptible *data = &operation->data;
    uintptr_t send = (uintptr_t)request->send, recv = (uintptr_t)request->recv;
    size_t element = datatypes[data->call.type].size, own = rank * request->count * element;
    char *from, *to;
    if (!copy_locate(request->send, data->send_bytes, &from) ||
        !copy_locate(request->recv, data->recv_bytes, &to))
        return FAIL(HCCL_E_PTR, "a buffer is not device memory of that size");
    if ((send | recv) & (element - 1))
        return FAIL(HCCL_E_PARA, "a buffer is not aligned to its type");
    bool in_place = may_be_in_place && send + (data->send_bytes > data->recv_bytes ? own : 0) ==
                                           recv + (data->recv_bytes > data->send_bytes ? own : 0);
    if (data->send_bytes && data->recv_bytes && send < recv + data->recv_bytes &&
        recv < send + data->send_bytes && !in_place)
        return FAIL(HCCL_E_PARA,
                    "the buffers overlap, and not in an in-place way that the call has");
    data->call.send = from;
    data->call.recv = to;
    return HCCL_SUCCESS;
}

HcclResult hccl_calls_add(struct task *task, struct request request)
{
    struct party party = task->comm->party;
    struct operation *operation = &task->operations[task->count++];
    struct corruptible *data = &operation->data;
    int kind = operation->kind = request.kind;
    data->call = (struct comm_call){.count = request.count, .root = (int)request.root};
    CHECK(hccl_support(task->has_lists ? task->whole.kind : kind, request.type, request.op,
                       &data->call));
    if (request.root >= (uint32_t)party.ranks || request.count > (uint64_t)knobs.memory)
        return FAIL(HCCL_E_PARA, "EI0003: invalid root, peer or count");

    size_t one = request.count * datatypes[data->call.type].size, all = one * party.ranks;
    bool is_root = party.rank == data->call.root;
    data->send_bytes = kind == REDUCE_SCATTER || kind == SCATTER || kind == ALLTOALL ? all : one;
    data->recv_bytes = kind == ALL_GATHER || kind == ALLTOALL ? all : one;
    operation->size = (int64_t)MAX(data->send_bytes, data->recv_bytes);
    operation->barrier = kind == ALL_REDUCE && request.count == 1 && data->call.type == TYPE_FLOAT;
    if (kind == RECV || (!is_root && (kind == SCATTER || kind == BROADCAST)))
        data->send_bytes = 0;
    if (kind == SEND || (!is_root && kind == REDUCE))
        data->recv_bytes = 0;
    return hccl_calls_locate(&request, party.rank, kind != ALLTOALL && !task->has_lists, operation);
}

HcclResult hccl_calls_begin(struct task **task, size_t room, HcclComm comm, aclrtStream stream)
{
    CHECK(hccl_comm_check(comm));
    if (!stream_find(stream))
        return FAIL(HCCL_E_PTR, "EI0003: the stream is null, or not a stream");
    *task = xcalloc(1, sizeof(**task) + room * sizeof(struct operation));
    (*task)->work.run = hccl_calls_run;
    (*task)->comm = comm;
    (*task)->stream = stream;
    return HCCL_SUCCESS;
}

HcclResult hccl_calls_end(struct task *task, HcclResult result)
{
    if (!result && FAULT_HAS(fault_visit(hccl_calls_site(task, AT_ENQUEUE)), FAULT_ERROR))
        result = FAIL(HCCL_E_INTERNAL, "injected error");
    if (result)
        free(task);
    else
        queue_push(task->stream->queue, &task->work);
    return result;
}

static HcclResult hccl_calls_collective(const char *name, struct request request, HcclComm comm,
                                        aclrtStream stream)
{
    struct task *task;
    if (!request.count) /* with no word to the other ranks */
        return HCCL_SUCCESS;
    CHECK(hccl_calls_begin(&task, 1, comm, stream));
    HcclResult result = hccl_calls_add(task, request);
    const struct comm_call *call = &task->operations[0].data.call;
    TRACE("%s send=%s recv=%s count=%zu root=%d type=%s op=%s", name,
          memory_name((uintptr_t)request.send).text, memory_name((uintptr_t)request.recv).text,
          call->count, call->root, datatypes[call->type].name, op_names[call->op]);
    return hccl_calls_end(task, result);
}

#define COLLECTIVE(...) hccl_calls_collective(__func__, (struct request){__VA_ARGS__}, comm, stream)

HcclResult HcclAllReduce(void *sendBuf, void *recvBuf, uint64_t count, HcclDataType dataType,
                         HcclReduceOp op, HcclComm comm, aclrtStream stream)
{
    return COLLECTIVE(ALL_REDUCE, sendBuf, recvBuf, count, dataType, op, 0);
}

HcclResult HcclBroadcast(void *buf, uint64_t count, HcclDataType dataType, uint32_t root,
                         HcclComm comm, aclrtStream stream)
{
    return COLLECTIVE(BROADCAST, buf, buf, count, dataType, 0, root);
}

HcclResult HcclReduceScatter(void *sendBuf, void *recvBuf, uint64_t recvCount,
                             HcclDataType dataType, HcclReduceOp op, HcclComm comm,
                             aclrtStream stream)
{
    return COLLECTIVE(REDUCE_SCATTER, sendBuf, recvBuf, recvCount, dataType, op, 0);
}

HcclResult HcclScatter(void *sendBuf, void *recvBuf, uint64_t recvCount, HcclDataType dataType,
                       uint32_t root, HcclComm comm, aclrtStream stream)
{
    return COLLECTIVE(SCATTER, sendBuf, recvBuf, recvCount, dataType, 0, root);
}

HcclResult HcclAllGather(void *sendBuf, void *recvBuf, uint64_t sendCount, HcclDataType dataType,
                         HcclComm comm, aclrtStream stream)
{
    return COLLECTIVE(ALL_GATHER, sendBuf, recvBuf, sendCount, dataType, 0, 0);
}

HcclResult HcclReduce(void *sendBuf, void *recvBuf, uint64_t count, HcclDataType dataType,
                      HcclReduceOp op, uint32_t root, HcclComm comm, aclrtStream stream)
{
    return COLLECTIVE(REDUCE, sendBuf, recvBuf, count, dataType, op, root);
}

HcclResult HcclAlltoAll(const void *sendBuf, uint64_t sendCount, HcclDataType sendType,
                        const void *recvBuf, uint64_t recvCount, HcclDataType recvType,
                        HcclComm comm, aclrtStream stream)
{
    if (sendCount != recvCount || sendType != recvType)
        return FAIL(HCCL_E_PARA, "the counts or the types differ");
    return COLLECTIVE(ALLTOALL, sendBuf, recvBuf, sendCount, sendType, 0, 0);
}

HcclResult HcclBatchSendRecv(HcclSendRecvItem *sendRecvInfo, uint32_t itemNum, HcclComm comm,
                             aclrtStream stream)
{
    struct task *task;
    TRACE("HcclBatchSendRecv items=%u", itemNum);
    if (!itemNum)
        return HCCL_SUCCESS;
    CHECK(hccl_calls_begin(&task, itemNum, comm, stream));
    HcclResult result = HCCL_SUCCESS;
    int to_self = 0;
    for (const HcclSendRecvItem *item = sendRecvInfo; item < sendRecvInfo + itemNum && !result;
         item++) {
        bool sends = item->sendRecvType == HCCL_SEND;
        if (item->remoteRank == (uint32_t)task->comm->party.rank)
            to_self += sends ? 1 : -1;
        if (!item->count || item->sendRecvType > HCCL_RECV)
            result = FAIL(HCCL_E_PARA, "an item is empty, or neither a send nor a receive");
        else
            result = hccl_calls_add(task, (struct request){sends ? SEND : RECV, item->buf,
                                                           item->buf, item->count, item->dataType,
                                                           0, item->remoteRank});
    }
    if (!result && to_self)
        result = FAIL(HCCL_E_PARA, "a send to self needs its receive in the same batch");
    return hccl_calls_end(task, result);
}

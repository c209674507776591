/* The collective and point-to-point calls: their arguments are held to what nccl.h says of them. */
#include <stdio.h>

#include "tests/standin/memory.h"
#include "tests/standin/nccl/library.h"
#include "tests/standin/trace.h"

/* How many times `count` elements a buffer holds. */
enum extent { UNUSED, ONE, ONE_AT_ROOT, ALL, ALL_AT_ROOT };

static const struct shape {
    const char *name;
    enum extent send, recv;
    bool reduces, rooted;
} shapes[] = {
    [ALL_REDUCE] = {"ncclAllReduce", ONE, ONE, .reduces = true},
    [ALL_GATHER] = {"ncclAllGather", ONE, ALL, .reduces = false},
    [REDUCE_SCATTER] = {"ncclReduceScatter", ALL, ONE, .reduces = true},
    [BROADCAST] = {"ncclBroadcast", ONE_AT_ROOT, ONE, .rooted = true},
    [REDUCE] = {"ncclReduce", ONE, ONE_AT_ROOT, .reduces = true, .rooted = true},
    [ALLTOALL] = {"ncclAlltoAll", ALL, ALL, .reduces = false},
    [GATHER] = {"ncclGather", ONE, ALL_AT_ROOT, .rooted = true},
    [SCATTER] = {"ncclScatter", ALL_AT_ROOT, ONE, .rooted = true},
    [SEND] = {"ncclSend", ONE, UNUSED, .reduces = false},
    [RECV] = {"ncclRecv", UNUSED, ONE, .reduces = false},
};

struct request {
    int kind;
    const void *send;
    void *recv;
    size_t count;
    ncclDataType_t datatype;
    ncclRedOp_t op;
    int root; /* or peer */
    CUstream stream;
};

int enqueue_type(ncclDataType_t datatype)
{
    static const enum datatype types[] = {TYPE_INT8,   TYPE_UINT8,    TYPE_INT32,  TYPE_UINT32,
                                          TYPE_INT64,  TYPE_UINT64,   TYPE_HALF,   TYPE_FLOAT,
                                          TYPE_DOUBLE, TYPE_BFLOAT16, TYPE_F8E4M3, TYPE_F8E5M2};
    size_t count = ARRAY_LEN(types) - (knobs.nccl_version < 22400 ? 2 : 0);
    return (size_t)datatype < count ? (int)types[datatype] : -1;
}

static ncclResult_t enqueue_op(const struct ncclComm *comm, ncclRedOp_t op,
                               struct operation *operation)
{
    static const enum op ops[] = {[ncclSum] = OP_SUM,
                                  [ncclProd] = OP_PROD,
                                  [ncclMax] = OP_MAX,
                                  [ncclMin] = OP_MIN,
                                  [ncclAvg] = OP_AVG};
    if ((size_t)op < ARRAY_LEN(ops)) {
        operation->data.call.op = ops[op];
        return ncclSuccess;
    }
    size_t i = (size_t)op - ncclNumOps;
    if (i >= ARRAY_LEN(comm->premuls) || !comm->premuls[i].live ||
        comm->premuls[i].type != operation->data.call.type)
        return FAIL(ncclInvalidArgument,
                    "reduction operation %d unknown to this communicator, or "
                    "made for another type",
                    op);
    operation->data.call.op = OP_MULSUM;
    operation->factor = comm->premuls[i].factor;
    return ncclSuccess;
}

static ncclResult_t enqueue_describe(const struct ncclComm *comm, const struct request *request,
                                     struct operation *operation)
{
    const struct shape *shape = &shapes[request->kind];
    int type = enqueue_type(request->datatype);
    if (type < 0)
        return FAIL(ncclInvalidArgument, "%s : invalid type %d", shape->name, request->datatype);
    if (request->root < 0 || request->root >= comm->ranks)
        return FAIL(ncclInvalidArgument, "%s : invalid root %d", shape->name, request->root);
    if (shape->reduces && type >= TYPE_F8E4M3 && comm->least_capability < 90)
        return FAIL(ncclInvalidArgument, "FP8 reduction support begins with sm90 capable devices.");
    if (request->count > (size_t)knobs.memory)
        return FAIL(ncclInvalidArgument, "%s : the count exceeds the device", shape->name);
    int64_t shares = shape->send >= ALL || shape->recv >= ALL ? comm->ranks : 1;
    *operation = (struct operation){
        .kind = request->kind,
        .data.call = {.count = request->count, .type = type, .op = OP_NONE, .root = request->root},
        .size = shares * request->count * datatypes[type].size,
        .barrier = request->kind == ALL_REDUCE && request->count == 1 && type == TYPE_FLOAT,
    };
    return shape->reduces ? enqueue_op(comm, request->op, operation) : ncclSuccess;
}

static size_t enqueue_extent(const struct ncclComm *comm, enum extent extent,
                             const struct comm_call *call)
{
    bool at_root_only = extent == ONE_AT_ROOT || extent == ALL_AT_ROOT;
    if (extent == UNUSED || (at_root_only && comm->rank != call->root))
        return 0;
    return call->count * datatypes[call->type].size * (extent >= ALL ? comm->ranks : 1);
}

static ncclResult_t enqueue_locate(const struct ncclComm *comm, const struct request *request,
                                   struct operation *operation)
{
    const struct shape *shape = &shapes[request->kind];
    struct comm_call *call = &operation->data.call;
    uintptr_t send = (uintptr_t)request->send, recv = (uintptr_t)request->recv;
    size_t send_bytes = operation->data.send_bytes = enqueue_extent(comm, shape->send, call);
    size_t recv_bytes = operation->data.recv_bytes = enqueue_extent(comm, shape->recv, call);
    size_t element = datatypes[call->type].size;
    char *from, *to;
    if (copy_locate(send, send_bytes, &from) || copy_locate(recv, recv_bytes, &to))
        return FAIL(ncclInvalidArgument, "%s : a buffer is not device memory of that size",
                    shape->name);
    if (((send_bytes ? send : 0) | (recv_bytes ? recv : 0)) & (element - 1))
        return FAIL(ncclInvalidArgument, "%s : a buffer is not aligned to its type", shape->name);
    call->send = from;
    call->recv = to;

    size_t own_share = comm->rank * call->count * element;
    bool in_place =
        send + (shape->send >= ALL ? own_share : 0) == recv + (shape->recv >= ALL ? own_share : 0);
    if (send_bytes && recv_bytes && send < recv + recv_bytes && recv < send + send_bytes &&
        !in_place)
        return FAIL(ncclInvalidArgument, "%s : the buffers overlap, and not in the in-place way",
                    shape->name);
    return ncclSuccess;
}

static void enqueue_trace(const struct request *request, const struct comm_call *call)
{
    const struct shape *shape = &shapes[request->kind];
    struct memory_name send = memory_name((uintptr_t)request->send);
    struct memory_name recv = memory_name((uintptr_t)request->recv);
    if (request->kind == SEND || request->kind == RECV)
        fprintf(trace_file, "%s %s count=%zu peer=%d", shape->name,
                request->kind == SEND ? send.text : recv.text, call->count, call->root);
    else
        fprintf(trace_file, "%s send=%s recv=%s count=%zu", shape->name, send.text, recv.text,
                call->count);
    if (shape->rooted)
        fprintf(trace_file, " root=%d", call->root);
    TRACE(" # type=%s op=%s stream=%s", datatypes[call->type].name, op_names[call->op],
          stream_name(request->stream));
}

static ncclResult_t enqueue_checked(struct ncclComm *comm, struct request *request)
{
    CHECK(communicator_check(comm));
    if (stream_resolve(&request->stream) || request->stream->context != comm->context)
        return FAIL(ncclUnhandledCudaError, "the stream or context is not the communicator's");
    struct operation operation;
    CHECK(enqueue_describe(comm, request, &operation));
    CHECK(enqueue_locate(comm, request, &operation));
    if (trace_file)
        enqueue_trace(request, &operation.data.call);
    struct fault_site site = {AT_ENQUEUE, comm->rank, comm->context->physical, operation.size,
                              operation.barrier};
    if (FAULT_HAS(fault_visit(site), FAULT_ERROR))
        return FAIL(ncclSystemError, "injected error");
    return request->count ? group_add(comm, request->stream, &operation) : ncclSuccess;
}

/* A macro, so that a call which is to cost nothing does not even gather its arguments. */
#define ENQUEUE(comm, ...)                                                                         \
    ((comm) && (comm)->does_nothing                                                                \
         ? ncclSuccess                                                                             \
         : group_note(enqueue_checked(comm, &(struct request){__VA_ARGS__})))

ncclResult_t ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count,
                           ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream)
{
    return ENQUEUE(comm, ALL_REDUCE, sendbuff, recvbuff, count, datatype, op, 0, stream);
}

ncclResult_t ncclAllGather(const void *sendbuff, void *recvbuff, size_t sendcount,
                           ncclDataType_t datatype, ncclComm_t comm, cudaStream_t stream)
{
    return ENQUEUE(comm, ALL_GATHER, sendbuff, recvbuff, sendcount, datatype, ncclSum, 0, stream);
}

ncclResult_t ncclReduceScatter(const void *sendbuff, void *recvbuff, size_t recvcount,
                               ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                               cudaStream_t stream)
{
    return ENQUEUE(comm, REDUCE_SCATTER, sendbuff, recvbuff, recvcount, datatype, op, 0, stream);
}

ncclResult_t ncclBroadcast(const void *sendbuff, void *recvbuff, size_t count,
                           ncclDataType_t datatype, int root, ncclComm_t comm, cudaStream_t stream)
{
    return ENQUEUE(comm, BROADCAST, sendbuff, recvbuff, count, datatype, ncclSum, root, stream);
}

ncclResult_t ncclReduce(const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream)
{
    return ENQUEUE(comm, REDUCE, sendbuff, recvbuff, count, datatype, op, root, stream);
}

ncclResult_t ncclSend(const void *sendbuff, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream)
{
    return ENQUEUE(comm, SEND, sendbuff, NULL, count, datatype, ncclSum, peer, stream);
}

ncclResult_t ncclRecv(void *recvbuff, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream)
{
    return ENQUEUE(comm, RECV, NULL, recvbuff, count, datatype, ncclSum, peer, stream);
}

static ncclResult_t enqueue_alltoall(const void *send, void *recv, size_t count,
                                     ncclDataType_t datatype, ncclComm_t comm, cudaStream_t stream)
{
    return ENQUEUE(comm, ALLTOALL, send, recv, count, datatype, ncclSum, 0, stream);
}
EXPORT_SINCE(22800, ncclAlltoAll, enqueue_alltoall);

static ncclResult_t enqueue_gather(const void *send, void *recv, size_t count,
                                   ncclDataType_t datatype, int root, ncclComm_t comm,
                                   cudaStream_t stream)
{
    return ENQUEUE(comm, GATHER, send, recv, count, datatype, ncclSum, root, stream);
}
EXPORT_SINCE(22800, ncclGather, enqueue_gather);

static ncclResult_t enqueue_scatter(const void *send, void *recv, size_t count,
                                    ncclDataType_t datatype, int root, ncclComm_t comm,
                                    cudaStream_t stream)
{
    return ENQUEUE(comm, SCATTER, send, recv, count, datatype, ncclSum, root, stream);
}
EXPORT_SINCE(22800, ncclScatter, enqueue_scatter);

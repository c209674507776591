/* The calls that take lists, with a count for each rank. None of them works in place. */
#include "tests/standin/ascend/hccl.h"

static struct party hccl_lists_party(HcclComm comm)
{
    return ((struct communicator *)comm)->party;
}

/* `buffers` has the call's kind, its two buffers, and its type and op. */
static HcclResult hccl_lists_begin(struct task **task, const char *name, struct request buffers,
                                   HcclComm comm, aclrtStream stream)
{
    struct operation whole = {.kind = buffers.kind};
    CHECK(hccl_comm_check(comm));
    CHECK(hccl_support(buffers.kind, buffers.type, buffers.op, &whole.data.call));
    TRACE("%s type=%s count=%llu", name, datatypes[whole.data.call.type].name,
          (unsigned long long)buffers.count);
    if (buffers.send == buffers.recv)
        return FAIL(HCCL_E_PARA, "sendBuf and recvBuf cannot be the same");
    CHECK(hccl_calls_begin(task, (size_t)2 * hccl_lists_party(comm).ranks, comm, stream));
    (*task)->has_lists = true;
    (*task)->whole = whole;
    return HCCL_SUCCESS;
}

/* To and from one peer, as counts and then displacements, all in elements. */
static HcclResult hccl_lists_swap(struct task *task, struct request buffers, uint32_t peer,
                                  const uint64_t send[2], const uint64_t recv[2])
{
    size_t size = datatypes[task->whole.data.call.type].size;
    const char *from = (const char *)buffers.send + send[1] * size;
    const char *to = (const char *)buffers.recv + recv[1] * size;
    return hccl_calls_add(task, (struct request){SEND, from, NULL, send[0], buffers.type, 0, peer})
               ?: hccl_calls_add(task,
                                 (struct request){RECV, NULL, to, recv[0], buffers.type, 0, peer});
}

HcclResult HcclAlltoAllV(const void *sendBuf, const void *sendCounts, const void *sdispls,
                         HcclDataType sendType, const void *recvBuf, const void *recvCounts,
                         const void *rdispls, HcclDataType recvType, HcclComm comm,
                         aclrtStream stream)
{
    const uint64_t *sends = sendCounts, *send_at = sdispls, *recvs = recvCounts, *recv_at = rdispls;
    struct request buffers = {ALLTOALLV, sendBuf, recvBuf, sends[0], sendType, 0, 0};
    struct task *task;
    if (sendType != recvType)
        return FAIL(HCCL_E_PARA, "the types differ");
    CHECK(hccl_lists_begin(&task, __func__, buffers, comm, stream));
    HcclResult result = HCCL_SUCCESS;
    for (int peer = 0; peer < hccl_lists_party(comm).ranks && !result; peer++)
        result = hccl_lists_swap(task, buffers, peer, (uint64_t[]){sends[peer], send_at[peer]},
                                 (uint64_t[]){recvs[peer], recv_at[peer]});
    return hccl_calls_end(task, result);
}

HcclResult HcclAlltoAllVC(const void *sendBuf, const void *sendCountMatrix, HcclDataType sendType,
                          const void *recvBuf, HcclDataType recvType, HcclComm comm,
                          aclrtStream stream)
{
    const uint64_t *matrix = sendCountMatrix;
    struct request buffers = {ALLTOALLVC, sendBuf, recvBuf, matrix[0], sendType, 0, 0};
    struct task *task;
    if (sendType != recvType)
        return FAIL(HCCL_E_PARA, "the types differ");
    CHECK(hccl_lists_begin(&task, __func__, buffers, comm, stream));
    size_t rank = hccl_lists_party(comm).rank, ranks = hccl_lists_party(comm).ranks;
    for (size_t i = 0; i < ranks * ranks; i++) /* every rank needs the same whole matrix */
        task->whole.data.call.count = task->whole.data.call.count * 1000003 + matrix[i];
    uint64_t send[2] = {0}, recv[2] = {0};
    HcclResult result = HCCL_SUCCESS;
    for (size_t peer = 0; peer < ranks && !result; peer++, send[1] += send[0], recv[1] += recv[0]) {
        send[0] = matrix[rank * ranks + peer];
        recv[0] = matrix[peer * ranks + rank];
        result = hccl_lists_swap(task, buffers, peer, send, recv);
    }
    return hccl_calls_end(task, result);
}

/* Runs a variant as its plain form, so this is stricter than HCCL about the lists. */
static HcclResult hccl_lists_even(const char *name, struct request request, int plain,
                                  const uint64_t *counts, const uint64_t *starts, HcclComm comm,
                                  aclrtStream stream)
{
    struct task *task;
    CHECK(hccl_lists_begin(&task, name, request, comm, stream));
    for (int rank = 0; rank < hccl_lists_party(comm).ranks; rank++)
        if (counts[rank] != request.count || starts[rank] != rank * request.count)
            return hccl_calls_end(
                task, FAIL(HCCL_E_PARA,
                           "the lists are not this rank's count for every rank, end to end"));
    request.kind = plain;
    return hccl_calls_end(task, hccl_calls_add(task, request));
}

HcclResult HcclAllGatherV(void *sendBuf, uint64_t sendCount, void *recvBuf, const void *recvCounts,
                          const void *recvDispls, HcclDataType dataType, HcclComm comm,
                          aclrtStream stream)
{
    struct request request = {ALL_GATHERV, sendBuf, recvBuf, sendCount, dataType, 0, 0};
    return hccl_lists_even(__func__, request, ALL_GATHER, recvCounts, recvDispls, comm, stream);
}

HcclResult HcclReduceScatterV(void *sendBuf, const void *sendCounts, const void *sendDispls,
                              void *recvBuf, uint64_t recvCount, HcclDataType dataType,
                              HcclReduceOp op, HcclComm comm, aclrtStream stream)
{
    struct request request = {REDUCE_SCATTERV, sendBuf, recvBuf, recvCount, dataType, op, 0};
    return hccl_lists_even(__func__, request, REDUCE_SCATTER, sendCounts, sendDispls, comm, stream);
}

/* The stand-in HCCL's insides. */
#pragma once

#include "tests/standin/ascend/runtime.h"
#include "tests/standin/lockstep.h"

struct communicator {
    struct communicator *next;
    struct party party; /* with no transport when dry */
    int device;
    struct block *buffers; /* only when dry, where they cost nothing */
};

HcclResult hccl_comm_check(HcclComm handle);

/* Gives Muster's names for the type and op, if this chip takes them in that kind of operation. */
HcclResult hccl_support(int kind, HcclDataType type, HcclReduceOp op, struct comm_call *call);

/* One collective, or sends and receives that proceed together. */
struct task {
    struct work work;
    struct communicator *comm;
    struct stream *stream;
    bool has_lists;         /* a call with a count for each rank, which every rank must make */
    struct operation whole; /* then which call, and what the ranks must agree on */
    size_t count;
    struct operation operations[];
};

struct request {
    int kind;
    const void *send, *recv;
    uint64_t count;
    HcclDataType type;
    HcclReduceOp op;
    uint32_t root; /* or the peer */
};

/* A call begins a task with room for so many operations, adds them, and ends it with their result,
 * which queues or frees it. */
HcclResult hccl_calls_begin(struct task **task, size_t room, HcclComm comm, aclrtStream stream);
HcclResult hccl_calls_add(struct task *task, struct request request);
HcclResult hccl_calls_end(struct task *task, HcclResult result);

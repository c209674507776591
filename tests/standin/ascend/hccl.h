/* The stand-in HCCL's insides. */
#pragma once

#include "tests/standin/ascend/runtime.h"
#include "tests/standin/lockstep.h"

struct communicator {
    struct communicator *next;
    struct party party; /* with no transport when dry */
    int device;
};

HcclResult hccl_comm_check(HcclComm handle);

/* Gives Muster's names for the type and op, if this chip takes them in that kind of operation. */
HcclResult hccl_support(int kind, HcclDataType type, HcclReduceOp op, struct comm_call *call);

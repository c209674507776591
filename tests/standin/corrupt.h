/* Spoils one operation's data, on one rank. */
#pragma once

#include "bench/backends/cpu/comm.h"
#include "tests/standin/fault.h"

struct corruptible {
    struct comm_call call;
    size_t send_bytes, recv_bytes; /* 0 for a buffer that this rank does not use */
    char *input, *kept;            /* NULL to begin with */
};

/* One goes on each side of the operation. The first may change call.send, so give them a copy. */
void corrupt_before(struct corruptible *data, struct fault_effect effect);
void corrupt_after(struct corruptible *data, struct fault_effect effect);

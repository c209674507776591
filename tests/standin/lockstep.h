/* Moves a stand-in's data between processes. Before any moves, ranks compare what they are about to
 * do: a real library would hang or corrupt memory where they differ. */
#pragma once

#include <netinet/in.h>

#include "tests/standin/corrupt.h"

/* Besides an enum collective, an operation's kind may be one of these. */
enum { SEND = COLLECTIVE_COUNT, RECV, WINDOW, DESTROY };

/* One checked call. Its pointers are to the bytes behind the device addresses. */
struct operation {
    int kind;
    struct corruptible data; /* the root is the peer, for SEND and RECV */
    uint64_t factor;
    int64_t size; /* as in the table's first column */
    bool barrier;
};

struct party {
    struct comm *transport;
    int rank, ranks;
};

static inline bool lockstep_is_transfer(const struct operation *operation)
{
    return operation->kind == SEND || operation->kind == RECV;
}

/* These return 0; or, with the error set, -1 where the transport failed, or LOCKSTEP_DISAGREE. */
enum { LOCKSTEP_DISAGREE = -2 };

/* Sees that all ranks are at the same call. */
int lockstep_agree(struct party party, const struct operation *operation, struct error *err);
int lockstep_collective(struct party party, struct operation operation, struct fault_effect effect,
                        struct error *err);
/* The sends and receives among these proceed together. */
int lockstep_transfers(struct party party, const struct operation *all, size_t total,
                       struct fault_effect effect, struct error *err);

/* The first interface with an IPv4 address that a list such as "eth,ib" or "=eth0" names. */
struct lockstep_interface {
    char name[32], address[INET_ADDRSTRLEN];
};

bool lockstep_find_interface(const char *list, struct lockstep_interface *found);

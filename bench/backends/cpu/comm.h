/* Collectives on host memory over TCP. A communicator is an object with no process-wide state: any
 * thread may use it, one at a time. It needs libc, pthreads and proto's base.c, error.c, datatype.c
 * and collective.c (which needs traffic.c); build.mk lists its sources as COMM_SOURCES.
 *
 * Every call blocks until this rank's part is done, and none has a deadline. After a failure only
 * comm_close may follow. err->induced is set where a peer closed or reset its connection. */
#pragma once

#include "proto/collective.h"
#include "proto/error.h"

enum { COMM_ID_BYTES = 64 };

/* Where the ranks meet, and the secret that admits them. It serves one communicator. */
struct comm_id {
    unsigned char bytes[COMM_ID_BYTES];
};

struct comm_setup {
    int rank, ranks;
    const char *address; /* this rank's own, numeric; it listens there and connects from there */
    bool spin;           /* a core is this rank's alone, so it may poll briefly before it sleeps */
    bool crowded;        /* its host has more ranks than cores, so every message costs time */
};

/* The arguments of one operation, with NCCL's meanings, in place too. The count may be 0. Buffers
 * are aligned to their element; one that this rank does not use may be NULL. */
struct comm_call {
    const void *send;
    void *recv;
    size_t count;
    enum datatype type;
    enum op op; /* ignored unless the collective reduces */
    int root;   /* ignored unless it has one */
};

struct comm_transfer {
    bool is_send;
    int peer;
    void *data; /* only read by a send */
    size_t bytes;
};

/* A bit for each enum collective that comm_collective runs. */
#define COMM_COLLECTIVES                                                                           \
    (1U << ALL_REDUCE | 1U << ALL_GATHER | 1U << REDUCE_SCATTER | 1U << BROADCAST | 1U << REDUCE | \
     1U << ALLTOALL | 1U << GATHER | 1U << SCATTER)

struct comm;
struct rendezvous;

/* Makes an id, and starts a thread that listens on the numeric `address` and introduces the ranks
 * to each other. The caller need not be one of them. */
struct rendezvous *rendezvous_open(const char *address, struct comm_id *id, struct error *err);
/* Its work is done once comm_connect has returned on any rank, and its thread then ends.
 * Closing it sooner abandons the id. Takes NULL. */
void rendezvous_close(struct rendezvous *rendezvous);

/* Returns when every rank has called it. Two ranks connect when they first have data to move. */
struct comm *comm_connect(const struct comm_id *id, const struct comm_setup *setup,
                          struct error *err);
/* Does not wait for the other ranks; what was sent still arrives. Takes NULL. */
void comm_close(struct comm *comm);

/* What OP_MULSUM multiplies this rank's input by: an element of the call's type, in the low
 * bits. */
void comm_set_factor(struct comm *comm, uint64_t factor);

int comm_collective(struct comm *comm, enum collective collective, const struct comm_call *call,
                    struct error *err);

/* The transfers proceed together. Several to or from one peer are matched in order, and both ends
 * must agree on each length; empty ones are skipped. The peer may be this rank. A send may wait
 * until the peer has begun the matching receive. */
int comm_exchange(struct comm *comm, const struct comm_transfer *transfers, size_t count,
                  struct error *err);

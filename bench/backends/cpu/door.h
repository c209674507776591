/* A listener that hands over only those connections that open with the secret. It never waits for
 * one, so a caller that says nothing holds up nobody. The secret travels in the clear: it keeps out
 * strays and other jobs, not someone who can read the traffic. */
#pragma once

#include "bench/backends/cpu/tcp.h"

#include <sys/queue.h>

enum { DOOR_SECRET_BYTES = 32, DOOR_SPARE_ROOM = 128 };

/* The first bytes on every connection. */
struct door_hello {
    unsigned char secret[DOOR_SECRET_BYTES];
    uint32_t rank, ranks;       /* network order */
    struct tcp_address address; /* where the caller listens */
};

struct door {
    int events; /* poll this: it is readable when door_admit has work */
    int listener;
    unsigned char secret[DOOR_SECRET_BYTES];
    TAILQ_HEAD(, door_caller) callers; /* yet to finish their hello, oldest first */
    int caller_count;
    int expected; /* real callers; with DOOR_SPARE_ROOM more waiting, the oldest is dropped */
};

/* Puts the port in the address. The door must not move, and needs closing even after a failure. */
int door_open(struct door *door, struct tcp_address *address, const unsigned char *secret,
              struct error *err);
void door_close(struct door *door);

/* Deals with one event. If that admits a caller, *fd is its socket, now the owner's; else -1. */
int door_admit(struct door *door, int *fd, struct door_hello *hello, struct error *err);

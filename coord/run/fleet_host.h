/* One agent of the fleet. Only fleet.c, which acts on messages, and fleet_clock.c, which acts on
 * their absence, look inside. */
#pragma once

#include "coord/run/fleet.h"

#define REDIAL_DELAY (500 * MILLISECOND)

enum host_state {
    HOST_RESTING, /* between two tries */
    HOST_DIALING,
    HOST_GREETING,
    HOST_READY,
    HOST_ASKED,
    HOST_HELD,
    HOST_STOPPING,
    HOST_GONE,
};

struct fleet_host {
    int index;
    enum host_state state;
    char *id;
    char *problem; /* why it is not reached, or not held, so far */
    int64_t since; /* of the present try or rest */
    int64_t heard_at;
    bool is_accused; /* the first reason is the cause; a closed connection only follows it */
};

void fleet_dial(struct fleet *fleet, struct fleet_host *host, int64_t now);

/* Closes the connection, with the same effect as if it had closed for that reason. */
void fleet_give_up(struct fleet *fleet, struct fleet_host *host, const char *why, bool final,
                   int64_t now);

void fleet_blame_this_end(struct fleet *fleet, const char *what);

/* How long from the start a host is tried again. A scheduler's nodes were waited for already. */
int64_t fleet_patience(const struct fleet *fleet);

/* How long from the start a busy host is queued for. */
int64_t fleet_hold_patience(const struct fleet *fleet);

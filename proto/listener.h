/* An agent's port, or node 0's. Strangers end here: it bounds their number, time and memory, and
 * hands on only the connections that have proved the key. */
#pragma once

#include "proto/channel.h"

struct listener;

struct listener_events {
    /* The owner takes the channel, and calls channel_set_owner or channel_close before returning.
     */
    void (*accepted)(void *owner, struct channel *channel);
    /* A line for the journal about a refusal. A flood is summed up, not listed. */
    void (*refused)(void *owner, const char *line);
};

/* `where` is ADDR, ADDR:PORT, [V6]:PORT or :PORT; NULL means every address. With no stranger
 * connected and no flood to sum up, a listener has no timer running. */
struct listener *listener_open(uv_loop_t *loop, struct tls *tls, const char *where,
                               const struct listener_events *events, void *owner,
                               struct error *err);

/* "ADDR:PORT" as bound, which shows the port that the kernel chose for port 0. */
const char *listener_address(const struct listener *listener);

void listener_close(struct listener *listener);

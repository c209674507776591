/* A listener and its callers on one loop, for tests of channels and of the listener. */
#pragma once

#include "proto/listener.h"
#include "tests/unit/unit.h"

/* What one end of a channel has been told. */
struct end {
    struct channel *channel; /* NULL once closed */
    bool opened, closed, final;
    bool close_on_open, close_on_message;
    char why[512];
    json_t *messages;
    size_t bytes;
};

struct loopback {
    uv_loop_t loop;
    struct tls *agent_tls, *caller_tls;
    struct listener *listener;
    int port;
    struct end agent, caller;
    json_t *refusals;
};

extern struct loopback net;
extern const struct channel_events loopback_events; /* the owner is a struct end */

/* cmocka set-up and tear-down. Both sides start with key "a". Tear-down fails on a leaked handle.
 */
int loopback_open(void **state);
int loopback_close(void **state);
#define LOOPBACK_TEST(test) cmocka_unit_test_setup_teardown(test, loopback_open, loopback_close)

/* A key for each letter. */
void loopback_keys(struct tls *tls, const char *letters);
int loopback_listen(const char *where, struct error *err);

/* Forgets the earlier pair of ends. loopback_call also waits for the outcome, and returns whether
 * both ends opened. */
void loopback_dial(const char *host, int port);
bool loopback_call(const char *host);

/* Plain blocking sockets. A server's port is chosen by the kernel if it is 0. */
int loopback_connect(const char *from, const char *to, int port);
int loopback_serve(const char *address, int *port, int backlog);
bool loopback_was_dropped(int fd);

/* Turns the loop once, and fails the test if the deadline has passed. */
void loopback_turn(int64_t deadline);
#define RUN_UNTIL(condition)                                                                       \
    for (int64_t deadline = clock_now() + 60 * SECOND; !(condition);)                              \
    loopback_turn(deadline)

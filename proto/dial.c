/* A name's addresses are tried side by side, a moment apart, and the first to answer wins: one that
 * drops packets, as a stale IPv6 record does, must not hide one that works. */
#include "proto/dial.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proto/text.h"

enum { HEAD_START_MS = 250, MAX_ADDRESSES = 16, CONNECTIONS_A_TURN = 32 };

struct attempt {
    struct dial *dial;
    const struct addrinfo *address;
    uv_poll_t *poll; /* while connecting */
    int fd;
    int failure; /* an errno */
};

struct dial {
    uv_timer_t timer;
    uv_getaddrinfo_t lookup;
    bool looking_up, ended, timer_closed;
    int lookup_failure;
    char *name; /* cleaned, for messages */
    char *phrase;
    struct addrinfo *addresses;
    struct attempt *attempts;
    size_t count, started;
    dial_done *done;
    void *owner;
};

static void free_if_unused(struct dial *dial)
{
    if (dial->looking_up || !dial->timer_closed)
        return;
    uv_freeaddrinfo(dial->addresses);
    free(dial->attempts);
    free(dial->name);
    free(dial->phrase);
    free(dial);
}

static void on_timer_closed(uv_handle_t *timer)
{
    struct dial *dial = timer->data;
    dial->timer_closed = true;
    free_if_unused(dial);
}

static void stop_polling(struct attempt *attempt)
{
    uv_close((uv_handle_t *)attempt->poll, (uv_close_cb)free);
    attempt->poll = NULL;
}

void dial_cancel(struct dial *dial)
{
    dial->ended = true;
    for (size_t i = 0; i < dial->started; i++) {
        if (dial->attempts[i].poll) {
            stop_polling(&dial->attempts[i]);
            close(dial->attempts[i].fd);
        }
    }
    if (dial->looking_up)
        uv_cancel((uv_req_t *)&dial->lookup);
    uv_close((uv_handle_t *)&dial->timer, on_timer_closed);
}

/* A refusal says most, since the host is there; an address with no route to it says least. */
static int interest(const struct attempt *attempt)
{
    switch (attempt->failure) {
    case ECONNREFUSED:
        return 3;
    case 0:
        return 2;
    case ENETUNREACH:
    case EADDRNOTAVAIL:
    case EAFNOSUPPORT:
        return 0;
    default:
        return 1;
    }
}

static char *describe_attempt(const struct attempt *attempt)
{
    static const char host_down[] = "is the host up, and the port open in its firewall?";
    struct endpoint peer = endpoint_from(attempt->address->ai_addr);
    int failure = attempt->failure;
    if (!failure)
        return xasprintf("no answer from %s (%s)", peer.text, host_down);
    const char *remedy = failure == ECONNREFUSED ? "is muster-agent running there?"
                         : failure == EMFILE     ? "raise `ulimit -n` on this machine"
                         : interest(attempt)     ? host_down
                                                 : "has this machine a route to that network?";
    return xasprintf("cannot connect to %s: %s (%s)", peer.text, uv_strerror(-failure), remedy);
}

static char *describe(const struct dial *dial)
{
    if (dial->looking_up)
        return xasprintf("no answer to the look-up of %s (is the name server up?)", dial->name);
    if (!dial->count)
        return xasprintf("cannot resolve %s: %s (check the name, or give an address)", dial->name,
                         uv_strerror(dial->lookup_failure));
    const struct attempt *best = dial->attempts;
    for (size_t i = 1; i < dial->started; i++)
        if (interest(&dial->attempts[i]) > interest(best))
            best = &dial->attempts[i];
    return describe_attempt(best);
}

const char *dial_waiting_for(struct dial *dial)
{
    free(dial->phrase);
    return dial->phrase = describe(dial);
}

static void advance(uv_timer_t *timer);

/* A handshake under way holds three times the memory of an open channel. So thousands of dials that
 * connect at once are handed on a few at a time, with the answers to earlier ones read in between.
 * The others stay writable, and come up again. */
static bool turn_is_full(const uv_loop_t *loop)
{
    static _Thread_local uint64_t turn;
    static _Thread_local int connections;
    if (turn != uv_now(loop)) {
        turn = uv_now(loop);
        connections = 0;
    }
    return ++connections > CONNECTIONS_A_TURN;
}

static void on_writable(uv_poll_t *poll, int status, int events)
{
    (void)events;
    if (!status && turn_is_full(poll->loop))
        return;
    struct attempt *attempt = poll->data;
    struct dial *dial = attempt->dial;
    socklen_t length = sizeof(attempt->failure);
    /* libuv's status is EBADF for every failure. */
    getsockopt(attempt->fd, SOL_SOCKET, SO_ERROR, &attempt->failure, &length);
    stop_polling(attempt);
    if (attempt->failure) {
        close(attempt->fd);
        advance(&dial->timer);
        return;
    }
    struct endpoint peer = endpoint_from(attempt->address->ai_addr);
    dial_cancel(dial);
    dial->done(dial->owner, attempt->fd, &peer, NULL);
}

static bool start_attempt(struct attempt *attempt)
{
    const struct addrinfo *address = attempt->address;
    attempt->fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (attempt->fd < 0) {
        attempt->failure = errno;
        return false;
    }
    uv_poll_t *poll = xcalloc(1, sizeof(*poll));
    if (connect(attempt->fd, address->ai_addr, address->ai_addrlen) && errno != EINPROGRESS)
        attempt->failure = errno;
    else
        attempt->failure = -uv_poll_init_socket(attempt->dial->timer.loop, poll, attempt->fd);
    if (attempt->failure) {
        close(attempt->fd);
        free(poll);
        return false;
    }
    poll->data = attempt;
    attempt->poll = poll;
    uv_poll_start(poll, UV_WRITABLE, on_writable);
    return true;
}

/* Starts on the next address, or gives up when none is left or still being tried. */
static void advance(uv_timer_t *timer)
{
    struct dial *dial = timer->data;
    while (dial->started < dial->count) {
        if (start_attempt(&dial->attempts[dial->started++])) {
            uv_timer_start(timer, advance, HEAD_START_MS, 0);
            return;
        }
    }
    for (size_t i = 0; i < dial->count; i++)
        if (dial->attempts[i].poll)
            return;
    dial_cancel(dial);
    dial->done(dial->owner, -1, NULL, dial_waiting_for(dial));
}

/* The families take turns, so that many addresses of a broken one cannot crowd out the other. */
static void plan_attempts(struct dial *dial)
{
    const struct addrinfo *next[2] = {dial->addresses, dial->addresses};
    for (int turn = 0; (next[0] || next[1]) && dial->count < MAX_ADDRESSES; turn = !turn) {
        while (next[turn] && (next[turn]->ai_family != dial->addresses->ai_family) != turn)
            next[turn] = next[turn]->ai_next;
        if (next[turn]) {
            struct attempt *attempt = APPEND(dial->attempts, dial->count);
            *attempt = (struct attempt){.dial = dial, .address = next[turn]};
            next[turn] = next[turn]->ai_next;
        }
    }
    uv_timer_start(&dial->timer, advance, 0, 0);
}

static void on_resolved(uv_getaddrinfo_t *lookup, int status, struct addrinfo *addresses)
{
    struct dial *dial = lookup->data;
    dial->looking_up = false;
    dial->lookup_failure = status;
    dial->addresses = addresses;
    if (dial->ended)
        free_if_unused(dial);
    else
        plan_attempts(dial);
}

struct dial *dial_start(uv_loop_t *loop, const char *host, int port, dial_done *done, void *owner)
{
    struct dial *dial = xcalloc(1, sizeof(*dial));
    dial->name = text_clean(host);
    dial->done = done;
    dial->owner = owner;
    uv_timer_init(loop, &dial->timer);
    dial->timer.data = dial->lookup.data = dial;

    char service[16];
    snprintf(service, sizeof(service), "%d", port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST};
    if (getaddrinfo(host, service, &hints, &dial->addresses)) {
        hints.ai_flags = 0;
        dial->lookup_failure =
            uv_getaddrinfo(loop, &dial->lookup, on_resolved, host, service, &hints);
        dial->looking_up = !dial->lookup_failure;
    }
    if (!dial->looking_up)
        plan_attempts(dial);
    return dial;
}

#include "tests/unit/loopback.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>

struct loopback net;

static void close_end(struct end *end)
{
    if (end->channel)
        channel_close(end->channel);
    end->channel = NULL;
}

static void reset_end(struct end *end)
{
    close_end(end);
    json_decref(end->messages);
    *end = (struct end){0};
}

static void on_opened(void *owner)
{
    struct end *end = owner;
    end->opened = true;
    if (end->close_on_open)
        close_end(end);
}

static void on_message(void *owner, json_t *message, size_t bytes)
{
    struct end *end = owner;
    assert_non_null(end->channel);
    if (!end->messages)
        end->messages = json_array();
    json_array_append(end->messages, message);
    end->bytes += bytes;
    if (end->close_on_message)
        close_end(end);
}

static void on_closed(void *owner, const char *why, bool final)
{
    struct end *end = owner;
    assert_non_null(end->channel);
    close_end(end); /* needless, but allowed */
    end->closed = true;
    end->final = final;
    snprintf(end->why, sizeof(end->why), "%s", why);
}

const struct channel_events loopback_events = {on_opened, on_message, on_closed};

static void on_accepted(void *owner, struct channel *channel)
{
    (void)owner;
    net.agent.channel = channel;
    channel_set_owner(channel, &loopback_events, &net.agent);
    on_opened(&net.agent);
}

static void on_refused(void *owner, const char *line)
{
    (void)owner;
    json_array_append_new(net.refusals, json_string(line));
}

static struct key_ring ring_of(const char *letters)
{
    struct key_ring ring = {0};
    for (; *letters; letters++)
        memset(ring.keys[ring.count++], *letters, KEY_BYTES);
    return ring;
}

void loopback_keys(struct tls *tls, const char *letters)
{
    struct key_ring ring = ring_of(letters);
    tls_set_keys(tls, &ring);
}

int loopback_listen(const char *where, struct error *err)
{
    static const struct listener_events events = {on_accepted, on_refused};
    if (net.listener)
        listener_close(net.listener);
    net.listener = listener_open(&net.loop, net.agent_tls, where, &events, NULL, err);
    if (!net.listener)
        return -1;
    net.port = (int)strtol(strrchr(listener_address(net.listener), ':') + 1, NULL, 10);
    return 0;
}

int loopback_open(void **state)
{
    (void)state;
    struct error err;
    struct key_ring ring = ring_of("a");
    signal(SIGPIPE, SIG_IGN);
    net = (struct loopback){.agent_tls = tls_new(&ring, &err),
                            .caller_tls = tls_new(&ring, &err),
                            .refusals = json_array()};
    return uv_loop_init(&net.loop) || loopback_listen("127.0.0.1:0", &err);
}

int loopback_close(void **state)
{
    (void)state;
    reset_end(&net.agent);
    reset_end(&net.caller);
    if (net.listener)
        listener_close(net.listener);
    RUN_UNTIL(!uv_loop_alive(&net.loop));
    tls_free(net.agent_tls);
    tls_free(net.caller_tls);
    json_decref(net.refusals);
    return uv_loop_close(&net.loop);
}

void loopback_dial(const char *host, int port)
{
    reset_end(&net.agent);
    reset_end(&net.caller);
    net.caller.channel =
        channel_dial(&net.loop, net.caller_tls, host, port, &loopback_events, &net.caller);
    assert_false(net.caller.closed);
}

bool loopback_call(const char *host)
{
    loopback_dial(host, net.port);
    RUN_UNTIL(net.caller.closed || (net.caller.opened && net.agent.opened));
    return net.agent.opened;
}

static int bound_socket(const char *host, int port)
{
    struct sockaddr_in address;
    uv_ip4_addr(host, port, &address);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof(address)), 0);
    return fd;
}

int loopback_connect(const char *from, const char *to, int port)
{
    struct sockaddr_in address;
    uv_ip4_addr(to, port, &address);
    int fd = bound_socket(from, 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof(address)), 0);
    return fd;
}

int loopback_serve(const char *address, int *port, int backlog)
{
    int fd = bound_socket(address, *port);
    assert_int_equal(listen(fd, backlog), 0);
    *port = endpoint_of_socket(fd).port;
    return fd;
}

bool loopback_was_dropped(int fd)
{
    struct pollfd wanted = {.fd = fd, .events = POLLRDHUP};
    return poll(&wanted, 1, 0) == 1;
}

void loopback_turn(int64_t deadline)
{
    assert_true(clock_now() < deadline);
    poll(&(struct pollfd){.fd = uv_backend_fd(&net.loop), .events = POLLIN}, 1, 1);
    uv_run(&net.loop, UV_RUN_NOWAIT);
}

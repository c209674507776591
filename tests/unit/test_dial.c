/* Reaching an agent, and saying why not. The resolver is replaced, so no name leaves the machine.
 */
#include <dlfcn.h>
#include <netdb.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#include "tests/unit/loopback.h"

static atomic_int lookups;
static sem_t resolver_may_answer;

/* "twice" has two addresses, "slow" waits for the test, and no other name exists. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai)
{
    __typeof__(getaddrinfo) *real = (__typeof__(real))dlsym(RTLD_NEXT, "getaddrinfo");
    struct addrinfo numeric = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST};
    int status = real(name, service, &numeric, pai);
    if (req->ai_flags & AI_NUMERICHOST)
        return status;
    lookups++;
    if (strcmp(name, "slow") == 0)
        sem_wait(&resolver_may_answer);
    else if (strcmp(name, "twice") != 0)
        return status;
    return real("127.0.0.2", service, &numeric, pai) ||
           real("127.0.0.1", service, &numeric, &(*pai)->ai_next);
}

static void an_address_needs_no_resolver(void **state)
{
    (void)state;
    lookups = 0;
    assert_true(loopback_call("127.0.0.1"));
    assert_int_equal(lookups, 0);
}

static void an_unknown_name_may_yet_appear(void **state)
{
    (void)state;
    assert_false(loopback_call("gpu\x1b.invalid"));
    assert_contains(net.caller.why, "cannot resolve gpu\\x1b.invalid");
    assert_false(net.caller.final);
}

static void a_closed_port_names_the_remedy(void **state)
{
    (void)state;
    assert_false(loopback_call("127.0.0.2"));
    assert_contains(net.caller.why, "cannot connect to 127.0.0.2:");
    assert_contains(net.caller.why, "connection refused (is muster-agent running there?)");
    assert_false(net.caller.final);
}

static void a_refusing_or_silent_address_gives_way_to_the_next(void **state)
{
    (void)state;
    assert_true(loopback_call("twice"));

    /* A server whose queue is full drops packets. */
    int server = loopback_serve("127.0.0.2", &net.port, 0);
    int filler = loopback_connect("127.0.0.1", "127.0.0.2", net.port);
    assert_true(loopback_call("twice"));
    assert_string_equal(channel_peer_address(net.caller.channel), "127.0.0.1");

    loopback_dial("127.0.0.2", net.port);
    loopback_turn(INT64_MAX);
    assert_contains(channel_waiting_for(net.caller.channel), "no answer from 127.0.0.2:");
    close(filler);
    close(server);
}

static void closing_during_a_look_up_is_safe(void **state)
{
    (void)state;
    lookups = 0;
    loopback_dial("slow", net.port);
    RUN_UNTIL(lookups == 1);
    assert_contains(channel_waiting_for(net.caller.channel), "look-up of slow");
    assert_true(loopback_call("127.0.0.1"));
    sem_post(&resolver_may_answer);
}

/* Dials a plain server, and returns the server's end once the hello has come. */
static int dial_plain_server(void)
{
    int port = 0, server = loopback_serve("127.0.0.1", &port, 1);
    loopback_dial("127.0.0.1", port);
    RUN_UNTIL(strstr(channel_waiting_for(net.caller.channel), "took the connection but does not"));
    int fd = accept(server, NULL, NULL);
    close(server);
    return fd;
}

static void another_service_is_named_as_such(void **state)
{
    (void)state;
    int fd = dial_plain_server();
    dprintf(fd, "SSH-2.0-Example\r\n");
    RUN_UNTIL(net.caller.closed);
    assert_contains(net.caller.why, "is not muster-agent");
    assert_true(net.caller.final);
    close(fd);

    close(dial_plain_server());
    RUN_UNTIL(net.caller.closed);
    assert_contains(net.caller.why, "closed the connection during the handshake");
    assert_false(net.caller.final);
}

int main(void)
{
    sem_init(&resolver_may_answer, 0, 0);
    const struct CMUnitTest tests[] = {
        LOOPBACK_TEST(an_address_needs_no_resolver),
        LOOPBACK_TEST(an_unknown_name_may_yet_appear),
        LOOPBACK_TEST(a_closed_port_names_the_remedy),
        LOOPBACK_TEST(a_refusing_or_silent_address_gives_way_to_the_next),
        LOOPBACK_TEST(closing_during_a_look_up_is_safe),
        LOOPBACK_TEST(another_service_is_named_as_such),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

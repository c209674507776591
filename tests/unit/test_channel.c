/* Channels over real loopback sockets: keys, messages, limits and closing. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "proto/limits.h"
#include "tests/unit/loopback.h"

enum { OVERHEAD = sizeof("{\"text\":\"\"}") - 1 };

/* A message whose JSON has exactly this many bytes. */
static void send_bytes(struct end *end, size_t bytes)
{
    char *text = memset(xcalloc(bytes, 1), 'x', bytes - OVERHEAD);
    json_t *message = json_pack("{s:s}", "text", text);
    channel_send(end->channel, message);
    json_decref(message);
    free(text);
}

/* The agent's end is a channel, and the result is the other end of its socketpair. */
static int adopt_one_end(void)
{
    int pair[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    net.agent.channel = channel_adopt(&net.loop, pair[0], &loopback_events, &net.agent);
    assert_int_equal(fcntl(pair[0], F_GETFD), FD_CLOEXEC);
    return pair[1];
}

static void any_common_key_opens_and_no_other(void **state)
{
    (void)state;
    static const char *const rings[] = {"a", "b", "ab", "ba", "bc", "ca", "cd"};
    for (size_t i = 0; i < ARRAY_LEN(rings); i++) {
        for (size_t j = 0; j < ARRAY_LEN(rings); j++) {
            loopback_keys(net.agent_tls, rings[i]);
            loopback_keys(net.caller_tls, rings[j]);
            bool common = strpbrk(rings[i], rings[j]) != NULL;
            assert_int_equal(loopback_call("127.0.0.1"), common);
            assert_int_equal(net.caller.opened, common);
            assert_int_equal(net.caller.final, !common);
            if (!common)
                assert_contains(net.caller.why, "wrong key");
        }
    }
    assert_contains(json_string_value(json_array_get(net.refusals, 0)), "wrong key");
}

static void an_open_channel_outlives_its_key(void **state)
{
    (void)state;
    assert_true(loopback_call("127.0.0.1"));
    loopback_keys(net.agent_tls, "b");
    send_bytes(&net.caller, 100);
    RUN_UNTIL(net.agent.bytes == 104);
    assert_false(net.agent.closed);
}

static void messages_arrive_whole_and_in_order(void **state)
{
    (void)state;
    static const size_t sizes[] = {OVERHEAD, 16379, 16380, 16381, 5 << 20, 20, 70000};
    assert_true(loopback_call("127.0.0.1"));
    size_t total = 0;
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
        send_bytes(&net.agent, sizes[i]);
        total += 4 + sizes[i];
    }
    RUN_UNTIL(json_array_size(net.caller.messages) == ARRAY_LEN(sizes));
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
        json_t *text = json_object_get(json_array_get(net.caller.messages, i), "text");
        assert_int_equal(json_string_length(text), sizes[i] - OVERHEAD);
    }
    assert_int_equal(net.caller.bytes, total);
    assert_int_equal(channel_backlog(net.agent.channel), 0);
}

/* Each message is freed before the next is made, which could otherwise take its address. */
static void a_memo_never_stands_in_for_another_message(void **state)
{
    (void)state;
    struct channel_memo memo = {0};
    assert_true(loopback_call("127.0.0.1"));
    for (int i = 0; i < 3; i++) {
        json_t *message = json_pack("{s:i}", "number", i);
        channel_send_again(net.agent.channel, message, &memo);
        channel_send_again(net.agent.channel, message, &memo);
        json_decref(message);
    }
    channel_memo_free(&memo);
    RUN_UNTIL(json_array_size(net.caller.messages) == 6);
    for (int i = 0; i < 6; i++) {
        json_t *number = json_object_get(json_array_get(net.caller.messages, i), "number");
        assert_int_equal(json_integer_value(number), i / 2);
    }
}

static void a_frame_past_the_limit_is_not_sent(void **state)
{
    (void)state;
    assert_true(loopback_call("127.0.0.1"));
    send_bytes(&net.caller, LIMIT_FRAME_BYTES + 1);
    assert_false(net.caller.closed);
    RUN_UNTIL(net.caller.closed);
    assert_contains(net.caller.why, "past the limit");
}

static void a_frame_past_the_limit_is_refused_at_its_header(void **state)
{
    (void)state;
    int fd = adopt_one_end();
    assert_int_equal(write(fd, "\x01\x00\x00\x01", 4), 4);
    RUN_UNTIL(net.agent.closed);
    assert_contains(net.agent.why, "past the limit");
    close(fd);
}

static void a_peer_that_does_not_read_is_dropped(void **state)
{
    (void)state;
    int fd = adopt_one_end();
    for (int i = 0; i < 4; i++)
        send_bytes(&net.agent, LIMIT_FRAME_BYTES);
    assert_true(channel_backlog(net.agent.channel) > 3 * (size_t)LIMIT_FRAME_BYTES);
    send_bytes(&net.agent, LIMIT_FRAME_BYTES);
    RUN_UNTIL(net.agent.closed);
    assert_contains(net.agent.why, "stopped reading");
    close(fd);
}

static void last_words_arrive_though_writes_fail(void **state)
{
    (void)state;
    int fd = adopt_one_end();
    assert_int_equal(write(fd, "\0\0\0\2{}", 6), 6);
    close(fd);
    send_bytes(&net.agent, 100);
    RUN_UNTIL(net.agent.closed);
    assert_int_equal(json_array_size(net.agent.messages), 1);
    assert_contains(net.agent.why, "closed the connection");
    assert_false(net.agent.final);
}

static void what_the_kernel_took_arrives_though_input_was_unread(void **state)
{
    (void)state;
    assert_true(loopback_call("127.0.0.1"));
    send_bytes(&net.caller, 100);
    size_t taken = 0;
    for (send_bytes(&net.agent, 1000); !channel_backlog(net.agent.channel); taken++)
        send_bytes(&net.agent, 1000);
    channel_close(net.agent.channel);
    net.agent.channel = NULL;
    RUN_UNTIL(net.caller.closed);
    assert_int_equal(json_array_size(net.caller.messages), taken);
}

static void the_owner_may_close_in_any_callback(void **state)
{
    (void)state;
    loopback_dial("127.0.0.1", net.port);
    net.caller.close_on_open = true;
    RUN_UNTIL(net.agent.closed);
    assert_false(net.caller.closed);

    loopback_dial("127.0.0.1", net.port);
    net.agent.close_on_open = true;
    RUN_UNTIL(net.caller.closed);
    assert_false(net.agent.closed);

    assert_true(loopback_call("127.0.0.1"));
    net.agent.close_on_message = true;
    send_bytes(&net.caller, 100);
    send_bytes(&net.caller, 100);
    RUN_UNTIL(net.caller.closed);
    assert_int_equal(json_array_size(net.agent.messages), 1);
}

static void the_owner_may_close_at_any_turn_of_a_rotation(void **state)
{
    (void)state;
    loopback_keys(net.caller_tls, "ba");
    for (int turns = 0; !net.caller.opened; turns++) {
        loopback_dial("127.0.0.1", net.port);
        for (int i = 0; i < turns; i++)
            loopback_turn(INT64_MAX);
        assert_false(net.caller.closed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOOPBACK_TEST(any_common_key_opens_and_no_other),
        LOOPBACK_TEST(an_open_channel_outlives_its_key),
        LOOPBACK_TEST(messages_arrive_whole_and_in_order),
        LOOPBACK_TEST(a_memo_never_stands_in_for_another_message),
        LOOPBACK_TEST(a_frame_past_the_limit_is_not_sent),
        LOOPBACK_TEST(a_frame_past_the_limit_is_refused_at_its_header),
        LOOPBACK_TEST(a_peer_that_does_not_read_is_dropped),
        LOOPBACK_TEST(last_words_arrive_though_writes_fail),
        LOOPBACK_TEST(what_the_kernel_took_arrives_though_input_was_unread),
        LOOPBACK_TEST(the_owner_may_close_in_any_callback),
        LOOPBACK_TEST(the_owner_may_close_at_any_turn_of_a_rotation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

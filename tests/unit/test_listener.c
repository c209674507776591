/* The agent's port under strangers. Time is moved on by replacing the clock that the listener
 * reads. */
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/unit/loopback.h"

enum { DESCRIPTORS = 256, ROOM = DESCRIPTORS / 4, FLOOD = ROOM + 40 };

static uint64_t skipped_ms;

uint64_t uv_now(const uv_loop_t *loop)
{
    return loop->time + skipped_ms;
}

static void count_timer(uv_handle_t *handle, void *count)
{
    *(int *)count += handle->type == UV_TIMER && uv_is_active(handle);
}

static int running_timers(void)
{
    int count = 0;
    uv_walk(&net.loop, count_timer, &count);
    return count;
}

static int stranger(const char *from)
{
    return loopback_connect(from, "127.0.0.1", net.port);
}

static const char *last_refusal(void)
{
    const char *line =
        json_string_value(json_array_get(net.refusals, json_array_size(net.refusals) - 1));
    return line ? line : "";
}

/* The listener sets its timer by the new time when a health check wakes it. */
static void skip_ten_seconds(void)
{
    skipped_ms += 10000;
    close(stranger("127.0.0.1"));
}

static void addresses_are_read_in_each_form(void **state)
{
    (void)state;
    static const char *const bad[][2] = {
        {"127.0.0.1:65536", "port must be"},
        {"127.0.0.1:", "port must be"},
        {"[::1", "[IPV6]:PORT"},
        {"29700", "written :29700"},
    };
    struct error err;
    for (size_t i = 0; i < ARRAY_LEN(bad); i++) {
        assert_int_equal(loopback_listen(bad[i][0], &err), -1);
        assert_contains(err.text, bad[i][1]);
    }
    int port = 0, rival = loopback_serve("127.0.0.1", &port, 1);
    char *where = xasprintf("127.0.0.1:%d", port);
    assert_int_equal(loopback_listen(where, &err), -1);
    assert_contains(err.text, "is another muster-agent running?");
    close(rival);

    for (int restart = 0; restart < 2; restart++) {
        assert_int_equal(loopback_listen(where, &err), 0);
        assert_string_equal(listener_address(net.listener), where);
        assert_true(loopback_call("127.0.0.1"));
    }
    free(where);
}

static void every_address_means_both_families(void **state)
{
    (void)state;
    struct error err;
    bool has_ipv6 = loopback_listen("[::1]:0", &err) == 0;
    assert_int_equal(loopback_listen(":0", &err), 0);
    assert_true(loopback_call("127.0.0.5"));
    assert_string_equal(channel_local_address(net.agent.channel), "127.0.0.5");
    if (has_ipv6) {
        assert_true(loopback_call("::1"));
        assert_string_equal(channel_peer_address(net.agent.channel), "::1");
    }
}

static void what_cannot_be_a_hello_is_refused_at_once(void **state)
{
    (void)state;
    static const char openings[][10] = {
        "GET / HTT", "\0\0\0\5{\"\":}", "\x16\x03\x01\x40\x00\x01\x00\x3f\xfc", /* too long */
        "\x16\x03\x01\x00\x10\x01\x02\x00\x00", /* longer than its record */
    };
    for (size_t i = 0; i < ARRAY_LEN(openings); i++) {
        int fd = stranger("127.0.0.1");
        assert_int_equal(write(fd, openings[i], 9), 9);
        RUN_UNTIL(json_array_size(net.refusals) == i + 1 && loopback_was_dropped(fd));
        assert_contains(last_refusal(), "did not speak TLS");
        close(fd);
    }
    assert_int_equal(running_timers(), 0);
}

static void a_stranger_has_ten_seconds_and_a_key_holder_no_limit(void **state)
{
    (void)state;
    int fd = stranger("127.0.0.1");
    assert_true(loopback_call("127.0.0.1"));
    skip_ten_seconds();
    RUN_UNTIL(loopback_was_dropped(fd) && !running_timers());
    assert_int_equal(json_array_size(net.refusals), 1);
    assert_contains(last_refusal(), "no key in time");
    assert_false(net.agent.closed);
    close(fd);
}

static void a_flood_pushes_out_only_its_own_and_is_summed_up(void **state)
{
    (void)state;
    int slow_caller = stranger("127.0.0.2"), flood[FLOOD];
    for (int i = 0; i < FLOOD; i++)
        flood[i] = stranger("127.0.0.3");
    assert_true(loopback_call("127.0.0.1"));
    int pushed_out = FLOOD + 2 - ROOM;
    RUN_UNTIL(loopback_was_dropped(flood[pushed_out - 1]));
    assert_false(loopback_was_dropped(slow_caller));
    for (int i = 0; i < FLOOD; i++)
        assert_int_equal(loopback_was_dropped(flood[i]), i < pushed_out);
    assert_int_equal(json_array_size(net.refusals), 10);

    skip_ten_seconds();
    RUN_UNTIL(json_array_size(net.refusals) > 10);
    assert_contains(json_string_value(json_array_get(net.refusals, 10)), "refused 32 more");
    for (int i = 0; i < FLOOD; i++)
        close(flood[i]);
    close(slow_caller);
}

static void a_want_of_descriptors_passes(void **state)
{
    (void)state;
    int waiting = stranger("127.0.0.1"), hoard[DESCRIPTORS], count = 0;
    while ((hoard[count] = dup(waiting)) >= 0)
        count++;
    RUN_UNTIL(json_array_size(net.refusals));
    assert_contains(last_refusal(), "too many open files");
    while (count)
        close(hoard[--count]);
    assert_true(loopback_call("127.0.0.1"));
    close(waiting);
}

int main(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, DESCRIPTORS});
    const struct CMUnitTest tests[] = {
        LOOPBACK_TEST(addresses_are_read_in_each_form),
        LOOPBACK_TEST(every_address_means_both_families),
        LOOPBACK_TEST(what_cannot_be_a_hello_is_refused_at_once),
        LOOPBACK_TEST(a_stranger_has_ten_seconds_and_a_key_holder_no_limit),
        LOOPBACK_TEST(a_flood_pushes_out_only_its_own_and_is_summed_up),
        LOOPBACK_TEST(a_want_of_descriptors_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

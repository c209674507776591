/* What systemd hears from the agent, read from a socket that stands where systemd's would. */
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "agent/notify.h"
#include "proto/base.h"
#include "tests/unit/unit.h"

static uv_loop_t loop;
static int manager = -1;

static void listen_at(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, name, strlen(name) + 1);
    if (name[0] == '@')
        address.sun_path[0] = '\0';
    manager = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + strlen(name);
    assert_int_equal(bind(manager, (struct sockaddr *)&address, size), 0);
    setenv("NOTIFY_SOCKET", name, 1);
}

/* The next message, or "" if there is none. */
static const char *heard(void)
{
    static char message[64];
    ssize_t length = recv(manager, message, sizeof(message) - 1, 0);
    message[MAX(length, 0)] = '\0';
    return message;
}

static int set_up(void **state)
{
    (void)state;
    unsetenv("WATCHDOG_USEC");
    return uv_loop_init(&loop);
}

static int tear_down(void **state)
{
    (void)state;
    close(manager);
    uv_run(&loop, UV_RUN_DEFAULT);
    return uv_loop_close(&loop); /* fails if the timer was left open */
}

static void test_ready_and_stopping_without_a_timer(void **state)
{
    (void)state;
    char folder[] = "/tmp/muster-notify-XXXXXX";
    char *path = xasprintf("%s/socket", mkdtemp(folder));
    listen_at(path);

    notify_start(&loop);
    assert_string_equal(heard(), "READY=1");
    assert_int_equal(uv_loop_close(&loop), 0); /* it holds no handle */
    assert_int_equal(uv_loop_init(&loop), 0);
    notify_stop();
    assert_string_equal(heard(), "STOPPING=1");
    assert_string_equal(heard(), "");

    unlink(path);
    rmdir(folder);
    free(path);
}

static void stop_loop(uv_timer_t *timer)
{
    uv_close((uv_handle_t *)timer, NULL);
}

static void test_watchdog_is_fed_before_its_limit(void **state)
{
    (void)state;
    char *name = xasprintf("@muster-notify-%d", getpid());
    listen_at(name);
    setenv("WATCHDOG_USEC", "20000", 1);

    notify_start(&loop);
    assert_string_equal(heard(), "READY=1");
    assert_false(uv_loop_alive(&loop));

    /* Timers fire in the order in which they are due, however late the loop is. */
    uv_timer_t limit;
    uv_timer_init(&loop, &limit);
    uv_timer_start(&limit, stop_loop, 15, 0);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_string_equal(heard(), "WATCHDOG=1");

    notify_stop();
    free(name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_ready_and_stopping_without_a_timer, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_watchdog_is_fed_before_its_limit, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

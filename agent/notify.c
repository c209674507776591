/* The sd_notify(3) protocol, which is one datagram a message and so not worth a library. */
#include "agent/notify.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "proto/base.h"

static uv_timer_t watchdog;
static bool watching;

/* Failure goes unreported: systemd acts on a missing message by itself, and says so. */
static void notify_send(const char *message)
{
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = path ? strlen(path) : 0;
    if (length == 0 || length >= sizeof(address.sun_path))
        return;
    memcpy(address.sun_path, path, length + 1);
    if (path[0] == '@') /* the abstract namespace */
        address.sun_path[0] = '\0';

    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return;
    sendto(fd, message, strlen(message), MSG_NOSIGNAL, (struct sockaddr *)&address,
           offsetof(struct sockaddr_un, sun_path) + length);
    close(fd);
}

static void notify_feed(uv_timer_t *timer)
{
    (void)timer;
    notify_send("WATCHDOG=1");
}

void notify_start(uv_loop_t *loop)
{
    notify_send("READY=1");

    const char *limit = getenv("WATCHDOG_USEC");
    uint64_t limit_ms = limit ? strtoull(limit, NULL, 10) / 1000 : 0;
    if (limit_ms == 0)
        return;
    uint64_t period_ms = (limit_ms + 1) / 2;
    uv_timer_init(loop, &watchdog);
    uv_timer_start(&watchdog, notify_feed, period_ms, period_ms);
    uv_unref((uv_handle_t *)&watchdog);
    watching = true;
}

void notify_stop(void)
{
    notify_send("STOPPING=1");
    if (watching)
        uv_close((uv_handle_t *)&watchdog, NULL);
    watching = false;
}

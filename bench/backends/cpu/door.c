/* Callers wait in an epoll set until their hello is whole, so the owner watches one descriptor
 * however many there are. */
#include "bench/backends/cpu/door.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>

struct door_caller {
    TAILQ_ENTRY(door_caller) link;
    int fd;
    size_t received;
    struct door_hello hello;
};

static int door_fail(struct error *err)
{
    tcp_fail(errno, err);
    return error_wrap(err, "cannot accept connections");
}

/* The listener is the entry without a caller. */
static int door_watch(struct door *door, int fd, struct door_caller *caller, struct error *err)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = caller};
    return epoll_ctl(door->events, EPOLL_CTL_ADD, fd, &event) < 0 ? door_fail(err) : 0;
}

int door_open(struct door *door, struct tcp_address *address, const unsigned char *secret,
              struct error *err)
{
    *door = (struct door){.listener = -1, .events = epoll_create1(EPOLL_CLOEXEC)};
    TAILQ_INIT(&door->callers);
    memcpy(door->secret, secret, sizeof(door->secret));
    if (door->events < 0)
        return door_fail(err);
    door->listener = tcp_listen(address, err);
    return door->listener < 0 ? -1 : door_watch(door, door->listener, NULL, err);
}

/* Returns the caller's socket. */
static int door_release(struct door *door, struct door_caller *caller)
{
    int fd = caller->fd;
    epoll_ctl(door->events, EPOLL_CTL_DEL, fd, NULL);
    TAILQ_REMOVE(&door->callers, caller, link);
    door->caller_count--;
    free(caller);
    return fd;
}

static void door_drop(struct door *door, struct door_caller *caller)
{
    int fd = door_release(door, caller);
    tcp_close(&fd);
}

void door_close(struct door *door)
{
    for (struct door_caller *caller = TAILQ_FIRST(&door->callers), *next; caller; caller = next) {
        next = TAILQ_NEXT(caller, link);
        door_drop(door, caller);
    }
    tcp_close(&door->listener);
    tcp_close(&door->events);
}

/* Takes the same time wherever the first difference is. */
static bool door_secret_matches(const struct door *door, const struct door_hello *hello)
{
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < sizeof(door->secret); i++)
        difference |= door->secret[i] ^ hello->secret[i];
    return difference == 0;
}

/* Returns the socket of a caller that has now proved itself, else -1. */
static int door_hear(struct door *door, struct door_caller *caller, bool last_chance,
                     struct door_hello *hello)
{
    ssize_t got = recv(caller->fd, (char *)&caller->hello + caller->received,
                       sizeof(*hello) - caller->received, MSG_DONTWAIT);
    bool gone = got == 0 || (got < 0 && errno != EAGAIN);
    caller->received += MAX(got, 0);
    bool whole = caller->received == sizeof(*hello);
    if (whole && door_secret_matches(door, &caller->hello)) {
        *hello = caller->hello;
        return door_release(door, caller);
    }
    if (whole || gone || last_chance)
        door_drop(door, caller);
    return -1;
}

static int door_accept(struct door *door, int *fd, struct door_hello *hello, struct error *err)
{
    bool crowded = door->caller_count >= door->expected + DOOR_SPARE_ROOM;
    int accepted = crowded ? -1 : accept4(door->listener, NULL, NULL, SOCK_CLOEXEC);
    if (accepted < 0) {
        /* Any other error belongs to that one connection. */
        if (!crowded && errno != EMFILE && errno != ENFILE && errno != ENOBUFS && errno != ENOMEM)
            return 0;
        if (TAILQ_EMPTY(&door->callers))
            return door_fail(err);
        *fd = door_hear(door, TAILQ_FIRST(&door->callers), true, hello);
        return 0;
    }
    struct door_caller *caller = xcalloc(1, sizeof(*caller));
    caller->fd = accepted;
    TAILQ_INSERT_TAIL(&door->callers, caller, link);
    door->caller_count++;
    if (door_watch(door, accepted, caller, err) < 0)
        return -1;
    *fd = door_hear(door, caller, false, hello);
    return 0;
}

int door_admit(struct door *door, int *fd, struct door_hello *hello, struct error *err)
{
    struct epoll_event event;
    *fd = -1;
    if (epoll_wait(door->events, &event, 1, 0) < 1)
        return 0;
    if (!event.data.ptr)
        return door_accept(door, fd, hello, err);
    *fd = door_hear(door, event.data.ptr, false, hello);
    return 0;
}

#include "coord/report/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>
#include <uv.h>

#include "coord/report/outfile.h"
#include "proto/text.h"

struct parcel {
    STAILQ_ENTRY(parcel) entry;
    int fd;
    char *path; /* instead of fd */
    bool is_first, is_whole, is_fed;
    char *text;
    size_t length;
};

struct outlet {
    uv_thread_t thread;
    json_t *paths_seen;
    int fed_fd; /* the thread's: outlet_feed's file, or -1 until it is open */

    uv_mutex_t lock; /* guards the rest */
    uv_cond_t changed;
    STAILQ_HEAD(, parcel) parcels;
    size_t backlog;
    bool is_closing;
    int failure;
    struct error why;
};

static size_t weight(const struct parcel *parcel)
{
    return parcel->length + 2 * sizeof(*parcel);
}

static void replace(const struct parcel *parcel)
{
    struct error err;
    if (!outfile_write(parcel->path, parcel->text, &err))
        return;
    char *clean = text_clean(err.text);
    dprintf(STDERR_FILENO, "muster: warning: %s\n", clean);
    free(clean);
}

static int feed(struct outlet *outlet, const struct parcel *parcel)
{
    if (outlet->fed_fd < 0 && (outlet->fed_fd = open(parcel->path, O_WRONLY | O_CLOEXEC)) < 0)
        return errno;
    return outfile_put(outlet->fed_fd, parcel->text, parcel->length);
}

/* A file is opened for each parcel, since there may be one for each of thousands of ranks. */
static int deliver(struct outlet *outlet, const struct parcel *parcel)
{
    if (parcel->is_whole) {
        replace(parcel);
        return 0;
    }
    if (parcel->is_fed)
        return feed(outlet, parcel);
    if (!parcel->path)
        return outfile_put(parcel->fd, parcel->text, parcel->length);
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (parcel->is_first ? O_TRUNC : 0);
    int fd = open(parcel->path, flags, 0666);
    if (fd < 0)
        return errno;
    int failure = outfile_put(fd, parcel->text, parcel->length);
    return close(fd) && !failure ? errno : failure;
}

static void work(void *argument)
{
    struct outlet *outlet = argument;
    uv_mutex_lock(&outlet->lock);
    while (!outlet->is_closing) {
        struct parcel *parcel = STAILQ_FIRST(&outlet->parcels);
        if (!parcel) {
            uv_cond_wait(&outlet->changed, &outlet->lock);
            continue;
        }
        STAILQ_REMOVE_HEAD(&outlet->parcels, entry);
        uv_mutex_unlock(&outlet->lock);
        int failure = deliver(outlet, parcel);
        uv_mutex_lock(&outlet->lock);
        if (failure && !outlet->failure && parcel->fd != STDERR_FILENO) {
            outlet->failure = failure;
            error_format(&outlet->why, "cannot write %s: %s", parcel->path ?: "to stdout",
                         strerror(failure));
        }
        outlet->backlog -= weight(parcel);
        if (!outlet->backlog)
            uv_cond_broadcast(&outlet->changed);
        free(parcel->path);
        free(parcel->text);
        free(parcel);
    }
    uv_mutex_unlock(&outlet->lock);
}

struct outlet *outlet_start(struct error *err)
{
    struct outlet *outlet = xcalloc(1, sizeof(*outlet));
    STAILQ_INIT(&outlet->parcels);
    outlet->fed_fd = -1;
    int status = uv_mutex_init(&outlet->lock)   ?: uv_cond_init(&outlet->changed)
                 ?: uv_thread_create(&outlet->thread, work, outlet);
    if (status) {
        error_format(err, "cannot start a thread: %s", uv_strerror(status));
        free(outlet);
        return NULL;
    }
    outlet->paths_seen = json_object();
    return outlet;
}

static void post(struct outlet *outlet, struct parcel contents)
{
    struct parcel *parcel = xcalloc(1, sizeof(*parcel));
    *parcel = contents;
    parcel->length = strlen(parcel->text);
    uv_mutex_lock(&outlet->lock);
    STAILQ_INSERT_TAIL(&outlet->parcels, parcel, entry);
    outlet->backlog += weight(parcel);
    uv_cond_broadcast(&outlet->changed);
    uv_mutex_unlock(&outlet->lock);
}

void outlet_print(struct outlet *outlet, int fd, char *text)
{
    post(outlet, (struct parcel){.fd = fd, .text = text});
}

void outlet_append(struct outlet *outlet, const char *path, char *text)
{
    bool is_first = !json_object_get(outlet->paths_seen, path);
    json_object_set_new_nocheck(outlet->paths_seen, path, json_true());
    post(outlet,
         (struct parcel){.fd = -1, .path = xstrdup(path), .is_first = is_first, .text = text});
}

void outlet_feed(struct outlet *outlet, const char *path, char *text)
{
    post(outlet, (struct parcel){.fd = -1, .path = xstrdup(path), .is_fed = true, .text = text});
}

void outlet_replace(struct outlet *outlet, const char *path, char *text)
{
    post(outlet, (struct parcel){.fd = -1, .path = xstrdup(path), .is_whole = true, .text = text});
}

size_t outlet_backlog(struct outlet *outlet)
{
    uv_mutex_lock(&outlet->lock);
    size_t backlog = outlet->backlog;
    uv_mutex_unlock(&outlet->lock);
    return backlog;
}

int outlet_failure(struct outlet *outlet, struct error *err)
{
    uv_mutex_lock(&outlet->lock);
    int failure = outlet->failure;
    *err = outlet->why;
    uv_mutex_unlock(&outlet->lock);
    struct pollfd out = {.fd = STDOUT_FILENO};
    if (!failure && poll(&out, 1, 0) == 1 && out.revents & (POLLERR | POLLHUP))
        return EPIPE;
    return failure;
}

bool outlet_drain(struct outlet *outlet, int64_t patience)
{
    uv_mutex_lock(&outlet->lock);
    if (outlet->backlog)
        uv_cond_timedwait(&outlet->changed, &outlet->lock, patience);
    bool is_drained = !outlet->backlog;
    uv_mutex_unlock(&outlet->lock);
    return is_drained;
}

void outlet_free(struct outlet *outlet)
{
    uv_mutex_lock(&outlet->lock);
    outlet->is_closing = true;
    uv_cond_broadcast(&outlet->changed);
    uv_mutex_unlock(&outlet->lock);
    uv_thread_join(&outlet->thread);
    if (outlet->fed_fd >= 0)
        close(outlet->fed_fd);
    uv_cond_destroy(&outlet->changed);
    uv_mutex_destroy(&outlet->lock);
    json_decref(outlet->paths_seen);
    free(outlet);
}

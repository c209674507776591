#include "agent/tap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proto/limits.h"
#include "proto/text.h"

/* A pipe's capacity, so one read takes all that a worker wrote before it replied. */
#define READ_BYTES 65536
/* What a line costs beyond its text, so that empty lines are rationed too. */
#define LINE_OVERHEAD 32

struct tap {
    uv_poll_t poll;
    int fd;
    struct crew_worker *worker;
    bool is_stderr;
    size_t length;
    char line[LIMIT_LOG_LINE_BYTES]; /* the start of an unfinished line; the excess is dropped */
};

static size_t end_line(struct tap *tap, json_t *lines)
{
    char *clean = text_clean_bytes(tap->line, tap->length);
    size_t cost = strlen(clean) + LINE_OVERHEAD;
    json_array_append_new(lines, json_string_nocheck(clean));
    free(clean);
    tap->length = 0;
    return cost;
}

static void take(struct tap *tap, const char *bytes, size_t length)
{
    json_t *lines = json_array();
    size_t cost = 0;
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '\n')
            cost += end_line(tap, lines);
        else if (tap->length < sizeof(tap->line))
            tap->line[tap->length++] = bytes[i];
    }
    if (cost)
        crew_worker_wrote(tap->worker, tap->is_stderr, lines, cost, clock_now());
    json_decref(lines);
}

void tap_drain(struct tap *tap)
{
    char bytes[READ_BYTES];
    ssize_t length = read(tap->fd, bytes, sizeof(bytes));
    if (length > 0)
        take(tap, bytes, length);
    else if (length == 0)
        uv_poll_stop(&tap->poll);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    tap_drain(poll->data);
}

struct tap *tap_open(uv_loop_t *loop, struct crew_worker *worker, bool is_stderr, int *write_end,
                     struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC)) {
        error_format(err, "cannot make a pipe for a worker: %s", strerror(errno));
        return NULL;
    }
    struct tap *tap = xcalloc(1, sizeof(*tap));
    tap->fd = ends[0];
    tap->worker = worker;
    tap->is_stderr = is_stderr;
    tap->poll.data = tap;
    uv_poll_init(loop, &tap->poll, tap->fd); /* which makes the descriptor non-blocking */
    uv_poll_start(&tap->poll, UV_READABLE, on_readable);
    *write_end = ends[1];
    return tap;
}

static void on_closed(uv_handle_t *handle)
{
    struct tap *tap = handle->data;
    close(tap->fd);
    free(tap);
}

void tap_close(struct tap *tap)
{
    if (!tap)
        return;
    tap_drain(tap);
    if (tap->length)
        take(tap, "\n", 1);
    uv_close((uv_handle_t *)&tap->poll, on_closed);
}

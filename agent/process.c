#include "agent/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/procfs.h"
#include "agent/tap.h"
#include "proto/channel.h"
#include "proto/program.h"

enum { INHERITED_FDS = BEACON_FD + 1 };

struct process {
    uv_process_t handle;
    struct crew_worker *worker;
    struct channel *channel;
    struct tap *out, *err;
    struct beacon *beacon;
    uint32_t progress_seen;
    uint64_t orders, orders_seen;
};

static void on_message(void *owner, json_t *message, size_t bytes)
{
    struct process *process = owner;
    tap_drain(process->out);
    tap_drain(process->err);
    crew_worker_replied(process->worker, message, bytes);
}

static void on_hangup(void *owner, const char *why, bool final)
{
    (void)why, (void) final;
    struct process *process = owner;
    process->channel = NULL;
    crew_worker_hung_up(process->worker);
}

static const struct channel_events channel_events = {.message = on_message, .closed = on_hangup};

static void close_streams(struct process *process)
{
    tap_close(process->out);
    tap_close(process->err);
    if (process->channel)
        channel_close(process->channel);
}

static void free_process(uv_handle_t *handle)
{
    struct process *process = handle->data;
    if (process->beacon)
        munmap(process->beacon, sizeof(*process->beacon));
    free(process);
}

static void on_process_exit(uv_process_t *handle, int64_t status, int signal)
{
    struct process *process = handle->data;
    close_streams(process);
    crew_worker_exited(process->worker, (int)status, signal);
    uv_close((uv_handle_t *)handle, free_process);
}

/* Makes all that the worker inherits, with the worker's ends in `fds`. */
static int open_streams(struct process *process, uv_loop_t *loop, int *fds, struct error *err)
{
    process->out = tap_open(loop, process->worker, false, &fds[STDOUT_FILENO], err);
    process->err = tap_open(loop, process->worker, true, &fds[STDERR_FILENO], err);
    if (!process->out || !process->err)
        return -1;

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return error_set(err, "cannot make a socket for a worker: %s", strerror(errno));
    process->channel = channel_adopt(loop, ends[0], &channel_events, process);
    fds[PARENT_SOCKET_FD] = ends[1];

    void *page = MAP_FAILED;
    fds[BEACON_FD] = memfd_create("muster-beacon", MFD_CLOEXEC);
    if (fds[BEACON_FD] >= 0 && ftruncate(fds[BEACON_FD], sizeof(struct beacon)) == 0)
        page = mmap(NULL, sizeof(struct beacon), PROT_READ, MAP_SHARED, fds[BEACON_FD], 0);
    if (page == MAP_FAILED)
        return error_set(err, "cannot share memory with a worker: %s", strerror(errno));
    process->beacon = page;
    return 0;
}

void *process_spawn(uv_loop_t *loop, char *program, struct crew_worker *worker, char **env,
                    int *pid, struct error *err)
{
    struct process *process = xcalloc(1, sizeof(*process));
    process->worker = worker;
    process->handle.data = process;

    int fds[INHERITED_FDS] = {-1, -1, -1, -1, -1};
    bool ready = open_streams(process, loop, fds, err) == 0;
    uv_stdio_container_t stdio[INHERITED_FDS];
    for (int i = 0; i < INHERITED_FDS; i++)
        stdio[i] = (uv_stdio_container_t){fds[i] < 0 ? UV_IGNORE : UV_INHERIT_FD, {.fd = fds[i]}};
    char *args[] = {program, NULL};
    uv_process_options_t options = {.exit_cb = on_process_exit,
                                    .file = program,
                                    .args = args,
                                    .env = env,
                                    .stdio = stdio,
                                    .stdio_count = INHERITED_FDS};
    int status = ready ? uv_spawn(loop, &process->handle, &options) : 0;
    for (int i = 0; i < INHERITED_FDS; i++)
        if (fds[i] >= 0)
            close(fds[i]);
    if (ready && !status) {
        *pid = process->handle.pid;
        return process;
    }

    close_streams(process);
    if (ready) {
        error_format(err, "cannot run %s: %s", program, uv_strerror(status));
        uv_close((uv_handle_t *)&process->handle, free_process);
    } else {
        free_process((uv_handle_t *)&process->handle);
    }
    return NULL;
}

void process_tell(void *opaque, const json_t *order)
{
    struct process *process = opaque;
    process->orders++;
    if (process->channel)
        channel_send(process->channel, order);
}

void process_kill(void *opaque)
{
    struct process *process = opaque;
    uv_process_kill(&process->handle, SIGKILL);
}

void process_inspect(void *opaque, bool closely, struct worker_view *view)
{
    struct process *process = opaque;
    uint32_t step = process->beacon->step;
    *view = (struct worker_view){.step = step < STEP_COUNT ? step : STEP_START,
                                 .progress = process->beacon->progress,
                                 .allowance = process->beacon->allowance};
    if (!closely)
        return;
    view->stopped = procfs_is_stopped(process->handle.pid);
    /* Reading the socket tables is slow, so it is kept from workers that are getting on. */
    if (view->progress == process->progress_seen && process->orders == process->orders_seen)
        procfs_find_dialing(process->handle.pid, view->dialing, sizeof(view->dialing));
    process->progress_seen = view->progress;
    process->orders_seen = process->orders;
}

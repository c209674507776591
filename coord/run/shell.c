#include "coord/run/shell.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "coord/run/run.h"
#include "proto/channel.h"
#include "proto/program.h"
#include "proto/text.h"

struct link {
    struct shell *shell;
    int host;
    struct channel *channel;
};

struct shell {
    struct report *report;
    const struct job *job;
    uv_loop_t *loop;
    struct tls *tls;
    struct link *links;
    struct channel_memo last_sent;
    struct run *run;
    uv_timer_t ticker;
    uv_signal_t signals[3];
    uv_process_t private_agent;
    int signal;
    int quiet_ticks; /* since the table last grew */
};

/* It lasts as long as the process, as its signal handlers do. */
static struct shell the_shell;

/* This clock counts the time that the machine sleeps, as the agents' clocks will have. */
static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_BOOTTIME, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static void on_opened(void *owner)
{
    struct link *link = owner;
    run_opened(link->shell->run, link->host, now());
}

static void on_message(void *owner, json_t *message, size_t bytes)
{
    (void)bytes;
    struct link *link = owner;
    run_message(link->shell->run, link->host, message, now());
}

static void on_closed(void *owner, const char *why, bool final)
{
    struct link *link = owner;
    link->channel = NULL;
    run_closed(link->shell->run, link->host, why, final, now());
}

static const struct channel_events link_events = {on_opened, on_message, on_closed};

static void io_dial(void *context, int host)
{
    struct shell *shell = context;
    const struct job_host *target = &shell->job->hosts[host];
    shell->links[host] = (struct link){.shell = shell, .host = host};
    if (shell->tls)
        shell->links[host].channel = channel_dial(shell->loop, shell->tls, target->address,
                                                  target->port, &link_events, &shell->links[host]);
}

static struct channel *channel_of(void *context, int host)
{
    return ((struct shell *)context)->links[host].channel;
}

static const char *io_waiting_for(void *context, int host)
{
    return channel_waiting_for(channel_of(context, host));
}

static void io_send(void *context, int host, const json_t *message)
{
    channel_send_again(channel_of(context, host), message, &((struct shell *)context)->last_sent);
}

static void io_close(void *context, int host)
{
    if (channel_of(context, host))
        channel_close(channel_of(context, host));
    ((struct shell *)context)->links[host].channel = NULL;
}

static time_t io_time_of_day(void *context)
{
    (void)context;
    return time(NULL);
}

static void io_show(void *context, enum news news)
{
    struct shell *shell = context;
    shell->quiet_ticks = 0;
    report_show(shell->report, news);
}

static void io_say(void *context, const char *line)
{
    report_say(((struct shell *)context)->report, line);
}

static bool io_relay(void *context, const struct worker_output *output)
{
    return report_relay(((struct shell *)context)->report, output);
}

static bool io_is_congested(void *context)
{
    return report_is_congested(((struct shell *)context)->report);
}

static void on_agent_exit(uv_process_t *process, int64_t status, int signal)
{
    (void)status, (void)signal;
    uv_close((uv_handle_t *)process, NULL);
}

/* The agent gets a session of its own, so that Ctrl-C reaches only the coordinator. It leaves when
 * its socket closes. */
static int start_private_agent(struct shell *shell, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return error_set(err, "cannot make a socket: %s", strerror(errno));
    shell->links[0].channel = channel_adopt(shell->loop, ends[0], &link_events, &shell->links[0]);

    char flag[] = "--private", *args[] = {program_sibling("muster-agent", err), flag, NULL};
    uv_stdio_container_t stdio[] = {[STDERR_FILENO] = {UV_INHERIT_FD, {.fd = STDERR_FILENO}},
                                    [PARENT_SOCKET_FD] = {UV_INHERIT_FD, {.fd = ends[1]}}};
    uv_process_options_t options = {.exit_cb = on_agent_exit,
                                    .file = args[0],
                                    .args = args,
                                    .flags = UV_PROCESS_DETACHED,
                                    .stdio = stdio,
                                    .stdio_count = ARRAY_LEN(stdio)};
    int status = args[0] ? uv_spawn(shell->loop, &shell->private_agent, &options) : -1;
    if (args[0] && status) {
        error_format(err, "cannot run %s: %s", args[0], uv_strerror(status));
        uv_close((uv_handle_t *)&shell->private_agent, NULL);
    }
    free(args[0]);
    close(ends[1]);
    return status ? -1 : 0;
}

static void interrupt(struct shell *shell, int signal)
{
    shell->signal = shell->signal ?: signal;
    if (shell->run)
        run_interrupt(shell->run, now());
}

static void on_signal(uv_signal_t *handle, int signal)
{
    interrupt(handle->data, signal);
}

static void show_progress(struct shell *shell)
{
    enum { TICKS_A_SECOND = SECOND / RUN_TICK };
    if (++shell->quiet_ticks % TICKS_A_SECOND || shell->quiet_ticks < 2 * TICKS_A_SECOND)
        return;
    char *line = run_progress(shell->run)
                     ?: xasprintf("working (%s), %d s", run_phase(shell->run),
                                  shell->quiet_ticks / TICKS_A_SECOND);
    report_progress(shell->report, line);
    free(line);
}

static void on_tick(uv_timer_t *timer)
{
    struct shell *shell = timer->data;
    struct error err;
    int failure = outlet_failure(shell->report->outlet, &err);
    if (failure == EPIPE)
        interrupt(shell, SIGPIPE);
    else if (failure)
        run_abort(shell->run, err.text, now());
    run_tick(shell->run, now());
    show_progress(shell);
    /* The loop must not go back to sleep on a run that has just ended. */
    if (run_is_over(shell->run))
        uv_stop(shell->loop);
}

static void start_handles(struct shell *shell)
{
    static const int signals[ARRAY_LEN(shell->signals)] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < ARRAY_LEN(signals); i++) {
        struct sigaction inherited;
        sigaction(signals[i], NULL, &inherited);
        uv_signal_init(shell->loop, &shell->signals[i]);
        shell->signals[i].data = shell;
        if (signals[i] != SIGHUP || inherited.sa_handler != SIG_IGN) /* as under nohup */
            uv_signal_start(&shell->signals[i], on_signal, signals[i]);
    }
    uv_timer_init(shell->loop, &shell->ticker);
    shell->ticker.data = shell;
    uv_timer_start(&shell->ticker, on_tick, RUN_TICK / MILLISECOND, RUN_TICK / MILLISECOND);
}

static char *describe_self(void)
{
    struct utsname host;
    uname(&host);
    const char *user = getenv("SUDO_USER") ?: getenv("USER");
    char *who = user ? xasprintf("%s@%s, pid %d", user, host.nodename, getpid())
                     : xasprintf("uid %d@%s, pid %d", getuid(), host.nodename, getpid());
    char *clean = text_clean(who);
    free(who);
    return clean;
}

void shell_run(struct record *record, struct report *report, const struct key_ring *keys)
{
    struct shell *shell = &the_shell;
    const struct run_io io = {.context = shell,
                              .time_of_day = io_time_of_day,
                              .dial = io_dial,
                              .waiting_for = io_waiting_for,
                              .send = io_send,
                              .close = io_close,
                              .show = io_show,
                              .say = io_say,
                              .relay = io_relay,
                              .is_congested = io_is_congested};
    *shell = (struct shell){.report = report, .job = record->job, .loop = uv_default_loop()};
    shell->links = xcalloc(record->job->host_count, sizeof(*shell->links));
    start_handles(shell);

    struct error err;
    char *who = describe_self();
    if (keys)
        shell->tls = tls_new(keys, &err);
    shell->run = run_start(record, &io, who, now());
    if (keys ? !shell->tls : start_private_agent(shell, &err) != 0)
        run_abort(shell->run, err.text, now());
    else if (!keys)
        run_opened(shell->run, 0, now());
    while (!run_is_over(shell->run))
        uv_run(shell->loop, UV_RUN_ONCE);

    uv_timer_stop(&shell->ticker);
    channel_memo_free(&shell->last_sent);
    run_free(shell->run);
    shell->run = NULL;
    free(who);
}

int shell_signal(void)
{
    if (the_shell.loop)
        uv_run(the_shell.loop, UV_RUN_NOWAIT);
    return the_shell.signal;
}

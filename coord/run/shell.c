#include "coord/run/shell.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "coord/nodes/hub.h"
#include "coord/run/own_agent.h"
#include "coord/run/run.h"
#include "coord/run/signals.h"
#include "proto/channel.h"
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

/* Whether it is a host that dialled in. */
static bool is_node(const struct shell *shell, int host)
{
    return shell->job->rendezvous.address && host > 0;
}

static const char *io_waiting_for(void *context, int host)
{
    return channel_waiting_for(channel_of(context, host));
}

static void io_send(void *context, int host, const json_t *message)
{
    struct shell *shell = context;
    struct channel *channel = is_node(shell, host) ? hub_channel(host) : channel_of(shell, host);
    if (channel)
        channel_send_again(channel, message, &shell->last_sent);
}

static void io_close(void *context, int host)
{
    if (is_node(context, host))
        hub_release(host);
    else if (channel_of(context, host))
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

static void on_signal(void *context)
{
    struct shell *shell = context;
    if (shell->run)
        (signals_caught() == SIGINT ? run_finish : run_interrupt)(shell->run, now());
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
    int failure = report_failure(shell->report, &err);
    if (failure == EPIPE)
        signals_raise(SIGPIPE);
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
    signals_catch(on_signal, shell);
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

/* The run has just dialled every host. These are the ones that need no dialling. */
static int open_links(struct shell *shell, struct error *err)
{
    struct link *links = shell->links;
    if (!(links[0].channel = own_agent_start(shell->job, &link_events, &links[0], err)))
        return -1;
    on_opened(&links[0]);
    for (int host = 1; host < (int)shell->job->host_count; host++)
        hub_lend(host, &link_events, &links[host]);
    return 0;
}

static int connect_hosts(struct shell *shell, struct error *err)
{
    if (!shell->job->rendezvous.address && !shell->job->local)
        return shell->tls ? 0 : -1;
    return hub_failure(err) ?: open_links(shell, err);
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
    if (keys && !record->job->rendezvous.address)
        shell->tls = tls_new(keys, &err);
    shell->run = run_start(record, &io, who, now());
    if (signals_caught())
        run_interrupt(shell->run, now());
    else if (connect_hosts(shell, &err))
        run_abort(shell->run, err.text, now());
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
    return signals_caught();
}

#include "coord/nodes/guest.h"

#include <stdlib.h>
#include <string.h>

#include "coord/nodes/caller.h"
#include "coord/nodes/outcome.h"
#include "coord/nodes/ticket.h"
#include "coord/run/own_agent.h"
#include "coord/run/signals.h"
#include "proto/message.h"
#include "proto/program.h"
#include "proto/text.h"

/* Node 0 says nothing while it judges and writes, perhaps to a slow file system. */
#define WRITING_TIME (60 * SECOND)
/* A cancelled job's nodes are all signalled within about this time. A node carries on for so long,
 * so that node 0 gets its own signal first, and blames no one. */
#define SIGNAL_SPREAD SECOND
/* The agent cannot see this connection's backlog, which it would ration its logs by. */
#define LOG_BACKLOG_BYTES (8 << 20)

struct guest {
    const struct job *job;
    struct caller caller;
    struct channel *agent;
    uv_timer_t ticker;
    struct error problem; /* why the last try failed */
    bool has_begun, was_in;
    int64_t leave_at; /* after a signal, or 0 */
    int code;         /* negative until it is over */
};

static void say(const struct guest *guest, const char *line)
{
    const struct job_rendezvous *meeting = &guest->job->rendezvous;
    char *clean = text_clean(line);
    fprintf(stderr, "muster: node %d of %d: %s\n", meeting->node_rank, meeting->nodes, clean);
    free(clean);
}

/* Takes the line. */
static void end(struct guest *guest, int code, char *line)
{
    if (guest->code < 0) {
        guest->code = code;
        say(guest, line);
    }
    free(line);
    caller_stop(&guest->caller);
    if (guest->agent)
        channel_close(guest->agent);
    guest->agent = NULL;
}

/* The node stays, to hear what comes of it. */
static void leave_run(struct guest *guest, const char *why)
{
    caller_send(&guest->caller,
                message_new(MESSAGE_LEAVE, "{s:o}", "message", message_string(why)));
}

static void on_agent_message(void *owner, json_t *message, size_t bytes)
{
    (void)bytes;
    struct guest *guest = owner;
    struct channel *channel = guest->caller.channel;
    enum message_type type = message_type(message);
    size_t lines = json_array_size(json_object_get(message, "lines"));
    if (type == MESSAGE_HELLO)
        json_object_set_new(message, "address", json_string(channel_local_address(channel)));
    if (type == MESSAGE_STOPPED)
        guest->caller.patience = MAX(guest->caller.patience, WRITING_TIME);
    if (type == MESSAGE_LOG && lines && channel_backlog(channel) > LOG_BACKLOG_BYTES) {
        json_object_del(message, "lines");
        json_object_set_new(message, "dropped", json_integer((json_int_t)lines));
    }
    channel_send(channel, message);
}

static void on_agent_closed(void *owner, const char *why, bool final)
{
    (void)why, (void) final;
    struct guest *guest = owner;
    guest->agent = NULL;
    leave_run(guest, "the node's own muster-agent has gone");
}

static void begin(struct guest *guest)
{
    static const struct channel_events events = {.message = on_agent_message,
                                                 .closed = on_agent_closed};
    struct error err;
    guest->has_begun = true;
    if (!(guest->agent = own_agent_start(guest->job, &events, guest, &err)))
        leave_run(guest, err.text);
}

static void on_exit_message(struct guest *guest, const json_t *message)
{
    int code;
    char *line = outcome_read(message, guest->has_begun, &code);
    end(guest, code, line);
}

static void note_joined(struct guest *guest)
{
    if (!guest->was_in)
        say(guest, "joined node 0");
    guest->was_in = true;
}

static void on_message(void *owner, json_t *message)
{
    struct guest *guest = owner;
    enum message_type type = message_type(message);
    if (type == MESSAGE_HELLO && !guest->has_begun)
        begin(guest);
    if (type == MESSAGE_ROLL)
        note_joined(guest);
    else if (type == MESSAGE_EXIT)
        on_exit_message(guest, message);
    else if (type == MESSAGE_REFUSED)
        end(guest, EXIT_ERROR, xasprintf("turned away: %.500s", message_text(message, "message")));
    else if (guest->agent)
        channel_send(guest->agent, message);
}

static void on_lost(void *owner, const char *why, bool final)
{
    struct guest *guest = owner;
    if (guest->has_begun) {
        end(guest, EXIT_ERROR, xasprintf("lost node 0, so the run has no result: %s", why));
    } else if (final) {
        end(guest, EXIT_ERROR,
            xasprintf("cannot join: %s (%s)", why,
                      strstr(why, "the key") ? "wrong key: give every node the same, unless that "
                                               "is another job's node 0"
                                             : "check --rendezvous"));
    } else {
        char *line = xasprintf("waiting for node 0: %s", why);
        if (!guest->problem.text[0])
            say(guest, line);
        free(line);
        error_format(&guest->problem, "%s", why);
    }
}

static void obey_signal(struct guest *guest)
{
    char *why =
        xasprintf("stopped by signal %d (%s)", signals_caught(), strsignal(signals_caught()));
    leave_run(guest, why);
    end(guest, EXIT_SIGNAL_BASE + signals_caught(), why);
}

/* Once a node is in, it is node 0's time that counts. */
static void on_tick(uv_timer_t *timer)
{
    struct guest *guest = timer->data;
    const struct caller *caller = &guest->caller;
    if (guest->leave_at && clock_now() >= guest->leave_at)
        obey_signal(guest);
    if (guest->code >= 0 || caller->is_open || caller->clock < MAX(guest->job->wait, SECOND))
        return;
    const char *why = guest->problem.text;
    if (caller->channel && (!*why || caller->clock - caller->heard_at > SECOND))
        why = channel_waiting_for(caller->channel);
    end(guest, EXIT_ERROR,
        xasprintf("node rank 0 %s within %g s (--wait): %.*s (if it has ended already, its output "
                  "says why)",
                  guest->was_in ? "left and never came back" : "never came",
                  (double)guest->job->wait / SECOND, caller_cause_length(why), why));
}

static void on_signal(void *context)
{
    struct guest *guest = context;
    if (!guest->has_begun)
        obey_signal(guest);
    else if (!guest->leave_at)
        guest->leave_at = clock_now() + SIGNAL_SPREAD;
}

int guest_serve(const struct job *job, const struct key_ring *keys)
{
    static const struct caller_events events = {on_message, on_lost};
    static struct guest guest;
    struct error err;
    uv_loop_t *loop = uv_default_loop();
    guest = (struct guest){.job = job, .code = -1};
    /* The agent is the first to give up on a silent node 0, and says so in case it is heard. */
    guest.caller = (struct caller){.job = job,
                                   .tls = tls_new(keys, &err),
                                   .ticket = ticket_new(job),
                                   .events = &events,
                                   .owner = &guest,
                                   .patience = job->host_timeout + job->host_timeout / 4};
    if (!guest.caller.tls) {
        say(&guest, err.text);
        return EXIT_ERROR;
    }
    signals_catch(on_signal, &guest);
    uv_timer_init(loop, &guest.ticker);
    guest.ticker.data = &guest;
    uv_timer_start(&guest.ticker, on_tick, 50, 50);
    caller_start(&guest.caller);
    while (guest.code < 0)
        uv_run(loop, UV_RUN_ONCE);

    /* The scheduler's next job must find the GPUs free. */
    for (int64_t until = clock_now() + KILL_GRACE + SECOND;
         own_agent_is_running() && clock_now() < until;)
        uv_run(loop, UV_RUN_ONCE);
    return guest.code;
}

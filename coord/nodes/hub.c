#include "coord/nodes/hub.h"

#include <stdlib.h>
#include <string.h>

#include "coord/nodes/caller.h"
#include "coord/nodes/lobby.h"
#include "coord/nodes/outcome.h"
#include "coord/nodes/ticket.h"
#include "coord/run/signals.h"
#include "proto/listener.h"
#include "proto/message.h"
#include "proto/text.h"

/* A container's network goes with its process, and with it whatever has yet to be resent. */
#define FAREWELL_TIME (2 * SECOND)

struct link {
    struct channel *channel;
    struct visitor *visitor;
    const struct channel_events *borrower; /* or NULL */
    void *owner;
};

static struct hub {
    const struct job *job;
    struct report *report; /* or NULL */
    struct tls *tls;
    json_t *ticket;
    struct lobby *lobby;
    struct listener *listener;
    struct error deafness; /* why there is no listener */
    /* Node 0 dials the job's address like any node, to find out whether another has it. */
    struct caller probe;
    struct channel_memo last_sent;
    uv_timer_t ticker;
    int64_t clock, read_at;
} hub;

/* It stands still while this process is suspended, so that no node is taken for silent. */
static int64_t now(void)
{
    int64_t time = clock_now();
    hub.clock += MIN(time - hub.read_at, MAX(hub.job->host_timeout / 4, 2 * LOBBY_TICK));
    hub.read_at = time;
    return hub.clock;
}

static void say(void *context, const char *line)
{
    (void)context;
    if (hub.report)
        report_say(hub.report, line);
}

static void link_send(void *link, const json_t *message)
{
    channel_send_again(((struct link *)link)->channel, message, &hub.last_sent);
}

static void link_close(void *link)
{
    channel_close(((struct link *)link)->channel);
    free(link);
}

static void take_back(struct link *link, const char *why)
{
    const struct channel_events *borrower = link->borrower;
    link->borrower = NULL;
    if (borrower)
        borrower->closed(link->owner, why, true);
}

static void on_closed(void *owner, const char *why, bool final)
{
    (void) final;
    struct link *link = owner;
    lobby_disconnected(link->visitor, why);
    take_back(link, why);
    free(link);
}

static bool is_own_ticket(const json_t *message)
{
    return message_type(message) == MESSAGE_JOIN && json_equal(message, hub.ticket);
}

static void on_message(void *owner, json_t *message, size_t bytes)
{
    struct link *link = owner;
    enum message_type type = message_type(message);
    if (link->borrower && type == MESSAGE_LEAVE) {
        char *why = message_clean_text(message, "message");
        take_back(link, why);
        free(why);
    } else if (link->borrower && type != MESSAGE_ROLL) {
        /* The address that the node dialled may be a Service's, which passes on one port only. */
        if (type == MESSAGE_HELLO)
            json_object_set_new(message, "peer", json_string(channel_local_address(link->channel)));
        link->borrower->message(link->owner, message, bytes);
    } else if (is_own_ticket(message)) {
        caller_stop(&hub.probe);
    } else {
        lobby_message(link->visitor, message, now());
    }
}

static void on_accepted(void *owner, struct channel *channel)
{
    (void)owner;
    static const struct channel_events events = {.message = on_message, .closed = on_closed};
    struct link *link = xcalloc(1, sizeof(*link));
    link->channel = channel;
    link->visitor = lobby_connected(hub.lobby, link, channel_peer_address(channel), now());
    channel_set_owner(channel, &events, link);
}

static void give_up(const char *answer)
{
    const char *deafness = hub.deafness.text;
    char *why = hub.listener
                    ? xasprintf("another program answers at the --rendezvous address: %s", answer)
                    : xasprintf("%.*s: %s", caller_cause_length(deafness), deafness, answer);
    caller_stop(&hub.probe);
    lobby_fail(hub.lobby, why, now());
    lobby_settle(hub.lobby);
    free(why);
}

static void on_probe_message(void *owner, json_t *message)
{
    (void)owner;
    char *answer = message_clean_text(message, "message");
    if (*answer)
        give_up(answer);
    free(answer);
}

static void on_probe_lost(void *owner, const char *why, bool final)
{
    (void)owner, (void)why;
    if (!hub.listener)
        give_up("give --rendezvous a port that is free on node 0, and start one task a node");
    else if (final || lobby_is_settled(hub.lobby))
        caller_stop(&hub.probe);
}

static void on_tick(uv_timer_t *timer)
{
    (void)timer;
    if (!hub.listener && !lobby_is_settled(hub.lobby) && !hub.probe.is_open && now() > LOBBY_GRACE)
        on_probe_lost(NULL, NULL, true);
    lobby_tick(hub.lobby, now());
}

/* The job's address may be a name that is not yet known, that means loopback only here, or that is
 * translated on the way. So only a loopback address, written out, narrows where node 0 listens. */
static void open_port(void)
{
    static const struct listener_events events = {.accepted = on_accepted, .refused = say};
    static const struct caller_events probe_events = {on_probe_message, on_probe_lost};
    const struct job_rendezvous *meeting = &hub.job->rendezvous;
    struct in_addr number;
    bool is_loopback = strcmp(meeting->address, "::1") == 0 ||
                       (text_starts(meeting->address, "127.") &&
                        uv_inet_pton(AF_INET, meeting->address, &number) == 0);
    char *where = xasprintf("[%s]:%d", is_loopback ? meeting->address : "", meeting->port);
    hub.listener = listener_open(uv_default_loop(), hub.tls, where, &events, NULL, &hub.deafness);
    free(where);
    hub.probe = (struct caller){.job = hub.job,
                                .tls = hub.tls,
                                .ticket = hub.ticket,
                                .events = &probe_events,
                                .patience = hub.job->host_timeout};
    caller_start(&hub.probe);
    if (!hub.listener)
        return;
    char *line =
        xasprintf("node 0 of %d: listening on %s, and waiting up to %g s for the others",
                  meeting->nodes, listener_address(hub.listener), (double)hub.job->wait / SECOND);
    say(NULL, line);
    free(line);
}

static void gather(const struct job *job, const struct key_ring *keys, const char *failure)
{
    static const struct lobby_io io = {.send = link_send, .close = link_close, .say = say};
    struct error err;
    hub.job = job;
    hub.read_at = clock_now();
    hub.ticket = ticket_new(job);
    hub.lobby = lobby_new(job, hub.ticket, &io, now());
    hub.tls = tls_new(keys, &err);
    if (failure || !hub.tls)
        lobby_fail(hub.lobby, failure ?: err.text, now());
    signals_catch(NULL, NULL);
    if (hub.tls && !lobby_is_settled(hub.lobby))
        open_port();
    uv_timer_init(uv_default_loop(), &hub.ticker);
    uv_timer_start(&hub.ticker, on_tick, LOBBY_TICK / MILLISECOND / 2,
                   LOBBY_TICK / MILLISECOND / 2);
    while (!lobby_is_settled(hub.lobby) && !signals_caught())
        uv_run(uv_default_loop(), UV_RUN_ONCE);
    lobby_settle(hub.lobby);
}

void hub_gather(struct job *job, struct record *record, struct report *report,
                const struct key_ring *keys)
{
    hub.report = report;
    if (job->rendezvous.source) {
        char *line = xasprintf("--rendezvous: using %s", job->rendezvous.source);
        say(NULL, line);
        free(line);
    }
    gather(job, keys, NULL);
    job->rendezvous.waited = now();
    const json_t **tickets = xcalloc(job->host_count, sizeof(*tickets));
    for (size_t i = 0; i < job->host_count; i++)
        tickets[i] = lobby_ticket(hub.lobby, (int)i);
    ticket_fill_hosts(job, tickets);
    free(tickets);
    for (size_t i = 0; i < job->host_count; i++)
        record->hosts[i].name = job->hosts[i].name;
    record->started = time(NULL);
}

void hub_gather_to_refuse(const struct job *job, const struct key_ring *keys, const char *why)
{
    gather(job, keys, why);
}

int hub_failure(struct error *err)
{
    const char *failure = hub.lobby ? lobby_failure(hub.lobby) : NULL;
    return failure ? error_set(err, "%s", failure) : 0;
}

void hub_lend(int rank, const struct channel_events *events, void *owner)
{
    struct link *link = lobby_link(hub.lobby, rank);
    if (!link) {
        events->closed(owner, lobby_absence(hub.lobby) ?: "left as the run began", true);
        return;
    }
    link->borrower = events;
    link->owner = owner;
    events->opened(owner);
}

struct channel *hub_channel(int rank)
{
    const struct link *link = lobby_link(hub.lobby, rank);
    return link && link->borrower ? link->channel : NULL;
}

/* A standing agent would see its connection close, and kill its workers. */
void hub_release(int rank)
{
    struct link *link = lobby_link(hub.lobby, rank);
    if (!link || !link->borrower)
        return;
    json_t *stop = message_new(MESSAGE_STOP, "{}");
    channel_send(link->channel, stop);
    json_decref(stop);
    link->borrower = NULL;
}

void hub_dismiss(const struct record *record, int code, const char *why)
{
    if (!hub.lobby)
        return;
    hub.report = NULL;
    /* The port closes first: a node's next command may dial it the moment that this one ends. */
    caller_stop(&hub.probe);
    if (hub.listener)
        listener_close(hub.listener);
    char *reason = outcome_describe(record, code, why, lobby_absence(hub.lobby));
    lobby_dismiss(hub.lobby, code, reason);
    free(reason);
    for (int64_t until = now() + FAREWELL_TIME; !lobby_is_empty(hub.lobby) && now() < until;)
        uv_run(uv_default_loop(), UV_RUN_ONCE);
    uv_timer_stop(&hub.ticker);
    lobby_free(hub.lobby);
    hub.lobby = NULL;
}

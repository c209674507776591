#include "agent/agent.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "agent/crew.h"
#include "proto/message.h"
#include "proto/version.h"

#define HELLO_TIMEOUT (10 * SECOND)
#define SHORTEST_TIMEOUT (100 * MILLISECOND)
#define LONGEST_TIMEOUT (24 * 3600 * SECOND)

enum session_state {
    SESSION_NEW,
    SESSION_IDLE,
    SESSION_QUEUED,
    SESSION_HOLDING,
    SESSION_REFUSED,  /* it has been told why, and only `stop` is heeded */
    SESSION_STOPPING, /* it gets `stopped` when its workers have gone */
};

struct session {
    TAILQ_ENTRY(session) entry;
    struct agent *agent;
    void *link;
    enum session_state state;
    char *peer, *who;
    int64_t timeout, heard_at, beat_at;
};

struct agent {
    const struct agent_config *config;
    const struct agent_io *io;
    struct crew *crew;
    TAILQ_HEAD(, session) sessions; /* those that wait for the host, in the order of asking */
    struct session *holder;
    int64_t held_at;
};

struct agent *agent_new(const struct agent_config *config, const struct agent_io *io)
{
    struct agent *agent = xcalloc(1, sizeof(*agent));
    agent->config = config;
    agent->io = io;
    agent->crew = crew_new(io, &config->policy, config->env);
    TAILQ_INIT(&agent->sessions);
    return agent;
}

static void free_session(struct session *session)
{
    free(session->peer);
    free(session->who);
    free(session);
}

void agent_free(struct agent *agent)
{
    for (struct session *session = TAILQ_FIRST(&agent->sessions), *next; session; session = next) {
        next = TAILQ_NEXT(session, entry);
        free_session(session);
    }
    crew_free(agent->crew);
    free(agent);
}

PRINTF_LIKE(2, 3) static void journal(const struct session *session, const char *format, ...)
{
    char what[1200];
    va_list args;
    va_start(args, format);
    vsnprintf(what, sizeof(what), format, args);
    va_end(args);
    char *line = xasprintf("%s (%s): %s", session->who ?: "a coordinator", session->peer, what);
    session->agent->io->journal(session->agent->io->context, line);
    free(line);
}

static void answer(struct session *session, json_t *message)
{
    session->agent->io->send(session->link, message);
    json_decref(message);
}

static void refuse(struct session *session, const char *why, int64_t now)
{
    journal(session, "refused: %s", why);
    answer(session, message_new(MESSAGE_REFUSED, "{s:o}", "message", message_string(why)));
    session->state = SESSION_REFUSED;
    if (session->agent->holder == session)
        crew_kill_all(session->agent->crew, now);
}

static void release(struct agent *agent, const char *outcome, int64_t now)
{
    journal(agent->holder, "run of %.1f s %s", (double)(now - agent->held_at) / SECOND, outcome);
    crew_kill_all(agent->crew, now);
    crew_report_to(agent->crew, NULL);
    agent->holder = NULL;
}

struct session *agent_connected(struct agent *agent, void *link, const char *peer, int64_t now)
{
    struct session *session = xcalloc(1, sizeof(*session));
    *session = (struct session){.agent = agent,
                                .link = link,
                                .peer = xstrdup(peer),
                                .timeout = HELLO_TIMEOUT,
                                .heard_at = now,
                                .beat_at = INT64_MAX};
    TAILQ_INSERT_TAIL(&agent->sessions, session, entry);
    return session;
}

void agent_disconnected(struct session *session, const char *why, int64_t now)
{
    struct agent *agent = session->agent;
    if (agent->holder == session) {
        char *outcome = xasprintf("cut short: %s", why);
        release(agent, outcome, now);
        free(outcome);
    }
    TAILQ_REMOVE(&agent->sessions, session, entry);
    free_session(session);
}

static void dismiss(struct session *session, const char *why, int64_t now)
{
    answer(session, message_new(MESSAGE_REFUSED, "{s:s}", "message", why));
    session->agent->io->close(session->link);
    agent_disconnected(session, why, now);
}

void agent_shut_down(struct agent *agent, int64_t now)
{
    for (struct session *session = TAILQ_FIRST(&agent->sessions), *next; session; session = next) {
        next = TAILQ_NEXT(session, entry);
        dismiss(session, "the agent was told to stop", now);
    }
}

static int on_hello(struct session *session, json_t *message, int64_t now, struct error *err)
{
    const struct agent *agent = session->agent;
    /* A later coordinator names the oldest protocol that it still speaks. */
    long long newest = message_int(message, "protocol");
    long long oldest = message_int(message, "oldest_protocol") ?: newest;
    if (oldest > PROTOCOL_VERSION || newest < PROTOCOL_VERSION)
        return error_set(err,
                         "the coordinator speaks protocol %lld, and this agent (%s) protocol %d "
                         "(upgrade the older of the two)",
                         newest, MUSTER_VERSION, PROTOCOL_VERSION);
    if (json_object_get(message, "timeout"))
        session->timeout =
            MIN(MAX(message_int(message, "timeout"), SHORTEST_TIMEOUT), LONGEST_TIMEOUT);
    session->beat_at = now + message_beat_interval(session->timeout);
    session->state = SESSION_IDLE;
    json_t *hello =
        message_new(MESSAGE_HELLO, "{s:i, s:s, s:s, s:s}", "protocol", PROTOCOL_VERSION, "version",
                    MUSTER_VERSION, "id", agent->config->id, "name", agent->config->name);
    agent->io->describe(session->link, hello);
    answer(session, hello);
    return 0;
}

/* Someone who is only clearing up is worth waiting for, and does not make the host busy. */
static const struct session *rival(const struct agent *agent)
{
    const struct session *session = agent->holder;
    if (session && session->state != SESSION_STOPPING)
        return session;
    TAILQ_FOREACH (session, &agent->sessions, entry)
        if (session->state == SESSION_QUEUED)
            return session;
    return NULL;
}

static int on_hold(struct session *session, json_t *message, int64_t now, struct error *err)
{
    (void)err;
    struct agent *agent = session->agent;
    const struct session *ahead = rival(agent);
    free(session->who);
    session->who = message_clean_text(message, "who");
    if (ahead)
        answer(session,
               message_new(MESSAGE_BUSY, "{s:s, s:s, s:I}", "who", ahead->who, "address",
                           ahead->peer, "for",
                           (json_int_t)(ahead == agent->holder ? now - agent->held_at : 0)));
    if (ahead && !json_is_true(json_object_get(message, "wait"))) {
        journal(session, "refused: the host is held by %s", ahead->who);
        return 0;
    }
    session->state = SESSION_QUEUED;
    TAILQ_REMOVE(&agent->sessions, session, entry);
    TAILQ_INSERT_TAIL(&agent->sessions, session, entry);
    return 0;
}

static int on_spawn(struct session *session, json_t *message, int64_t now, struct error *err)
{
    (void)now;
    return crew_spawn(session->agent->crew, message, err);
}

static int on_order(struct session *session, json_t *message, int64_t now, struct error *err)
{
    (void)now;
    return crew_order(session->agent->crew, message, err);
}

static int on_kill(struct session *session, json_t *message, int64_t now, struct error *err)
{
    (void)err;
    crew_kill(session->agent->crew, message, now);
    return 0;
}

static int on_stop(struct session *session, json_t *message, int64_t now, struct error *err)
{
    (void)message, (void)err;
    if (session->agent->holder == session) {
        session->state = SESSION_STOPPING;
        crew_kill_all(session->agent->crew, now);
    } else {
        session->state = SESSION_IDLE;
        answer(session, message_new(MESSAGE_STOPPED, "{s:[]}", "stuck"));
    }
    return 0;
}

#define IN(state) (1U << SESSION_##state)

static const struct rule {
    unsigned states;
    int (*handle)(struct session *session, json_t *message, int64_t now, struct error *err);
} rules[MESSAGE_UNKNOWN + 1] = {
    [MESSAGE_HELLO] = {IN(NEW), on_hello},
    [MESSAGE_HOLD] = {IN(IDLE), on_hold},
    [MESSAGE_SPAWN] = {IN(HOLDING), on_spawn},
    [MESSAGE_ORDER] = {IN(HOLDING), on_order},
    [MESSAGE_KILL] = {IN(HOLDING), on_kill},
    [MESSAGE_STOP] = {IN(IDLE) | IN(QUEUED) | IN(HOLDING) | IN(REFUSED), on_stop},
};

void agent_message(struct session *session, json_t *message, int64_t now)
{
    const struct rule *rule = &rules[message_type(message)];
    struct error err;
    if (session->state != SESSION_NEW)
        session->heard_at = now;
    if (!rule->handle)
        return;
    if (rule->states >> session->state & 1) {
        if (rule->handle(session, message, now, &err))
            refuse(session, err.text, now);
    } else if (session->state != SESSION_REFUSED) {
        error_format(&err, "a %s message came out of turn", message_text(message, "type"));
        refuse(session, err.text, now);
    }
}

static void finish_stopping(struct agent *agent, int64_t now)
{
    struct session *session = agent->holder;
    json_t *stuck = crew_list_stuck(agent->crew, now);
    release(agent,
            json_array_size(stuck) ? "ended, leaving a worker that cannot be killed" : "ended",
            now);
    session->state = SESSION_IDLE;
    answer(session, message_new(MESSAGE_STOPPED, "{s:o}", "stuck", stuck));
}

static void grant_hold(struct agent *agent, int64_t now)
{
    struct session *session;
    TAILQ_FOREACH (session, &agent->sessions, entry) {
        if (session->state != SESSION_QUEUED)
            continue;
        session->state = SESSION_HOLDING;
        agent->holder = session;
        agent->held_at = now;
        crew_report_to(agent->crew, session->link);
        answer(session, message_new(MESSAGE_HELD, "{}"));
        return;
    }
}

/* Returns when the session next needs attention. */
static int64_t keep_alive(struct session *session, int64_t now)
{
    struct agent *agent = session->agent;
    if (now - session->heard_at >= session->timeout) {
        dismiss(session, "the agent heard nothing from the coordinator, and gave up", now);
        return INT64_MAX;
    }
    if (now >= session->beat_at) {
        json_t *workers = agent->holder == session ? crew_survey(agent->crew) : json_array();
        answer(session, message_new(MESSAGE_BEAT, "{s:o}", "workers", workers));
        session->beat_at = now + message_beat_interval(session->timeout);
    }
    return MIN(session->beat_at, session->heard_at + session->timeout);
}

int64_t agent_advance(struct agent *agent, int64_t now)
{
    int64_t next_due = INT64_MAX;
    for (struct session *session = TAILQ_FIRST(&agent->sessions), *next; session; session = next) {
        next = TAILQ_NEXT(session, entry);
        int64_t due = keep_alive(session, now);
        next_due = MIN(next_due, due);
    }
    if (crew_is_settled(agent->crew, now)) {
        if (agent->holder && agent->holder->state == SESSION_STOPPING)
            finish_stopping(agent, now);
        if (!agent->holder)
            grant_hold(agent, now);
    }
    return MIN(next_due, crew_deadline(agent->crew, now));
}

/* The agent's logic: who is connected, who holds the host, and who is next. It takes events and a
 * clock, and acts through struct agent_io. */
#pragma once

#include "agent/io.h"
#include "agent/policy.h"

struct agent;
struct session;

/* All that it points to outlives the agent. */
struct agent_config {
    const char *id;   /* random, and new at each start */
    const char *name; /* printable */
    struct policy policy;
    char *const *env;
};

NEVER_NULL struct agent *agent_new(const struct agent_config *config, const struct agent_io *io);
void agent_free(struct agent *agent);

/* A session ends with agent_disconnected, or when the agent closes its link. */
NEVER_NULL struct session *agent_connected(struct agent *agent, void *link, const char *peer,
                                           int64_t now);
void agent_message(struct session *session, json_t *message, int64_t now);
void agent_disconnected(struct session *session, const char *why, int64_t now);

/* Ends every session, telling it why, and kills the workers. */
void agent_shut_down(struct agent *agent, int64_t now);

/* Does what is due. Call it after every event, the workers' too, and again at the time that it
 * returns. That is INT64_MAX exactly when no one is connected and no worker is dying. */
int64_t agent_advance(struct agent *agent, int64_t now);

/* Node 0's logic for the other nodes: who has come, who may stay, and when the run can begin. It
 * takes events and a clock, and acts through struct lobby_io. */
#pragma once

#include "coord/job.h"

#define LOBBY_TICK (100 * MILLISECOND)
/* How long a job that cannot run still takes in nodes, so that they too hear why. */
#define LOBBY_GRACE (3 * SECOND)

/* None of these calls back into the lobby. Messages are borrowed. */
struct lobby_io {
    void *context;
    void (*send)(void *link, const json_t *message);
    void (*close)(void *link);
    void (*say)(void *context, const char *line);
};

struct lobby;
struct visitor;

/* The job and `io` outlive the lobby. `ticket` is node 0's own. */
NEVER_NULL struct lobby *lobby_new(const struct job *job, json_t *ticket, const struct lobby_io *io,
                                   int64_t now);
/* Closes the links that are left. */
void lobby_free(struct lobby *lobby);

/* A visitor has proved the key. It ends with lobby_disconnected, or when its link is closed. */
NEVER_NULL struct visitor *lobby_connected(struct lobby *lobby, void *link, const char *peer,
                                           int64_t now);
void lobby_message(struct visitor *visitor, json_t *message, int64_t now);
void lobby_disconnected(struct visitor *visitor, const char *why);
void lobby_tick(struct lobby *lobby, int64_t now);

/* The job cannot run. The first reason is kept. */
void lobby_fail(struct lobby *lobby, const char *why, int64_t now);
const char *lobby_failure(const struct lobby *lobby);

/* Once it is settled nobody else gets in. That happens when all are there, when the time is up, or
 * when it is asked for. */
void lobby_settle(struct lobby *lobby);
bool lobby_is_settled(const struct lobby *lobby);

/* Those of the node with that rank, or NULL if it is not here. */
void *lobby_link(const struct lobby *lobby, int rank);
const json_t *lobby_ticket(const struct lobby *lobby, int rank);

/* "node ranks 2-3 never came ...", if the time ran out; else NULL. */
const char *lobby_absence(const struct lobby *lobby);

/* Tells every visitor how the job ended. They then hang up. */
void lobby_dismiss(struct lobby *lobby, int code, const char *why);
bool lobby_is_empty(const struct lobby *lobby);

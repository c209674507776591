/* A host's workers: starting them, passing orders down and replies up, and seeing them gone. The
 * agent does not understand orders, so a new kind needs a change in the worker alone. */
#pragma once

#include "agent/io.h"
#include "agent/policy.h"

struct crew;
struct crew_worker;

/* The arguments outlive the crew. `env` is the agent's own environment. */
NEVER_NULL struct crew *crew_new(const struct agent_io *io, const struct policy *policy,
                                 char *const *env);
void crew_free(struct crew *crew);

/* Where reports go: the link of the coordinator that holds the host, or NULL. */
void crew_report_to(struct crew *crew, void *link);

/* The holder's messages. An error is a reason to refuse the run. */
int crew_spawn(struct crew *crew, json_t *message, struct error *err);
int crew_order(struct crew *crew, json_t *message, struct error *err);
void crew_kill(struct crew *crew, const json_t *message, int64_t now);

void crew_kill_all(struct crew *crew, int64_t now);

/* Sends the replies that wait for slower workers', and returns what the busy ones are doing. */
json_t *crew_survey(struct crew *crew);

/* True when every worker has gone, or has outlived the time allowed for dying. */
bool crew_is_settled(const struct crew *crew, int64_t now);
/* When that time next runs out, or INT64_MAX. */
int64_t crew_deadline(const struct crew *crew, int64_t now);
/* [{"pid", "device"}] for those that outlived it. */
json_t *crew_list_stuck(const struct crew *crew, int64_t now);

/* A new reference to the digest (proto/digest.h) of the present holder's workers, or NULL if the
 * spawn message asked for none or their logs held nothing. */
json_t *crew_digest(struct crew *crew);

/* Events from a worker's process. Its output comes before the reply or exit that followed it. */
void crew_worker_replied(struct crew_worker *worker, json_t *reply, size_t bytes);
void crew_worker_wrote(struct crew_worker *worker, bool to_stderr, json_t *lines, size_t bytes,
                       int64_t now);
/* It has begun to exit. Its peers notice now, though the driver may hold it for long yet. */
void crew_worker_dying(struct crew_worker *worker, int status, int signal);
void crew_worker_exited(struct crew_worker *worker, int status, int signal);

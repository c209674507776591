/* The variables that a job gives its workers. */
#pragma once

#include "coord/cli/request.h"

/* Puts one in an object, if it can be sent and is within the limits. */
int variables_set(json_t *env, const char *name, const char *value, struct error *err);

/* -x: NAME=VALUE, or the coordinator's own NAME, or all of its own that match PREFIX*. */
int variables_export(struct request *request, const char *word, struct error *err);

/* Adds the coordinator's NCCL_* variables, and takes out those that are meant for Muster. */
int variables_settle(struct request *request, struct error *err);
/* Then the same for those on a line of the hostfile. */
int variables_settle_host(struct request *request, json_t *env, struct error *err);

/* Once the hosts are known: sets NCCL_ALGO=Ring where a peak needs it and the user has not chosen.
 */
int variables_choose_ring(struct request *request, struct error *err);

/* Under mpirun NCCL would have read the user's own configuration file. Comes after the layout. */
void variables_warn_of_conf(struct request *request);

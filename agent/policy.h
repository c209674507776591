/* Which of a job's variables reach its workers. */
#pragma once

#include <jansson.h>

#include "proto/error.h"

struct policy {
    bool trusting;        /* a private agent belongs to the user, and applies everything */
    char **allowed_names; /* --allow-env */
    size_t allowed_name_count;
    char **allowed_paths; /* --allow-path */
    size_t allowed_path_count;
};

/* Builds a worker's environment from the agent's `own`, less its secrets, and `asked`: an object of
 * strings from the wire, in which an empty value unsets.
 *
 * Returns a NULL-ended array for policy_free_env, and appends to the array `withheld` one
 * {"name", "reason", "fix", "harmless"} for each variable that was not applied as given. Fails on
 * malformed or oversized input, and where withholding would change which NCCL, plugin or topology
 * is used. */
char **policy_apply(const struct policy *policy, char *const *own, const json_t *asked,
                    json_t *withheld, struct error *err);

void policy_free_env(char **env);

/* What the scheduler that started this process says of its job. */
#pragma once

#include "coord/cli/request.h"

enum { SCHEDULER_NO_RANK = -1 };

/* Whatever the scheduler does not say is NULL, 0 or empty, or SCHEDULER_NO_RANK. */
struct scheduler {
    const char *name; /* static; NULL if there is no scheduler */
    char *variables;  /* what was read, for the user */
    int rank, nodes;
    char *address;         /* node 0's */
    struct hostlist names; /* its mentions are the nodes, in order of rank */
    char *job_id;
    int port;          /* one that is this job's own, where jobs share a network address */
    const char *doubt; /* static: why there is no rank, and what would give one */
};

/* The nearest one, where one started another. Free it after a failure too. */
int scheduler_find(const struct request *request, struct scheduler *found, struct error *err);
void scheduler_free(struct scheduler *found);

/* Fails if any launcher shows that it put several copies on a node. */
int scheduler_refuse_crowding(const struct request *request, struct error *err);

/* For each scheduler's reader. Leaves *value alone if the variable is not set. */
int scheduler_read_int(const struct request *request, const char *variable, int min, int *value,
                       struct error *err);

/* A ticket is the `join` message: what a node says of itself, by which node 0 tells whether it
 * belongs to the job. Any member of another node's may be missing or of the wrong type. */
#pragma once

#include "coord/job.h"

/* This node's. */
NEVER_NULL json_t *ticket_new(const struct job *job);

enum ticket_fit {
    TICKET_FITS,
    TICKET_STRAY, /* of another job, which says nothing against this one */
    TICKET_CLASHES,
};

/* Unless it fits, `why` gets a phrase for after the node's name. */
enum ticket_fit ticket_compare(const json_t *own, const json_t *ticket, struct error *why);

/* Gives each of the job's hosts its node's name and variables. A node that never came has a NULL
 * ticket, and keeps the name that it had. */
void ticket_fill_hosts(struct job *job, const json_t *const *tickets);

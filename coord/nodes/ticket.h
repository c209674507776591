/* A ticket is the `join` message: what a node says of itself, by which node 0 tells whether it
 * belongs to the job. Any member of another node's may be missing or of the wrong type. */
#pragma once

#include "coord/job.h"

/* This node's. */
NEVER_NULL json_t *ticket_new(const struct job *job);

enum ticket_fit {
    TICKET_FITS,
    TICKET_STRAY,    /* of another job, which says nothing against this one */
    TICKET_DIFFERS,  /* one of the job's nodes, with another command */
    TICKET_UNPLACED, /* its rank means nothing here */
};

/* Unless it fits, `why` gets a phrase for after the node's name. */
enum ticket_fit ticket_compare(const json_t *own, const json_t *ticket, struct error *why);

/* "node 2 (gpu07, job-worker-2, 10.0.0.7)". `peer` is where it dialled from. Not yet printable. */
struct ticket_label {
    char text[320];
};
struct ticket_label ticket_label(const json_t *ticket, const char *peer);

void ticket_describe_twins(const json_t *first, const char *first_peer, const json_t *second,
                           const char *second_peer, struct error *why);

/* Gives each of the job's hosts its node's name and variables. A node that never came has a NULL
 * ticket, and keeps the name that it had. */
void ticket_fill_hosts(struct job *job, const json_t *const *tickets);

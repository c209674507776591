/* The hosts' addresses: which one each host's workers use, and whose an address in an error is. */
#pragma once

#include <netinet/in.h>

#include "coord/job.h"

struct atlas_host {
    char address[INET6_ADDRSTRLEN];
    bool is_here;    /* on the coordinator's own machine */
    char *interface; /* with --net, the one that has the address */
};

struct atlas {
    const struct job *job;
    struct atlas_host *hosts;
    json_t *owners;                 /* address to host, or to UNKNOWN where several have it */
    char outward[INET6_ADDRSTRLEN]; /* this machine, as another host sees it */
};

void atlas_init(struct atlas *atlas, const struct job *job);
void atlas_free(struct atlas *atlas);

/* Takes in a host's hello. Fails if the host has no address on --net. */
int atlas_learn(struct atlas *atlas, int host, const json_t *hello, struct error *err);

/* Once all have said hello: where the other hosts' workers can reach this one's. */
const char *atlas_address(const struct atlas *atlas, int host);

/* The host that has the first known address in the text, other than `self`; or UNKNOWN. */
int atlas_find_mentioned(const struct atlas *atlas, const char *text, int self);

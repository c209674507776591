/* A check's rounds, reduced to what each host reached in a stage. */
#pragma once

#include "coord/record.h"

/* All zero where there is none. */
struct standing_figure {
    double busbw, time;
};

struct standing_host {
    char *kind;                         /* equal for hosts with as many GPUs, of one model */
    struct standing_figure usual, best; /* of its groups; of an even number, the upper median */
};

struct standings {
    const struct record *record;
    struct standing_host *hosts;
    uint64_t size;
    json_t *kinds; /* the index of each kind's median host */
};

/* `stage` is "alone", or "pairs" for every round of whole hosts in pairs. A host whose GPUs were in
 * use has no figure, and nor has a bad one in a baseline. */
void standing_gather(const struct record *record, const char *stage, bool is_baseline,
                     struct standings *standings);
void standing_free(struct standings *standings);

bool standing_is_of(const struct round *round, const char *stage);
struct standing_figure standing_of_kind(const struct standings *standings, const char *kind);

/* The last round of all hosts together, if it has a figure; else NULL. */
const struct round *standing_together(const struct record *record, enum collective collective);

/* A benchmark, as a sequence of orders: for each collective, new communicators on the same workers,
 * a warm-up for each series, its rows, and teardown. */
#pragma once

#include "coord/run/cursor.h"
#include "coord/run/roster.h"

/* Starts zeroed but for its team. */
struct script {
    struct team *team;
    struct roster roster;
    void (*next)(struct script *script, int64_t now); /* what to do when the replies are in */
    bool is_over;

    size_t collectives_begun;
    struct group id_makers;
    struct cursor cursor;
    struct row row;
    int pass; /* the first of those in hand */
    int64_t rows_begun;
};

/* Goes on until it must wait for replies, or for the output to drain. It may be called at any time
 * while the fleet is held. Failures go to the fleet's blame. */
void script_advance(struct script *script, int64_t now);

void script_free(struct script *script);

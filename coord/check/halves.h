/* Where the fabric is at fault when hosts that are good in pairs are slow together. The set is
 * halved in the order given, since hosts with neighbouring names tend to share a switch.
 *
 *     while (halves_next(&halves, sets))
 *         measure both sets at once, and halves_report them
 */
#pragma once

#include "coord/check/reading.h"

/* A set is slow under this share of the pairs' figure. */
#define HALVES_SHARE 0.8

/* Consecutive places in the caller's list of good hosts. */
struct host_span {
    int first, count;
};

enum halves_place {
    HALVES_SEARCHING,
    HALVES_BETWEEN,    /* `slow` is slow or fails, and neither of its `parts` does likewise */
    HALVES_WITHIN,     /* `slow` has under four hosts, too few to halve; `parts` mean nothing */
    HALVES_THROUGHOUT, /* `slow` is slow, and so are both of its `parts` */
};

struct halves {
    double reference;
    enum halves_place place;
    struct host_span slow, parts[2];
    struct reading slow_reading, part_readings[2];
};

bool halves_is_slow(struct reading reading, double reference);

/* `whole` is the slow reading of all `count` hosts, and `reference` the pairs' figure. */
struct halves halves_start(int count, struct reading whole, double reference);
/* False at the end, when the struct holds the answer. Each set has two hosts or more. */
bool halves_next(const struct halves *halves, struct host_span sets[2]);
void halves_report(struct halves *halves, const struct reading readings[2]);

/* Descends into whichever half is slow, until both or neither are. */
#include "coord/check/halves.h"

/* Each half needs two hosts to have a network to measure. */
enum { FEWEST_TO_HALVE = 4 };

bool halves_is_slow(struct reading reading, double reference)
{
    return reading.fault != READING_OK || reading.busbw < reference * HALVES_SHARE;
}

static struct halves descend(struct host_span slow, struct reading reading, double reference)
{
    int half = slow.count / 2;

    return (struct halves){
        .reference = reference,
        .place = slow.count < FEWEST_TO_HALVE ? HALVES_WITHIN : HALVES_SEARCHING,
        .slow = slow,
        .slow_reading = reading,
        .parts = {{slow.first, half}, {slow.first + half, slow.count - half}},
    };
}

struct halves halves_start(int count, struct reading whole, double reference)
{
    return descend((struct host_span){0, count}, whole, reference);
}

bool halves_next(const struct halves *halves, struct host_span sets[2])
{
    sets[0] = halves->parts[0];
    sets[1] = halves->parts[1];
    return halves->place == HALVES_SEARCHING;
}

/* A half that is merely slow does not account for a fault, nor one that crashes for wrong values.
 */
static bool shares_trouble(const struct halves *halves, struct reading half)
{
    if (halves->slow_reading.fault == READING_WRONG)
        return half.fault == READING_WRONG;
    if (halves->slow_reading.fault != READING_OK)
        return half.fault != READING_OK;
    return halves_is_slow(half, halves->reference);
}

void halves_report(struct halves *halves, const struct reading readings[2])
{
    bool first = shares_trouble(halves, readings[0]);
    bool second = shares_trouble(halves, readings[1]);

    if (first != second) {
        *halves = descend(halves->parts[second], readings[second], halves->reference);
        return;
    }
    halves->place = first ? HALVES_THROUGHOUT : HALVES_BETWEEN;
    halves->part_readings[0] = readings[0];
    halves->part_readings[1] = readings[1];
}

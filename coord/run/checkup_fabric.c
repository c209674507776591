/* Step 6 of a check: all the good hosts together, and their halves if that is slow or fails. */
#include <stdlib.h>

#include "coord/check/halves.h"
#include "coord/run/checkup.h"

#define MOST_NAMES 4
/* One low figure may be noise, so the whole set is slow only if it is so this many times. */
#define TRIES 3

struct checkup_fabric {
    int *good;
    size_t count;
    bool is_halving;
    struct halves halves;
};

void checkup_fabric_free(struct checkup_fabric *fabric)
{
    if (fabric)
        free(fabric->good);
    free(fabric);
}

static bool begin_whole(struct checkup *checkup, struct trial_plan plan)
{
    checkup_fabric_free(checkup->fabric);
    struct checkup_fabric *state = checkup->fabric = xcalloc(1, sizeof(*state));
    for (int i = 0; i < checkup->staff.host_count; i++)
        if (checkup_is_cleared(checkup, i))
            *APPEND(state->good, state->count) = i;
    if (state->count < 2)
        return false;
    trial_begin(checkup->trial, plan);
    trial_add(checkup->trial, state->good, (int)state->count, UNKNOWN);
    return true;
}

static char *describe(const struct checkup *checkup, struct host_span span, struct reading reading)
{
    struct host_list hosts = {checkup->fabric->good + span.first, span.count};
    char *names = record_name_hosts(checkup->record, &hosts, MOST_NAMES);
    char *text = reading.fault ? xasprintf("%s: %s", names, reading_fault_text(reading.fault))
                               : xasprintf("%s: %.4g GB/s", names, reading.busbw);
    free(names);
    return text;
}

/* Slowness that only shows together is the fabric's. A crash or a wrong value may be a host's, so
 * those that it could have come from are no longer good. */
static void doubt_hosts(struct checkup *checkup, const char *message)
{
    const struct halves *halves = &checkup->fabric->halves;
    int culprit = halves->slow_reading.culprit;
    for (int i = 0; i < halves->slow.count; i++) {
        int host = checkup->fabric->good[halves->slow.first + i];
        if (checkup_is_cleared(checkup, host) && (culprit == NO_HOST || culprit == host))
            checkup_judge(checkup, host, STANDING_UNKNOWN, xstrdup(message));
    }
}

static void report(struct checkup *checkup, enum collective collective)
{
    static const char *const places[] = {
        [HALVES_BETWEEN] = "each half is fine, so the fault lies between them",
        [HALVES_WITHIN] = "they are too few to halve",
        [HALVES_THROUGHOUT] = "so do both halves, so the fault is throughout"};
    const struct halves *halves = &checkup->fabric->halves;
    const struct reading *reading = &halves->slow_reading;
    struct error text, evidence = {0};
    if (reading->fault)
        error_format(&text, "passed in pairs, but %s of %d hosts %s; %s",
                     collectives[collective].name, halves->slow.count,
                     reading_fault_text(reading->fault), places[halves->place]);
    else
        error_format(&text,
                     "%d hosts together reach %.4g GB/s, under %.0f%% of the pairs' %.4g; %s",
                     halves->slow.count, reading->busbw, HALVES_SHARE * 100, halves->reference,
                     places[halves->place]);
    if (halves->place != HALVES_WITHIN) {
        char *first = describe(checkup, halves->parts[0], halves->part_readings[0]);
        char *second = describe(checkup, halves->parts[1], halves->part_readings[1]);
        error_format(&evidence, "%s; %s", first, second);
        free(first);
        free(second);
    }
    for (int i = 0; i < halves->slow.count; i++)
        record_add_finding(checkup->record, "bad-fabric", SEVERITY_ERROR,
                           checkup->fabric->good[halves->slow.first + i], text.text, evidence.text,
                           "look at the switches and uplinks that join these hosts; --all-pairs "
                           "shows single paths");
    if (reading->fault)
        doubt_hosts(checkup, text.text);
}

/* With no reference, only a fault leads to halving. */
static bool next_round(struct checkup *checkup, struct trial_plan plan, double reference)
{
    struct checkup_fabric *state = checkup->fabric;
    struct reading readings[2];
    /* A host that is lost spoils the round, and the stage starts over without it. */
    if (!checkup->rounds || !trial_reading(checkup->trial, 0, &readings[0]) ||
        (state->is_halving && !trial_reading(checkup->trial, 1, &readings[1])))
        return begin_whole(checkup, plan);
    if (state->is_halving)
        halves_report(&state->halves, readings);
    else if (!halves_is_slow(readings[0], reference))
        return false;
    else if (readings[0].fault != READING_WRONG && checkup->rounds < TRIES)
        return begin_whole(checkup, plan);
    else
        state->halves = halves_start((int)state->count, readings[0], reference);
    state->is_halving = true;

    struct host_span sets[2];
    if (!halves_next(&state->halves, sets)) {
        report(checkup, plan.collective);
        return false;
    }
    plan.stage = "halves";
    trial_begin(checkup->trial, plan);
    for (size_t i = 0; i < ARRAY_LEN(sets); i++)
        trial_add(checkup->trial, state->good + sets[i].first, sets[i].count, UNKNOWN);
    return true;
}

/* With Ring, like the pairs that it is compared with. */
bool checkup_all_reduce(struct checkup *checkup)
{
    return next_round(checkup, (struct trial_plan){"together", ALL_REDUCE, true, &checkup->size},
                      checkup->pair_busbw);
}

bool checkup_alltoall(struct checkup *checkup)
{
    return next_round(checkup, (struct trial_plan){"together", ALLTOALL, false, &checkup->size}, 0);
}

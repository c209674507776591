/* muster hosts: one worker on each host gathers its facts, and then tries to reach the others'. A
 * host that fails is a result, and the rest go on. */
#include <stdlib.h>

#include "coord/run/play.h"

/* In a larger fleet each host tries this many, spread evenly, and is tried by as many. */
#define MOST_PEERS 63

struct census_host {
    struct worker *worker;
    struct group alone; /* so that its deadline and its failure are its own */
    int64_t port;
};

struct census {
    struct team *team;
    enum { CENSUS_NEW, CENSUS_SURVEYING, CENSUS_REACHING, CENSUS_OVER } stage;
    struct census_host *hosts;
    int *surveyed;
    size_t surveyed_count;
    int64_t now;
};

static void drop_host(void *context, const struct fault *fault)
{
    struct census *census = context;
    struct record *record = census->team->fleet->record;
    if (record->hosts[fault->host].skipped)
        return;
    record->hosts[fault->host].skipped = xstrdup(fault->message);
    record_add_finding(record, census->hosts[fault->host].worker ? "survey-failed" : "unreachable",
                       SEVERITY_ERROR, fault->host, fault->message, NULL, NULL);
    team_dismiss(census->team, fault->host, census->now);
}

static void *census_start(struct team *team)
{
    struct census *census = xcalloc(1, sizeof(*census));
    census->team = team;
    census->hosts = xcalloc(team->fleet->job->host_count, sizeof(*census->hosts));
    team->fleet->blame->absorb = drop_host;
    team->fleet->blame->context = census;
    return census;
}

static void survey(struct census *census)
{
    struct fleet *fleet = census->team->fleet;
    fleet->blame->phase = "survey";
    for (int i = 0; i < (int)fleet->job->host_count; i++) {
        struct census_host *host = &census->hosts[i];
        if (fleet->record->hosts[i].skipped)
            continue;
        team_spawn(census->team, i, 1);
        host->worker = census->team->hosts[i].workers[0];
        host->alone = (struct group){.members = &host->worker, .count = 1};
        team_order(
            census->team, &host->alone,
            json_pack("{s:s, s:s}", "do", "survey", "listen", atlas_address(&fleet->atlas, i)),
            NULL, NULL, census->now);
    }
}

static size_t peer_count(const struct census *census)
{
    return MIN(census->surveyed_count - 1, MOST_PEERS);
}

/* The host that the nth of those surveyed tries in the given place. */
static int peer_of(const struct census *census, size_t nth, size_t place)
{
    size_t count = census->surveyed_count;
    return census->surveyed[(nth + 1 + place * (count - 1) / peer_count(census)) % count];
}

static void reach(struct census *census)
{
    struct fleet *fleet = census->team->fleet;
    for (int i = 0; i < (int)fleet->job->host_count; i++) {
        struct census_host *host = &census->hosts[i];
        if (fleet->record->hosts[i].skipped)
            continue;
        fleet->record->hosts[i].facts = message_object(host->worker->reply, "facts");
        host->port = message_int(host->worker->reply, "port");
        *APPEND(census->surveyed, census->surveyed_count) = i;
    }
    if (!census->surveyed_count)
        blame_add(fleet->blame, fault_at(FAULT_HOST, UNKNOWN, UNKNOWN),
                  "no host could be surveyed");

    for (size_t nth = 0; nth < census->surveyed_count; nth++) {
        int index = census->surveyed[nth];
        json_t *targets = json_array();
        for (size_t place = 0; place < peer_count(census); place++) {
            int peer = peer_of(census, nth, place);
            json_array_append_new(targets, json_pack("{s:s, s:I}", "address",
                                                     atlas_address(&fleet->atlas, peer), "port",
                                                     (json_int_t)census->hosts[peer].port));
        }
        team_order(census->team, &census->hosts[index].alone,
                   json_pack("{s:s, s:s, s:o}", "do", "reach", "address",
                             atlas_address(&fleet->atlas, index), "targets", targets),
                   NULL, NULL, census->now);
    }
}

static void note_unreached(struct census *census)
{
    struct record *record = census->team->fleet->record;
    for (size_t nth = 0; nth < census->surveyed_count; nth++) {
        int index = census->surveyed[nth];
        if (record->hosts[index].skipped)
            continue;
        const json_t *failures = json_object_get(census->hosts[index].worker->reply, "failures");
        record->hosts[index].unreached = json_object();
        for (size_t place = 0; place < peer_count(census); place++) {
            int peer = peer_of(census, nth, place);
            const char *why = json_string_value(json_array_get(failures, place));
            char key[16];
            snprintf(key, sizeof(key), "%d", peer);
            if (why && !record->hosts[peer].skipped)
                json_object_set_new(record->hosts[index].unreached, key, message_string(why));
        }
    }
}

static bool census_advance(void *state, int64_t now)
{
    static void (*const stages[])(struct census *) = {survey, reach, note_unreached};
    struct census *census = state;
    census->now = now;
    while (team_is_idle(census->team) && census->stage != CENSUS_OVER)
        stages[census->stage++](census);
    return census->stage == CENSUS_OVER;
}

static void census_free(void *state)
{
    struct census *census = state;
    free(census->hosts);
    free(census->surveyed);
    free(census);
}

const struct play play_census = {
    .is_survey = true, .start = census_start, .advance = census_advance, .free = census_free};

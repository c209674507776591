/* Steps 2 to 4 of a check: measures what the rules in coord/check/ ask for, and takes their word on
 * each host. */
#include <stdlib.h>

#include "coord/check/alone.h"
#include "coord/check/pairs.h"
#include "coord/check/search.h"
#include "coord/judge/supply.h"
#include "coord/run/checkup.h"

struct checkup_hosts {
    struct alone *alone;
    struct search *search; /* this or the next */
    struct pairs *pairs;
    const int *singles; /* the round in hand */
    int count;
    double best_alone; /* where there is only one host */
};

void checkup_hosts_free(struct checkup_hosts *hosts)
{
    if (!hosts)
        return;
    alone_free(hosts->alone);
    if (hosts->search)
        search_free(hosts->search);
    if (hosts->pairs)
        pairs_free(hosts->pairs);
    free(hosts);
}

/* Those still in the running. Hosts are alike if they have as many GPUs, of one model. */
static struct field field(struct checkup *checkup)
{
    json_t *kinds = json_object();
    for (int i = 0; i < checkup->staff.host_count; i++) {
        const struct staff_host *host = &checkup->staff.hosts[i];
        checkup->excluded[i] = host->is_out || checkup->record->hosts[i].reason;
        char *kind = xasprintf("%zu %s", host->posts.count,
                               host->model && staff_has_gpus(&checkup->staff) ? host->model : "");
        if (!json_object_get(kinds, kind))
            json_object_set_new(kinds, kind, json_integer((json_int_t)json_object_size(kinds)));
        checkup->classes[i] = (int)message_int(kinds, kind);
        free(kind);
    }
    json_decref(kinds);
    return (struct field){checkup->staff.host_count, checkup->classes, checkup->excluded,
                          checkup->record->job->check.tolerance};
}

/* True once for each host that has dropped out since the stage began. */
static bool is_newly_lost(struct checkup *checkup, int host)
{
    bool is_new = checkup->staff.hosts[host].is_out && !checkup->excluded[host];
    checkup->excluded[host] |= is_new;
    return is_new;
}

/* --peak in GB/s, for pairs or for the only host; 0 if there is none. */
static double find_peak(struct checkup *checkup)
{
    struct record *record = checkup->record;
    const struct job_peak *peak = &record->job->peak;
    bool is_single = record->job->host_count == 1;
    if (peak->kind != PEAK_AUTO)
        return peak->kind == PEAK_NONE ? 0 : peak->busbw;
    struct sweep sweep = {.collective = ALL_REDUCE, .ranks = record->hosts[0].ranks, .hosts = 1};
    struct supply supply;
    struct error err;
    if ((is_single ? supply_of_host(record, &sweep, false, &supply, &err)
                   : supply_of_network(record, &supply, &err)) == 0) {
        error_format(&err, "--peak auto is %.4g GB/s", supply.busbw);
        record_add_finding(record, "peak-found", SEVERITY_NOTE, UNKNOWN, err.text, supply.how,
                           NULL);
        return supply.busbw;
    }
    error_prefix(&err, "nothing could be held to --peak");
    record_add_finding(record, "ungraded", SEVERITY_ERROR, UNKNOWN, err.text, NULL,
                       "give the peak in GB/s");
    checkup->no_peak = checkup->no_peak ?: xstrdup(err.text);
    return 0;
}

static void hold_to_peak(struct checkup *checkup)
{
    double peak = find_peak(checkup), busbw = checkup->hosts->best_alone;
    if (peak > 0 && checkup->staff.hosts[0].posts.count == 1)
        checkup_judge(checkup, 0, STANDING_UNKNOWN,
                      xstrdup("has one rank, so there is no figure to hold to --peak"));
    else if (busbw < peak * CHECKUP_PEAK_SHARE)
        checkup_judge(checkup, 0, STANDING_BAD,
                      xasprintf("reached %.4g GB/s alone, under %.0f%% of the peak of %.4g", busbw,
                                CHECKUP_PEAK_SHARE * 100, peak));
}

/* The only host has no like to make it look slow, and one low figure may be noise. */
static bool needs_second_figure(struct checkup *checkup)
{
    double busbw = checkup->hosts->best_alone;
    return checkup->staff.host_count == 1 && checkup->rounds == 1 && !checkup->excluded[0] &&
           busbw > 0 && busbw < find_peak(checkup) * CHECKUP_PEAK_SHARE;
}

static void end_alone(struct checkup *checkup)
{
    const struct alone *alone = checkup->hosts->alone;
    bool is_single = checkup->staff.host_count == 1;
    for (int i = 0; i < checkup->staff.host_count; i++)
        if (!checkup->excluded[i] && (is_single || alone_standing(alone, i) != STANDING_GOOD))
            checkup_judge(checkup, i, alone_standing(alone, i), alone_reason(alone, i));
    if (is_single && checkup_is_cleared(checkup, 0))
        hold_to_peak(checkup);
}

bool checkup_alone(struct checkup *checkup)
{
    if (!checkup->rounds) {
        checkup->hosts = xcalloc(1, sizeof(*checkup->hosts));
        if (!staff_has_gpus(&checkup->staff) && checkup->staff.host_count > 1)
            return false;
        struct field hosts = field(checkup);
        checkup->hosts->alone = alone_new(&hosts);
    }
    struct checkup_hosts *state = checkup->hosts;
    struct reading reading;
    for (int i = 0; i < state->count; i++) {
        if (!trial_reading(checkup->trial, i, &reading))
            continue;
        alone_report(state->alone, state->singles[i], reading);
        state->best_alone = MAX(state->best_alone, reading.busbw);
    }
    for (int i = 0; i < checkup->staff.host_count; i++)
        if (is_newly_lost(checkup, i))
            alone_lose(state->alone, i);
    state->count = alone_next_round(state->alone, &state->singles);
    if (!state->count && needs_second_figure(checkup)) {
        static const int only_host = 0;
        state->singles = &only_host;
        state->count = 1;
    }
    if (!state->count) {
        end_alone(checkup);
        return false;
    }
    trial_begin(checkup->trial, (struct trial_plan){"alone", ALL_REDUCE, false, &checkup->size,
                                                    checkup->record->job->check.alone_goal});
    for (int i = 0; i < state->count; i++)
        trial_add(checkup->trial, &state->singles[i], 1, UNKNOWN);
    return true;
}

static void begin_pairs(struct checkup *checkup)
{
    struct record *record = checkup->record;
    struct field hosts = field(checkup);
    double floor = find_peak(checkup) * CHECKUP_PEAK_SHARE;
    if (record->job->check.all_pairs) {
        checkup->hosts->pairs = pairs_new(&hosts, floor);
        checkup->rounds_planned = pairs_planned_rounds(checkup->hosts->pairs);
    } else {
        checkup->hosts->search = search_new(&hosts, floor, (uint64_t)record->started);
    }
}

static void take_pairs(struct checkup *checkup)
{
    struct checkup_hosts *state = checkup->hosts;
    struct reading reading;
    for (int i = 0; i < state->count; i++) {
        if (!trial_reading(checkup->trial, i, &reading))
            continue;
        if (state->pairs)
            pairs_report(state->pairs, i, reading);
        else
            search_report(state->search, i, reading);
    }
    for (int i = 0; i < checkup->staff.host_count; i++) {
        if (!is_newly_lost(checkup, i))
            continue;
        if (state->pairs)
            pairs_lose(state->pairs, i, checkup->record->hosts[i].reason);
        else
            search_lose(state->search, i, checkup->record->hosts[i].reason);
    }
}

static void end_pairs(struct checkup *checkup)
{
    const struct pairs *pairs = checkup->hosts->pairs;
    const struct search *search = checkup->hosts->search;
    for (int i = 0; i < checkup->staff.host_count; i++)
        if (!checkup->excluded[i])
            checkup_judge(checkup, i, pairs ? pairs_standing(pairs, i) : search_standing(search, i),
                          pairs ? pairs_reason(pairs, i) : search_reason(search, i));
    checkup->pair_busbw =
        pairs ? pairs_reference(pairs, NO_HOST) : search_reference(search, NO_HOST);
    const struct bad_link *links;
    for (int i = 0; pairs && i < pairs_bad_links(pairs, &links); i++)
        checkup_report_link(checkup, links[i].hosts, links[i].reading, links[i].reference);
}

bool checkup_pairs(struct checkup *checkup)
{
    struct checkup_hosts *state = checkup->hosts;
    if (checkup->staff.host_count == 1)
        return false;
    if (!checkup->rounds)
        begin_pairs(checkup);
    take_pairs(checkup);
    const struct host_pair *round;
    state->count = state->pairs ? pairs_next_round(state->pairs, &round)
                                : search_next_round(state->search, &round);
    if (!state->count) {
        end_pairs(checkup);
        return false;
    }
    const char *stage = state->pairs                             ? "all_pairs"
                        : checkup->rounds < SEARCH_RANDOM_ROUNDS ? "pairs"
                                                                 : "suspects";
    trial_begin(checkup->trial, (struct trial_plan){stage, ALL_REDUCE, true, &checkup->size,
                                                    checkup->record->job->check.pairs_goal});
    for (int i = 0; i < state->count; i++)
        trial_add(checkup->trial, (int[]){round[i].a, round[i].b}, 2, UNKNOWN);
    return true;
}

int checkup_partner(const struct checkup *checkup, int host, const bool *taken)
{
    const struct checkup_hosts *state = checkup->hosts;
    return state->pairs    ? pairs_partner(state->pairs, host, taken)
           : state->search ? search_partner(state->search, host, taken)
                           : NO_HOST;
}

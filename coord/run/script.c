/* A benchmark, as a sequence of orders: for each collective, new communicators on the same workers,
 * a warm-up for each series, its rows, and teardown. */
#include <stdlib.h>

#include "coord/run/cursor.h"
#include "coord/run/meeting.h"
#include "coord/run/play.h"
#include "coord/run/repertoire.h"
#include "coord/run/tally.h"
#include "coord/soak/soak.h"
#include "proto/limits.h"

/* A row that has taken this much longer than any before it is not running, but stuck. */
#define STUCK_FACTOR 10
#define STUCK_TIME (5 * SECOND)

struct script {
    struct team *team;
    struct roster roster;
    struct repertoire repertoire;
    void (*next)(struct script *script, int64_t now); /* what to do when the replies are in */
    bool is_over;

    size_t collectives_begun;
    struct group id_makers;
    struct cursor cursor;
    struct row row;
    int pass; /* the first of those in hand */
    int64_t rows_begun;
    int64_t row_ended_at, longest_row;

    /* --duration is shared evenly among the collectives, and each one's part among its series. */
    int64_t run_ends_at, sweep_ends_at, series_ends_at;
};

static void begin_sweep(struct script *script, int64_t now);
static void begin_series(struct script *script, int64_t now);
static void begin_row(struct script *script, int64_t now);
static void release_passes(struct script *script, int64_t now);

static struct record *record_of(const struct script *script)
{
    return script->team->fleet->record;
}

static struct sweep *sweep_of(const struct script *script)
{
    return &record_of(script)->sweeps[record_of(script)->sweep_count - 1];
}

static void show(const struct script *script, enum news news)
{
    const struct run_io *io = script->team->fleet->io;
    io->show(io->context, news);
}

static void set_phase(struct script *script, const char *phase, enum group_work work)
{
    script->team->fleet->blame->phase = phase;
    for (size_t i = 0; i < script->roster.group_count; i++)
        script->roster.groups[i].work = work;
}

static int64_t most_reported(const struct script *script, const char *key)
{
    int64_t most = 0;
    for (size_t i = 0; i < script->roster.everyone.count; i++)
        most = MAX(most, message_int(script->roster.everyone.members[i]->reply, key));
    return MIN(most, INT64_MAX / 4);
}

static void end_sweep(struct script *script, int64_t now)
{
    (void)now;
    sweep_of(script)->collective_bytes = most_reported(script, "collective_bytes");
    sweep_of(script)->complete = true;
    show(script, NEWS_SWEEP_ENDED);
    script->next = begin_sweep;
}

static void disconnect(struct script *script, int64_t now)
{
    set_phase(script, "teardown", WORK_SETUP);
    for (size_t i = 0; i < script->roster.group_count; i++)
        team_order(script->team, &script->roster.groups[i], json_pack("{s:s}", "do", "disconnect"),
                   NULL, NULL, now);
    script->next = end_sweep;
}

static json_t *pack_point(const struct script *script, uint64_t bytes, const struct group *group)
{
    struct point point = cursor_point(&script->cursor, bytes, (int)group->count);
    return meeting_pack_point(&point);
}

/* One group keeps itself in step with its own barriers, and takes a whole row at once. Several must
 * be released together, so that one's checking never falls in another's timed loop. */
static int passes_at_once(const struct script *script)
{
    return script->roster.group_count == 1 ? PASSES_PER_ROW : 1;
}

static void take_samples(struct script *script, int64_t now)
{
    struct record *record = record_of(script);
    const struct group *everyone = &script->roster.everyone;
    for (int end = script->pass + passes_at_once(script); script->pass < end; script->pass++) {
        enum place place = script->pass / PASSES_PER_PLACE;
        const struct worker *odd = NULL;
        if (script->pass % PASSES_PER_PLACE == PASS_TIME)
            odd = tally_times(record, everyone, &script->row, place);
        if (script->pass % PASSES_PER_PLACE == PASS_CHECK)
            tally_wrong(record, everyone, &script->row, place);
        if (odd) {
            blame_add(script->team->fleet->blame, fault_at(FAULT_ERROR, odd->host, odd->rank),
                      "the worker sent a sample that makes no sense");
            return;
        }
    }
    script->next = release_passes;
    if (script->pass < PASSES_PER_ROW)
        return;

    const struct run_io *io = script->team->fleet->io;
    script->row.ended = io->time_of_day(io->context);
    record_add_row(record, &script->row);
    script->row = (struct row){0};
    show(script, NEWS_ROW);
    set_phase(script, "sweep", WORK_COLLECTIVES);
    script->longest_row = MAX(script->longest_row, now - script->row_ended_at);
    script->row_ended_at = now;
    enum cursor_move move = cursor_next(&script->cursor, now >= script->series_ends_at);
    script->next = move == CURSOR_SAME_SERIES  ? begin_row
                   : move == CURSOR_NEW_SERIES ? begin_series
                                               : disconnect;
}

static void release_passes(struct script *script, int64_t now)
{
    for (size_t i = 0; i < script->roster.group_count; i++) {
        struct group *group = &script->roster.groups[i];
        json_t *order = pack_point(script, script->cursor.bytes, group);
        json_object_set_new(order, "do", json_string("measure"));
        /* Groups get different data, so that a mix-up between them shows too. */
        json_object_set_new(order, "seed",
                            json_integer(script->rows_begun * LIMIT_RANKS + (int64_t)i));
        json_object_set_new(
            order, "passes",
            json_pack("[i, i]", script->pass, script->pass + passes_at_once(script)));
        team_order(script->team, group, order, NULL, NULL, now);
    }
    script->next = take_samples;
}

static void begin_row(struct script *script, int64_t now)
{
    script->row.point =
        cursor_point(&script->cursor, script->cursor.bytes, sweep_of(script)->ranks);
    script->pass = 0;
    script->rows_begun++;
    release_passes(script, now);
}

static bool will_run(const struct script *script, enum collective collective)
{
    bool suits = script->repertoire.types[collective];
    for (size_t i = 0; i < script->roster.group_count; i++)
        suits &= collective_allows_ranks(collective, (int)script->roster.groups[i].count);
    return suits;
}

/* After the present one. */
static int collectives_left(const struct script *script)
{
    const struct job *job = record_of(script)->job;
    int count = 0;
    for (size_t i = script->collectives_begun; i < job->collective_count; i++)
        count += will_run(script, job->collectives[i]);
    return count;
}

static void share_time(struct script *script, int64_t now)
{
    script->run_ends_at = script->run_ends_at ?: now + script->cursor.job->duration;
    if (!sweep_of(script)->rows_measured)
        script->sweep_ends_at = now + (script->run_ends_at - now) / (1 + collectives_left(script));
    script->series_ends_at =
        now + (script->sweep_ends_at - now) / cursor_series_left(&script->cursor);
}

static bool leaves_some_out(const struct script *script)
{
    return collectives_left(script) || cursor_series_left(&script->cursor) > 1;
}

static void begin_first_row(struct script *script, int64_t now)
{
    struct record *record = record_of(script);
    if (record->job->duration)
        share_time(script, now);
    if (job_is_endless(record->job) && leaves_some_out(script))
        record_add_finding(record, "never-reached", SEVERITY_WARNING, UNKNOWN,
                           "the first collective, type, op and root repeat for ever, so the others "
                           "will not run",
                           NULL, "give --duration, which shares its time among them");
    script->row_ended_at = now;
    begin_row(script, now);
}

/* The warm-up doubles through the sizes, whatever the step, to meet each algorithm once. */
static void begin_series(struct script *script, int64_t now)
{
    const struct job *job = script->cursor.job;
    set_phase(script, "sweep", WORK_FIRST_COLLECTIVES);
    for (size_t i = 0; i < script->roster.group_count && job->method.warmup_iters; i++) {
        struct group *group = &script->roster.groups[i];
        json_t *points = json_array();
        for (uint64_t bytes = script->cursor.bytes; bytes <= script->cursor.max_bytes;
             bytes = MAX(bytes * 2, 1))
            json_array_append_new(points, pack_point(script, bytes, group));
        team_order(script->team, group, json_pack("{s:s, s:o}", "do", "warm", "points", points),
                   NULL, NULL, now);
    }
    script->next = begin_first_row;
}

static void note_memory(struct script *script, int64_t now)
{
    sweep_of(script)->init_bytes = most_reported(script, "init_bytes");
    sweep_of(script)->buffer_bytes = most_reported(script, "buffer_bytes");
    begin_series(script, now);
}

static void brief_connecting(void *context, const struct group *group, size_t member, json_t *own)
{
    const struct cursor *cursor = context;
    const struct traffic *traffic = &cursor->job->traffic;
    int rank = (int)member, ranks = (int)group->count;
    json_object_set_new(own, "rank", json_integer(rank));
    if (cursor->collective != ALLTOALLV || !traffic->matrix)
        return;
    json_t *sends = json_array(), *recvs = json_array();
    for (int peer = 0; peer < ranks; peer++) {
        json_array_append_new(
            sends, json_integer((json_int_t)traffic_bytes(traffic, ranks, 0, rank, peer)));
        json_array_append_new(
            recvs, json_integer((json_int_t)traffic_bytes(traffic, ranks, 0, peer, rank)));
    }
    json_object_set_new(own, "sends", sends);
    json_object_set_new(own, "recvs", recvs);
}

static void connect_groups(struct script *script, int64_t now)
{
    struct cursor *cursor = &script->cursor;
    struct worker **maker = script->id_makers.members;
    for (size_t i = 0; i < script->roster.group_count; i++) {
        struct group *group = &script->roster.groups[i];
        struct meeting meeting = {
            script->roster.ranks_per_id, script->roster.native, cursor->collective,
            cursor_buffer_bytes(cursor, (int)group->count), cursor->job->traffic.spread};
        team_order(script->team, group, meeting_order(&meeting, group, &maker), brief_connecting,
                   cursor, now);
    }
    script->next = note_memory;
}

static void make_ids(struct script *script, int64_t now)
{
    struct group *makers = &script->id_makers;
    makers->count = 0;
    for (size_t i = 0; i < script->roster.group_count; i++)
        meeting_add_makers(makers, &script->roster.groups[i], script->roster.ranks_per_id);
    set_phase(script, "connect", WORK_SETUP);
    team_order(script->team, makers, json_pack("{s:s}", "do", "id"), NULL, NULL, now);
    script->next = connect_groups;
}

static int hosts_spanned(const struct record *record, const struct group *group)
{
    bool *seen = xcalloc(record->job->host_count, sizeof(bool));
    int hosts = 0;
    for (size_t i = 0; i < group->count; i++) {
        hosts += !seen[group->members[i]->host];
        seen[group->members[i]->host] = true;
    }
    free(seen);
    return hosts;
}

static void begin_sweep(struct script *script, int64_t now)
{
    const struct roster *roster = &script->roster;
    struct record *record = record_of(script);
    const struct job *job = record->job;
    script->is_over = script->collectives_begun == job->collective_count;
    if (script->is_over)
        return;
    enum collective collective = job->collectives[script->collectives_begun++];
    /* One that was asked for by name has been refused by now. */
    if (!will_run(script, collective)) {
        if (script->repertoire.types[collective])
            record_add_finding(record, "left-out", SEVERITY_NOTE, UNKNOWN,
                               "hypercube is left out: it needs a power of two of ranks", NULL,
                               NULL);
        return;
    }
    int smallest = INT_MAX;
    for (size_t i = 0; i < roster->group_count; i++)
        smallest = MIN(smallest, (int)roster->groups[i].count);
    script->cursor = (struct cursor){.job = job,
                                     .collective = collective,
                                     .types = script->repertoire.types[collective],
                                     .barred = script->repertoire.barred[collective],
                                     .ops = roster->ops,
                                     .ranks = smallest,
                                     .max_bytes = roster->max_bytes};
    cursor_start(&script->cursor);
    *APPEND(record->sweeps, record->sweep_count) =
        (struct sweep){.collective = collective,
                       .ranks = (int)roster->groups[0].count,
                       .groups = (int)roster->group_count,
                       .max_bytes = roster->max_bytes,
                       .hosts = hosts_spanned(record, &roster->groups[0]),
                       .average = job->average,
                       .wrong = UNKNOWN};
    if (job->duration || job->cycles > 1 || job_is_endless(job))
        sweep_of(script)->soak = xcalloc(1, sizeof(struct soak));
    show(script, NEWS_SWEEP_BEGAN);
    make_ids(script, now);
}

static void choose_rows(struct script *script, int64_t now)
{
    (void)now;
    repertoire_agree(&script->repertoire, &script->roster, script->team->fleet);
    script->next = begin_sweep;
}

static void *script_start(struct team *team)
{
    struct script *script = xcalloc(1, sizeof(*script));
    script->team = team;
    return script;
}

static bool script_advance(void *state, int64_t now)
{
    struct script *script = state;
    const struct fleet *fleet = script->team->fleet;
    while (team_is_idle(script->team) && !script->is_over && !fleet->blame->count) {
        if (script->next == begin_row && fleet->io->is_congested(fleet->io->context))
            break;
        if (script->roster.stage != ROSTER_READY)
            roster_advance(&script->roster, script->team, now);
        else
            (script->next ?: choose_rows)(script, now);
    }
    return script->is_over;
}

static bool script_finish(void *state, int64_t now)
{
    struct script *script = state;
    if (!job_is_endless(record_of(script)->job) || !script->cursor.cycle ||
        leaves_some_out(script) ||
        now - script->row_ended_at > STUCK_TIME + STUCK_FACTOR * script->longest_row)
        return false;
    sweep_of(script)->complete = true;
    show(script, NEWS_SWEEP_ENDED);
    return true;
}

static void script_free(void *state)
{
    struct script *script = state;
    roster_free(&script->roster);
    free(script->id_makers.members);
    for (int place = 0; place < PLACE_COUNT; place++)
        free(script->row.places[place].iteration_times);
    free(script);
}

const struct play play_benchmark = {
    .start = script_start, .advance = script_advance, .finish = script_finish, .free = script_free};

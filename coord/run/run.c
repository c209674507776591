#include "coord/run/run.h"

#include <stdlib.h>

#include "coord/run/epilogue.h"
#include "coord/run/play.h"
#include "coord/run/watch.h"

/* After a first failure, how long others may come in. The cause can arrive after its effects. */
#define SETTLE_TIME (300 * MILLISECOND)

static const struct play *const plays[] = {
    [PLAY_BENCHMARK] = &play_benchmark, [PLAY_CENSUS] = &play_census, [PLAY_CHECK] = &play_check};

struct run {
    struct blame blame;
    struct fleet fleet;
    struct team team;
    const struct play *play;
    void *play_state;
    struct epilogue epilogue;
    bool is_interrupted, is_overdue, is_over;

    /* The run's own clock stands still while the coordinator is suspended, so that no one misses a
     * deadline because nobody was listening. It is never 0, which stands for "not yet". */
    int64_t clock, last_now, started_at;
    int64_t failed_at;
    int64_t suspension, woke_at; /* the last that was long enough for agents to give up */
};

static void blame_suspension(struct run *run)
{
    blame_add(&run->blame, fault_at(FAULT_SELF, UNKNOWN, UNKNOWN),
              "muster itself was suspended for %.0f s, so the agents ended the run; no host is "
              "blamed (--host-timeout sets their patience)",
              (double)run->suspension / SECOND);
}

static void read_clock(struct run *run, int64_t now)
{
    int64_t timeout = run->fleet.job->host_timeout, gap = now - run->last_now;
    int64_t longest_step = MIN(SECOND, timeout / 4);
    run->last_now = now;
    run->clock += MIN(gap, longest_step);
    if (gap >= timeout - 2 * message_beat_interval(timeout) - RUN_TICK) {
        run->suspension = gap;
        run->woke_at = run->clock;
        /* A check would take the agents that gave up for bad hosts, and go on. */
        if (run->play == &play_check)
            blame_suspension(run);
    }
    if (gap > longest_step)
        fleet_beat(&run->fleet, run->clock);
}

/* From here on the outcome is fixed, but for a cause that comes to light late. */
static void wind_down(struct run *run)
{
    bool in_haste = run->blame.count || run->is_interrupted || run->is_overdue;
    run->blame.is_late = true;
    epilogue_start(&run->epilogue, &run->team, in_haste, run->clock);
}

/* Agents that gave up during a suspension look like lost hosts, and their killed workers like lost
 * peers. */
static void excuse_hosts(struct run *run)
{
    enum fault_kind kind = run->blame.faults[0].kind;
    bool could_follow = kind == FAULT_HOST || kind == FAULT_PEER || run->fleet.unheard_by;
    if (!run->woke_at || run->failed_at - run->woke_at >= SECOND || !could_follow)
        return;
    blame_free(&run->blame);
    blame_suspension(run);
}

static bool has_ended(struct run *run)
{
    if (run->fleet.phase == FLEET_HELD && !run->blame.count &&
        run->play->advance(run->play_state, run->clock))
        return true;
    if (!run->blame.count)
        return false;
    run->failed_at = run->failed_at ?: run->clock;
    bool all_in = team_is_idle(&run->team) && !run->fleet.outstanding;
    if (!all_in && run->clock - run->failed_at < SETTLE_TIME)
        return false;
    excuse_hosts(run);
    return true;
}

static void advance(struct run *run)
{
    struct fleet *fleet = &run->fleet;
    if (!run->blame.is_late && has_ended(run))
        wind_down(run);
    if (run->blame.is_late && fleet->phase < FLEET_STOPPING &&
        epilogue_finish(&run->epilogue, &run->team, run->clock))
        fleet_stop(fleet, run->clock);

    if (fleet->phase != FLEET_RELEASED || run->is_over)
        return;
    run->is_over = true;
    fleet->record->status = run->is_interrupted ? STATUS_INTERRUPTED
                            : run->blame.count  ? STATUS_ERROR
                                                : STATUS_PASSED;
    if (run->blame.count)
        blame_conclude(&run->blame, fleet->record);
}

struct run *run_start(struct record *record, const struct run_io *io, const char *who, int64_t now)
{
    struct run *run = xcalloc(1, sizeof(*run));
    run->clock = SECOND;
    run->last_now = now;
    run->fleet = (struct fleet){
        .job = record->job, .io = io, .record = record, .blame = &run->blame, .who = who};
    run->started_at = now - record->job->rendezvous.waited;
    run->play = plays[record->job->play];
    run->fleet.is_survey = run->play->is_survey;
    team_init(&run->team, &run->fleet);
    run->play_state = run->play->start(&run->team);
    fleet_start(&run->fleet, run->clock);
    return run;
}

void run_free(struct run *run)
{
    run->play->free(run->play_state);
    epilogue_free(&run->epilogue);
    team_free(&run->team);
    fleet_free(&run->fleet);
    blame_free(&run->blame);
    free(run);
}

void run_opened(struct run *run, int host, int64_t now)
{
    read_clock(run, now);
    fleet_opened(&run->fleet, host, run->clock);
}

void run_message(struct run *run, int host, const json_t *message, int64_t now)
{
    read_clock(run, now);
    if (fleet_message(&run->fleet, host, message, run->clock))
        team_message(&run->team, host, message, run->clock);
    advance(run);
}

void run_closed(struct run *run, int host, const char *why, bool final, int64_t now)
{
    /* This comes before the clock is read, which may send heartbeats. */
    fleet_closed(&run->fleet, host, why, final, run->clock);
    read_clock(run, now);
    advance(run);
}

/* One host's reason is all that its operator sees, so it says what was being waited for. */
static void name_pending_step(struct run *run)
{
    struct record *record = run->fleet.record;
    const struct team_host *host = &run->team.hosts[0];
    const struct sighting *last = NULL;
    for (size_t i = 0; i < host->count; i++) {
        const struct worker *worker = host->workers[i];
        if (worker->group && worker->seen.at && (!last || worker->seen.progress < last->progress))
            last = &worker->seen;
    }
    if (last && record->job->host_count == 1 && !record->hosts[0].reason)
        record_set_health(record, 0, HEALTH_UNKNOWN,
                          xasprintf("undecided: the check ran past its deadline while %s",
                                    steps[last->step].doing));
}

static void keep_deadline(struct run *run, int64_t now)
{
    int64_t deadline = run->fleet.job->check.deadline;
    if (!deadline || now - run->started_at < deadline || run->blame.is_late || run->blame.count)
        return;
    struct error text;
    error_format(&text, "the check ran past its deadline of %g s", (double)deadline / SECOND);
    record_add_finding(run->fleet.record, "past-deadline", SEVERITY_ERROR, UNKNOWN, text.text, NULL,
                       "raise --deadline, or shorten the check with --size");
    name_pending_step(run);
    run->is_overdue = true;
    wind_down(run);
}

void run_tick(struct run *run, int64_t now)
{
    read_clock(run, now);
    fleet_tick(&run->fleet, run->clock);
    if (run->fleet.phase == FLEET_HELD)
        watch_team(&run->team);
    keep_deadline(run, now);
    advance(run);
}

void run_interrupt(struct run *run, int64_t now)
{
    read_clock(run, now);
    /* A run that has failed or finished keeps its outcome. */
    if (!run->blame.is_late) {
        run->is_interrupted = !run->blame.count;
        wind_down(run);
    }
    advance(run);
}

void run_finish(struct run *run, int64_t now)
{
    read_clock(run, now);
    if (!run->blame.is_late && !run->blame.count && run->play->finish &&
        run->play->finish(run->play_state, run->clock))
        wind_down(run);
    run_interrupt(run, now);
}

void run_abort(struct run *run, const char *why, int64_t now)
{
    if (!run->blame.count)
        blame_add(&run->blame, fault_at(FAULT_SELF, UNKNOWN, UNKNOWN), "%s", why);
    run_interrupt(run, now);
}

bool run_is_over(const struct run *run)
{
    return run->is_over;
}

char *run_progress(const struct run *run)
{
    bool is_playing = run->fleet.phase == FLEET_HELD && !run->blame.is_late;
    return is_playing && run->play->progress ? run->play->progress(run->play_state) : NULL;
}

const char *run_phase(const struct run *run)
{
    return run->blame.is_late ? "stop" : run->blame.phase;
}

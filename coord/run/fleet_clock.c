/* The fleet's heartbeats and deadlines. */
#include "coord/run/fleet_host.h"

#define DIAL_TIMEOUT (4 * SECOND)
/* An agent that is clearing up after a vanished coordinator answers a hold only after that. */
#define HOLD_TIMEOUT (2 * KILL_GRACE)
#define STOP_TIMEOUT (5 * SECOND)

static bool is_talking(const struct fleet_host *host)
{
    return host->state >= HOST_READY && host->state <= HOST_STOPPING;
}

void fleet_beat(struct fleet *fleet, int64_t now)
{
    json_t *beat = message_new(MESSAGE_BEAT, "{}");
    for (size_t i = 0; i < fleet->job->host_count; i++)
        if (is_talking(&fleet->hosts[i]))
            fleet->io->send(fleet->io->context, (int)i, beat);
    json_decref(beat);
    fleet->beat_at = now;
}

/* When all fall silent together, the one thing that they share is this end. An agent on this
 * machine is heard even then, so the test is also made without it. */
static bool is_cut_off(const struct fleet *fleet, bool but_here, int64_t now)
{
    size_t talking = 0;
    int64_t longest = 0, timeout = fleet->job->host_timeout;
    for (size_t i = 0; i < fleet->job->host_count; i++) {
        int64_t silence = now - fleet->hosts[i].heard_at;
        if (!is_talking(&fleet->hosts[i]) || (but_here && fleet->atlas.hosts[i].is_here))
            continue;
        if (silence < timeout / 2)
            return false;
        longest = MAX(longest, silence);
        talking++;
    }
    return talking > 1 && longest >= timeout;
}

static void tick_dialing(struct fleet *fleet, struct fleet_host *host, int64_t now)
{
    const struct job *job = fleet->job;
    int64_t patience = MAX(DIAL_TIMEOUT, job->host_timeout / 2);
    int64_t last_chance = fleet->started_at + MAX(patience, fleet_patience(fleet));
    int64_t deadline = MIN(host->since + patience, MAX(last_chance, host->since + REDIAL_DELAY));
    /* Thousands of handshakes take a while: no one is late while others still come in. */
    if (now < deadline || now < fleet->greeted_at + REDIAL_DELAY)
        return;
    fleet_give_up(fleet, host,
                  host->state == HOST_DIALING
                      ? fleet->io->waiting_for(fleet->io->context, host->index)
                      : "the agent took the connection but does not answer",
                  false, now);
}

static void tick_host(struct fleet *fleet, struct fleet_host *host, int64_t now)
{
    const struct job *job = fleet->job;
    struct error why;
    if (host->state == HOST_RESTING && now >= host->since + REDIAL_DELAY) {
        fleet_dial(fleet, host, now);
    } else if (host->state == HOST_DIALING || host->state == HOST_GREETING) {
        tick_dialing(fleet, host, now);
    } else if (is_talking(host) && now - host->heard_at >= job->host_timeout) {
        error_format(&why,
                     "silent for %.3g s: the host is down, frozen or cut off (--host-timeout "
                     "sets the limit)",
                     (double)job->host_timeout / SECOND);
        fleet_give_up(fleet, host, why.text, false, now);
    } else if (host->state == HOST_ASKED &&
               now >= MAX(fleet->started_at + fleet_hold_patience(fleet),
                          host->since + (host->problem ? 0 : HOLD_TIMEOUT))) {
        error_format(&why, "%s, and was not free in time", host->problem ?: "was asked for");
        fleet_give_up(fleet, host, why.text, true, now);
    } else if (host->state == HOST_STOPPING && now >= fleet->phase_at + STOP_TIMEOUT) {
        fleet_give_up(fleet, host, "it stopped answering: the host is down, frozen or cut off",
                      true, now);
    }
}

void fleet_tick(struct fleet *fleet, int64_t now)
{
    if (now - fleet->beat_at >= message_beat_interval(fleet->job->host_timeout))
        fleet_beat(fleet, now);
    if (fleet->phase != FLEET_STOPPING &&
        (is_cut_off(fleet, false, now) || is_cut_off(fleet, true, now)))
        fleet_blame_this_end(fleet, "every host, but for any on this machine, fell silent at once");
    bool abandon = fleet->blame->count && fleet->blame->faults[0].kind == FAULT_SELF;
    for (size_t i = 0; i < fleet->job->host_count; i++) {
        struct fleet_host *host = &fleet->hosts[i];
        if (abandon && is_talking(host) && now - host->heard_at >= fleet->job->host_timeout / 2)
            fleet_give_up(fleet, host, "silent", true, now);
        else
            tick_host(fleet, host, now);
    }
}

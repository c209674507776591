#include "coord/run/fleet.h"

#include <stdlib.h>
#include <string.h>

#include "coord/run/fleet_host.h"
#include "proto/limits.h"
#include "proto/text.h"
#include "proto/version.h"

#define SURVEY_WAIT (30 * SECOND)

static void set_problem(struct fleet_host *host, char *problem)
{
    free(host->problem);
    host->problem = problem;
}

static void accuse(struct fleet *fleet, struct fleet_host *host, const char *why)
{
    if (!host->is_accused)
        blame_add(fleet->blame, fault_at(FAULT_HOST, host->index, UNKNOWN), "%s", why);
    host->is_accused = true;
}

void fleet_blame_this_end(struct fleet *fleet, const char *what)
{
    blame_add(fleet->blame, fault_at(FAULT_SELF, UNKNOWN, UNKNOWN),
              "%s, so none is blamed: look at this machine's network, or at what they all share",
              what);
}

static void hang_up(struct fleet *fleet, struct fleet_host *host)
{
    if (host->state != HOST_RESTING && host->state != HOST_GONE)
        fleet->io->close(fleet->io->context, host->index);
}

bool fleet_holds(const struct fleet *fleet, int host)
{
    return fleet->hosts[host].state == HOST_HELD;
}

void fleet_send(struct fleet *fleet, int host, json_t *message)
{
    if (fleet->hosts[host].state >= HOST_GREETING && fleet->hosts[host].state != HOST_GONE)
        fleet->io->send(fleet->io->context, host, message);
    json_decref(message);
}

void fleet_dial(struct fleet *fleet, struct fleet_host *host, int64_t now)
{
    host->state = HOST_DIALING;
    host->since = now;
    fleet->io->dial(fleet->io->context, host->index);
}

void fleet_start(struct fleet *fleet, int64_t now)
{
    size_t count = fleet->job->host_count;
    atlas_init(&fleet->atlas, fleet->job);
    fleet->hosts = xcalloc(count, sizeof(*fleet->hosts));
    fleet->queue = xcalloc(count, sizeof(*fleet->queue));
    fleet->outstanding = count;
    fleet->started_at = fleet->greeted_at = fleet->beat_at = now;
    fleet->blame->phase = "hello";
    for (size_t i = 0; i < count; i++) {
        fleet->hosts[i].index = (int)i;
        fleet_dial(fleet, &fleet->hosts[i], now);
    }
}

void fleet_free(struct fleet *fleet)
{
    for (size_t i = 0; i < fleet->job->host_count; i++) {
        free(fleet->hosts[i].id);
        free(fleet->hosts[i].problem);
    }
    free(fleet->hosts);
    free(fleet->queue);
    atlas_free(&fleet->atlas);
}

int64_t fleet_patience(const struct fleet *fleet)
{
    return fleet->job->rendezvous.address ? 0 : fleet->job->wait;
}

int64_t fleet_hold_patience(const struct fleet *fleet)
{
    return fleet_patience(fleet) + (fleet->is_survey ? SURVEY_WAIT : 0);
}

/* Waiting coordinators take one hold at a time, all in the same order, so none can wait for another
 * that waits for it. The others take the first alone, so that one of two rivals gets through. */
static void ask_for_holds(struct fleet *fleet, int64_t now)
{
    bool waits = fleet_hold_patience(fleet) > 0, only_one = waits || !fleet->asked;
    if (fleet->blame->count)
        return;
    while (fleet->asked < fleet->queue_length && !(only_one && fleet->outstanding)) {
        struct fleet_host *host = fleet->queue[fleet->asked++];
        if (host->state != HOST_READY)
            continue;
        host->state = HOST_ASKED;
        host->since = now;
        fleet->outstanding++;
        fleet_send(fleet, host->index,
                   message_new(MESSAGE_HOLD, "{s:s, s:b, s:s}", "who", fleet->who, "wait", waits,
                               "purpose", fleet->is_survey ? "survey" : "run"));
    }
    if (!fleet->outstanding)
        fleet->phase = FLEET_HELD;
}

static int compare_ids(const void *a, const void *b)
{
    const struct fleet_host *const *left = a, *const *right = b;
    return strcmp((*left)->id, (*right)->id) ?: (*left)->index - (*right)->index;
}

static void finish_gathering(struct fleet *fleet, int64_t now)
{
    struct fleet_host *end = fleet->hosts + fleet->job->host_count;
    for (struct fleet_host *host = fleet->hosts; host < end; host++)
        if (host->state == HOST_READY)
            fleet->queue[fleet->queue_length++] = host;
    for (struct fleet_host *host = fleet->hosts; host < end; host++) {
        if (host->state == HOST_READY)
            continue;
        if (!fleet->job->skip_unreachable || !fleet->queue_length) {
            accuse(fleet, host, host->problem);
            continue;
        }
        char *message = xasprintf("left out of the run: %s", host->problem);
        record_add_finding(fleet->record, "host-skipped", SEVERITY_WARNING, host->index, message,
                           host->problem, NULL);
        free(message);
        fleet->record->hosts[host->index].skipped = text_clean(host->problem);
        fleet->record->hosts[host->index].ranks = 0;
    }

    qsort(fleet->queue, fleet->queue_length, sizeof(*fleet->queue), compare_ids);
    for (size_t i = 1; i < fleet->queue_length; i++) {
        struct fleet_host *first = fleet->queue[i - 1], *second = fleet->queue[i];
        if (strcmp(first->id, second->id) != 0)
            continue;
        blame_add(fleet->blame, fault_at(FAULT_HOST, second->index, UNKNOWN),
                  "is the same agent as %s (list each host under one name)",
                  fleet->job->hosts[first->index].name);
        hang_up(fleet, second);
        second->state = HOST_GONE;
    }
    fleet->phase = FLEET_HOLDING;
    fleet->blame->phase = "hold";
    ask_for_holds(fleet, now);
}

/* The phase has stopped waiting for one host. */
static void count_down(struct fleet *fleet, int64_t now)
{
    if (--fleet->outstanding)
        return;
    if (fleet->phase == FLEET_GATHERING)
        finish_gathering(fleet, now);
    else if (fleet->phase == FLEET_HOLDING)
        ask_for_holds(fleet, now);
    else
        fleet->phase = FLEET_RELEASED;
}

static void report_unreleased(struct fleet *fleet, struct fleet_host *host, const char *why)
{
    char *message = xasprintf("did not confirm that its workers had gone: %s", why);
    record_add_finding(fleet->record, "not-released", SEVERITY_WARNING, host->index, message, why,
                       NULL);
    free(message);
}

static void say_waiting(struct fleet *fleet, const struct fleet_host *host, const char *why)
{
    char *line = xasprintf("%s: %s; waiting", fleet->job->hosts[host->index].name, why);
    fleet->io->say(fleet->io->context, line);
    free(line);
}

void fleet_closed(struct fleet *fleet, int index, const char *why, bool final, int64_t now)
{
    struct fleet_host *host = &fleet->hosts[index];
    enum host_state was = host->state;
    host->state = HOST_GONE;
    if (fleet->phase == FLEET_GATHERING) {
        bool tries_again = !final && now + REDIAL_DELAY < fleet->started_at + fleet_patience(fleet);
        if (tries_again && !host->problem)
            say_waiting(fleet, host, why);
        set_problem(host, xstrdup(why));
        fleet->outstanding += was == HOST_READY;
        host->since = now;
        if (tries_again)
            host->state = HOST_RESTING;
        else
            count_down(fleet, now);
        return;
    }
    /* One that has spoken since the stop was sent cannot be why the run failed. */
    if (was != HOST_STOPPING || host->heard_at <= fleet->phase_at)
        accuse(fleet, host, why);
    if (was == HOST_STOPPING && (!fleet->blame->count || !host->is_accused))
        report_unreleased(fleet, host, why);
    if (was == HOST_ASKED || was == HOST_STOPPING)
        count_down(fleet, now);
}

void fleet_give_up(struct fleet *fleet, struct fleet_host *host, const char *why, bool final,
                   int64_t now)
{
    char *kept = xstrdup(why); /* closing may free it */
    hang_up(fleet, host);
    fleet_closed(fleet, host->index, kept, final, now);
    free(kept);
}

void fleet_opened(struct fleet *fleet, int index, int64_t now)
{
    fleet->hosts[index].state = HOST_GREETING;
    fleet->greeted_at = now;
    fleet_send(fleet, index,
               message_new(MESSAGE_HELLO, "{s:i, s:s, s:I}", "protocol", PROTOCOL_VERSION,
                           "version", MUSTER_VERSION, "timeout",
                           (json_int_t)fleet->job->host_timeout));
}

static void on_hello(struct fleet *fleet, struct fleet_host *host, const json_t *hello, int64_t now)
{
    struct record_host *entry = &fleet->record->hosts[host->index];
    struct error err;
    long long protocol = message_int(hello, "protocol");
    if (protocol != PROTOCOL_VERSION)
        error_format(&err,
                     "the agent speaks protocol %lld, and this muster (%s) protocol %d "
                     "(upgrade the older of the two)",
                     protocol, MUSTER_VERSION, PROTOCOL_VERSION);
    if (protocol != PROTOCOL_VERSION || atlas_learn(&fleet->atlas, host->index, hello, &err)) {
        fleet_give_up(fleet, host, err.text, true, now);
        return;
    }
    free(host->id);
    free(entry->agent_name);
    free(entry->agent_version);
    host->id = message_clean_text(hello, "id");
    entry->agent_name = message_clean_text(hello, "name");
    entry->agent_version = message_clean_text(hello, "version");
    set_problem(host, NULL);
    host->state = HOST_READY;
    fleet->greeted_at = now;
    count_down(fleet, now);
}

static void on_busy(struct fleet *fleet, struct fleet_host *host, const json_t *busy, int64_t now)
{
    char *who = message_clean_text(busy, "who"), *address = message_clean_text(busy, "address");
    char since[32] = "";
    int64_t seconds = MAX(message_int(busy, "for"), 0) / SECOND;
    time_t then = fleet->io->time_of_day(fleet->io->context) - seconds;
    struct tm local;
    if (localtime_r(&then, &local))
        strftime(since, sizeof(since), "%F %T", &local);
    set_problem(host, xasprintf("busy: held by %s at %s since %s", who, address, since));
    free(who);
    free(address);

    if (fleet_hold_patience(fleet)) {
        say_waiting(fleet, host, host->problem);
        return;
    }
    char *why = xasprintf("%s (--wait SECONDS queues for it)", host->problem);
    fleet_give_up(fleet, host, why, true, now);
    free(why);
}

static void on_stopped(struct fleet *fleet, struct fleet_host *host, const json_t *message,
                       int64_t now)
{
    const json_t *stuck = json_object_get(message, "stuck");
    for (size_t i = 0; i < MIN(json_array_size(stuck), LIMIT_HOST_RANKS); i++) {
        const json_t *worker = json_array_get(stuck, i);
        char *text = xasprintf("the worker on device %lld (pid %lld) cannot be killed, and the "
                               "agent refuses that device until it goes",
                               (long long)message_int(worker, "device"),
                               (long long)message_int(worker, "pid"));
        record_add_finding(fleet->record, "worker-stuck", SEVERITY_WARNING, host->index, text, NULL,
                           "see dmesg there; the GPU may need a reset, or the host a reboot");
        free(text);
    }
    fleet->record->hosts[host->index].log = message_object(message, "digest");
    hang_up(fleet, host);
    host->state = HOST_GONE;
    count_down(fleet, now);
}

/* The agent gave up on a coordinator that it could not hear. If all do, the fault is here. */
static void on_unheard(struct fleet *fleet, const struct fleet_host *host)
{
    size_t elsewhere = 0;
    if (fleet->atlas.hosts[host->index].is_here || ++fleet->unheard_by < 2)
        return;
    for (size_t i = 0; i < fleet->queue_length; i++)
        elsewhere += !fleet->atlas.hosts[fleet->queue[i]->index].is_here;
    if (fleet->unheard_by == elsewhere)
        fleet_blame_this_end(fleet, "every host stopped hearing this machine at once");
}

bool fleet_message(struct fleet *fleet, int index, const json_t *message, int64_t now)
{
    struct fleet_host *host = &fleet->hosts[index];
    enum message_type type = message_type(message);
    if (type == MESSAGE_REFUSED) {
        char *why = message_clean_text(message, "message");
        /* An agent that refuses part of a run is still told to stop, and waited for. */
        if (host->state >= HOST_HELD)
            accuse(fleet, host, why);
        else
            fleet_give_up(fleet, host, why, host->state == HOST_GREETING, now);
        if (json_is_true(json_object_get(message, "unheard")))
            on_unheard(fleet, host);
        free(why);
        return false;
    }
    host->heard_at = now;
    if (type == MESSAGE_HELLO && host->state == HOST_GREETING) {
        on_hello(fleet, host, message, now);
    } else if (type == MESSAGE_BUSY && host->state == HOST_ASKED) {
        on_busy(fleet, host, message, now);
    } else if (type == MESSAGE_HELD && host->state == HOST_ASKED) {
        host->state = HOST_HELD;
        count_down(fleet, now);
    } else if (type == MESSAGE_STOPPED && host->state == HOST_STOPPING) {
        on_stopped(fleet, host, message, now);
    } else {
        return host->state == HOST_HELD || host->state == HOST_STOPPING;
    }
    return false;
}

void fleet_stop(struct fleet *fleet, int64_t now)
{
    fleet->phase_at = now;
    fleet->outstanding = 0;
    for (size_t i = 0; i < fleet->job->host_count; i++) {
        struct fleet_host *host = &fleet->hosts[i];
        if (host->state == HOST_ASKED || host->state == HOST_HELD) {
            host->state = HOST_STOPPING;
            fleet->outstanding++;
            fleet_send(fleet, host->index, message_new(MESSAGE_STOP, "{}"));
        } else {
            hang_up(fleet, host);
            host->state = HOST_GONE;
        }
    }
    fleet->phase = fleet->outstanding ? FLEET_STOPPING : FLEET_RELEASED;
}

#include "coord/run/team.h"

#include <stdlib.h>
#include <string.h>

#include "coord/dialect.h"
#include "proto/limits.h"
#include "proto/text.h"

void team_init(struct team *team, struct fleet *fleet)
{
    *team = (struct team){.fleet = fleet};
    team->hosts = xcalloc(fleet->job->host_count, sizeof(*team->hosts));
}

static void forget_reply(struct worker *worker)
{
    json_decref(worker->reply);
    worker->reply = NULL;
    for (int place = 0; place < PLACE_COUNT; place++) {
        json_decref(worker->samples[place].iterations);
        worker->samples[place] = (struct sample){0};
    }
}

void team_free(struct team *team)
{
    for (size_t i = 0; i < team->fleet->job->host_count; i++) {
        struct team_host *host = &team->hosts[i];
        for (size_t id = 0; id < host->count; id++) {
            forget_reply(host->workers[id]);
            free(host->workers[id]);
        }
        free(host->workers);
    }
    free(team->hosts);
    free(team->active);
    json_decref(team->last_facts);
}

static json_t *host_env(const struct fleet *fleet, int host)
{
    const struct job *job = fleet->job;
    const char *interface = fleet->atlas.hosts[host].interface;
    json_t *env = json_object();
    json_object_update(env, job->env);
    json_object_update(env, job->hosts[host].env);
    const char *family = job->net.family == AF_INET ? "AF_INET" : "AF_INET6";
    /* The backend is not known yet. Without the "=", eth1 would be a prefix, and match eth10. */
    for (const struct dialect *const *each = dialects; interface && *each; each++) {
        json_object_set_new(env, (*each)->interface, json_sprintf("=%s", interface));
        json_object_set_new(env, (*each)->family, json_string(family));
        if ((*each)->address)
            json_object_set_new(env, (*each)->address, json_string(""));
    }
    return env;
}

static struct worker *add_worker(struct team *team, int index, int device, json_t *list)
{
    struct team_host *host = &team->hosts[index];
    struct worker *worker = xcalloc(1, sizeof(*worker));
    *worker =
        (struct worker){.host = index, .id = (int)host->count, .device = device, .rank = UNKNOWN};
    *APPEND(host->workers, host->count) = worker;
    json_array_append_new(list, json_pack("{s:i, s:i}", "worker", worker->id, "device", device));
    return worker;
}

static void send_spawn(struct team *team, int index, json_t *list)
{
    fleet_send(team->fleet, index,
               message_new(MESSAGE_SPAWN, "{s:o, s:o, s:b}", "workers", list, "env",
                           host_env(team->fleet, index), "digest", team->fleet->job->diagnose));
}

void team_spawn(struct team *team, int index, int count)
{
    struct team_host *host = &team->hosts[index];
    if ((int)host->count >= count)
        return;
    json_t *list = json_array();
    for (int id = (int)host->count; id < count; id++)
        add_worker(team, index, team->fleet->job->first_device + id, list);
    send_spawn(team, index, list);
}

void team_replace(struct team *team, struct group *group)
{
    int host = group->members[0]->host;
    json_t *list = json_array();
    for (size_t i = 0; i < group->count; i++)
        group->members[i] = add_worker(team, host, group->members[i]->device, list);
    send_spawn(team, host, list);
}

/* The order for those of the group that are on one host. */
static json_t *address_order(const struct team_host *host, const struct group *group, json_t *order,
                             team_brief_fn *brief, void *context)
{
    json_t *ids = json_array(), *each = brief ? json_array() : NULL;
    for (size_t id = 0; id < host->count; id++) {
        if (host->workers[id]->group != group)
            continue;
        json_array_append_new(ids, json_integer((json_int_t)id));
        if (brief) {
            json_t *own = json_object();
            brief(context, group, host->workers[id]->member, own);
            json_array_append_new(each, own);
        }
    }
    return message_new(MESSAGE_ORDER, "{s:O, s:o, s:o*}", "order", order, "workers", ids, "each",
                       each);
}

void team_order(struct team *team, struct group *group, json_t *order, team_brief_fn *brief,
                void *context, int64_t now)
{
    if (team_is_idle(team))
        team->active_count = 0;
    *APPEND(team->active, team->active_count) = group;
    group->pending = group->count;
    group->progressed_at = now;
    team->pending += group->count;

    for (size_t i = 0; i < group->count; i++) {
        struct worker *worker = group->members[i];
        forget_reply(worker);
        worker->group = group;
        worker->member = i;
        worker->seen = (struct sighting){.at = now};
        team->hosts[worker->host].awaits_order = true;
    }
    /* Hosts that are told the same get the very same message, which is then encoded only once. */
    json_t *last = NULL;
    for (size_t i = 0; i < group->count; i++) {
        struct team_host *host = &team->hosts[group->members[i]->host];
        if (!host->awaits_order)
            continue;
        host->awaits_order = false;
        json_t *message = address_order(host, group, order, brief, context);
        if (json_equal(message, last)) {
            json_decref(message);
        } else {
            json_decref(last);
            last = message;
        }
        fleet_send(team->fleet, group->members[i]->host, json_incref(last));
    }
    json_decref(last);
    json_decref(order);
}

static struct worker *named_worker(const struct team *team, int host, const json_t *object)
{
    const json_t *id = json_object_get(object, "worker");
    size_t index = json_integer_value(id);
    return json_is_integer(id) && index < team->hosts[host].count ? team->hosts[host].workers[index]
                                                                  : NULL;
}

static void settle(struct team *team, struct worker *worker, int64_t now)
{
    worker->group->pending--;
    worker->group->progressed_at = now;
    worker->group = NULL;
    team->pending--;
}

/* Samples are read out at once. Kept as JSON until the row's last has come, thousands of them would
 * fall out of the cache, and take far longer to make, read and free. */
static void keep_reply(struct worker *worker, json_t *reply)
{
    const json_t *elapsed = json_object_get(reply, "elapsed"),
                 *wrong = json_object_get(reply, "wrong");
    const json_t *enqueue = json_object_get(reply, "enqueue");
    const json_t *iterations = json_object_get(reply, "iterations");
    for (int place = 0; place < PLACE_COUNT; place++)
        worker->samples[place] =
            (struct sample){.elapsed = json_integer_value(json_array_get(elapsed, place)),
                            .enqueue = json_integer_value(json_array_get(enqueue, place)),
                            .is_checked = json_is_integer(json_array_get(wrong, place)),
                            .wrong = json_integer_value(json_array_get(wrong, place)),
                            .iterations = json_incref(json_array_get(iterations, place))};
    worker->reply = elapsed || wrong ? NULL : json_incref(reply);
}

void team_dismiss(struct team *team, int index, int64_t now)
{
    const struct team_host *host = &team->hosts[index];
    json_t *ids = json_array();
    for (size_t id = 0; id < host->count; id++) {
        json_array_append_new(ids, json_integer((json_int_t)id));
        if (host->workers[id]->group)
            settle(team, host->workers[id], now);
    }
    if (fleet_holds(team->fleet, index))
        fleet_send(team->fleet, index, message_new(MESSAGE_KILL, "{s:O}", "workers", ids));
    json_decref(ids);
}

/* Makes the members of `ours` that equal those of `theirs` the very same values, at any depth. */
static void share_members(json_t *ours, json_t *theirs)
{
    for (void *at = json_object_iter(ours); at; at = json_object_iter_next(ours, at)) {
        json_t *other = json_object_get(theirs, json_object_iter_key(at));
        if (json_equal(json_object_iter_value(at), other))
            json_object_iter_set(ours, at, other);
        else if (other)
            share_members(json_object_iter_value(at), other);
    }
    for (size_t i = 0; i < MIN(json_array_size(ours), json_array_size(theirs)); i++) {
        if (json_equal(json_array_get(ours, i), json_array_get(theirs, i)))
            json_array_set(ours, i, json_array_get(theirs, i));
        else
            share_members(json_array_get(ours, i), json_array_get(theirs, i));
    }
}

/* A host's facts take 30 KB as JSON values, and most are the same as the last host's. */
static void share_facts(struct team *team, const json_t *reply)
{
    json_t *facts = message_object(reply, "facts");
    if (!facts)
        return;
    share_members(facts, team->last_facts);
    json_decref(team->last_facts);
    team->last_facts = facts;
}

void team_retire(struct team *team, struct worker *worker, int64_t now)
{
    if (worker->group)
        settle(team, worker, now);
    if (!worker->is_retired && fleet_holds(team->fleet, worker->host))
        fleet_send(team->fleet, worker->host,
                   message_new(MESSAGE_KILL, "{s:[i]}", "workers", worker->id));
    worker->is_retired = true;
}

static void on_replies(struct team *team, int host, const json_t *message, int64_t now)
{
    json_t *replies = json_object_get(message, "replies"), *reply;
    size_t i;
    json_array_foreach (replies, i, reply) {
        struct worker *worker = named_worker(team, host, reply);
        if (!worker || !worker->group)
            continue;
        share_facts(team, reply);
        keep_reply(worker, reply);
        settle(team, worker, now);
    }
}

static void on_beat(struct team *team, int host, const json_t *message, int64_t now)
{
    json_t *views = json_object_get(message, "workers"), *view;
    size_t i;
    json_array_foreach (views, i, view) {
        struct worker *worker = named_worker(team, host, view);
        if (!worker || !worker->group)
            continue;
        struct sighting *seen = &worker->seen;
        const char *dialing = message_text(view, "dialing");
        if (message_int(view, "progress") != seen->progress)
            worker->group->progressed_at = now;
        if (strcmp(dialing, seen->dialing) != 0)
            seen->dialing_at = now;
        snprintf(seen->dialing, sizeof(seen->dialing), "%s", dialing);
        seen->stopped_at =
            json_is_true(json_object_get(view, "stopped")) ? seen->stopped_at ?: now : 0;
        seen->step = step_find(message_text(view, "step"));
        seen->progress = message_int(view, "progress");
        seen->allowance = MIN(MAX(message_int(view, "allowance"), 0), INT64_MAX / 2);
    }
    /* One that the agent does not mention has been seen not to move, too. */
    for (size_t id = 0; id < team->hosts[host].count; id++)
        team->hosts[host].workers[id]->seen.at = now;
}

static void on_failed(struct team *team, struct worker *worker, const json_t *message, int64_t now)
{
    struct fleet *fleet = team->fleet;
    const char *cause = message_text(message, "cause");
    struct fault fault = fault_at(FAULT_ERROR, worker->host, worker->rank);
    fault.log = json_object_get(message, "log");
    fault.worker = worker;
    worker->has_failed = true;
    char *text = message_clean_text(message, "message");
    int other = atlas_find_mentioned(&fleet->atlas, text, worker->host);
    const char *doing = steps[step_find(message_text(message, "step"))].doing;
    if (strcmp(cause, "peer") == 0)
        fault.kind = FAULT_PEER;
    if (strcmp(cause, "death") == 0) {
        fault.kind = FAULT_DEATH;
        blame_add(fleet->blame, fault, "%s, while %s", text, doing);
    } else if (other != UNKNOWN) {
        fault.other = other;
        blame_add(fleet->blame, fault, "%s; that address is %s", text,
                  fleet->job->hosts[other].name);
    } else {
        blame_add(fleet->blame, fault, "%s", text);
    }
    free(text);
    if (worker->group) {
        worker->group->failed = true;
        settle(team, worker, now);
    }
}

static void on_log(struct team *team, const struct worker *worker, const json_t *message)
{
    const struct run_io *io = team->fleet->io;
    const json_t *lines = json_object_get(message, "lines");
    json_t *clean = json_array();
    for (size_t i = 0; i < json_array_size(lines); i++)
        json_array_append_new(clean,
                              message_string(json_string_value(json_array_get(lines, i)) ?: ""));
    struct worker_output output = {worker->host, worker->device, (int)message_int(message, "pid"),
                                   json_is_true(json_object_get(message, "stderr")), clean};
    if (message_int(message, "dropped") ||
        (json_array_size(clean) && !io->relay(io->context, &output)))
        record_add_finding(team->fleet->record, "log-dropped", SEVERITY_WARNING, worker->host,
                           "workers logged faster than their lines could be passed on, and some "
                           "were dropped",
                           NULL, "narrow NCCL_DEBUG_SUBSYS: COLL and TUNING log every operation");
    json_decref(clean);
}

static void on_withheld(struct team *team, int host, const json_t *message)
{
    const json_t *variables = json_object_get(message, "variables");
    for (size_t i = 0; i < MIN(json_array_size(variables), LIMIT_VARIABLES); i++) {
        const json_t *variable = json_array_get(variables, i);
        char *name = message_clean_text(variable, "name"),
             *fix = message_clean_text(variable, "fix");
        char *reason = message_clean_text(variable, "reason");
        char *text = xasprintf("%s was withheld: %s", name, reason);
        bool harmless = json_is_true(json_object_get(variable, "harmless"));
        record_add_finding(team->fleet->record, "env-withheld",
                           harmless ? SEVERITY_NOTE : SEVERITY_WARNING, host, text, name, fix);
        free(name);
        free(fix);
        free(reason);
        free(text);
    }
}

void team_message(struct team *team, int host, const json_t *message, int64_t now)
{
    enum message_type type = message_type(message);
    struct worker *worker = named_worker(team, host, message);
    if (type == MESSAGE_REPLIES)
        on_replies(team, host, message, now);
    else if (type == MESSAGE_BEAT)
        on_beat(team, host, message, now);
    else if (type == MESSAGE_WITHHELD)
        on_withheld(team, host, message);
    else if (type == MESSAGE_FAILED && worker && !worker->is_retired)
        on_failed(team, worker, message, now);
    else if (type == MESSAGE_LOG && worker)
        on_log(team, worker, message);
}

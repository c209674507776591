#include "agent/crew.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "agent/logbook.h"
#include "agent/sieve.h"
#include "proto/digest.h"
#include "proto/limits.h"
#include "proto/message.h"
#include "proto/text.h"

/* A larger reply goes on alone, so that a batch always fits a frame. */
#define BATCHED_REPLY_BYTES 4096

struct crew_worker {
    TAILQ_ENTRY(crew_worker) entry;
    struct crew *crew;
    void *process;
    int id, device, pid;
    char *numbering;     /* the variables that decide which GPU `device` means */
    bool current;        /* of the present holder's run */
    uint64_t order;      /* the order that it has yet to answer, or 0 */
    bool is_mourned;     /* its death has been reported */
    int64_t kill_expiry; /* 0 until it is killed */
    struct sieve sieve;
    struct logbook_tail tail;
    int64_t lines_dropped;
};

struct crew {
    const struct agent_io *io;
    const struct policy *policy;
    char *const *env;
    void *link;
    TAILQ_HEAD(, crew_worker) workers;
    uint64_t orders;
    json_t *replies; /* not yet sent */
    struct logbook_ration ration;
    json_t *digest; /* NULL unless the holder wants one */
};

struct crew *crew_new(const struct agent_io *io, const struct policy *policy, char *const *env)
{
    struct crew *crew = xcalloc(1, sizeof(*crew));
    *crew = (struct crew){.io = io, .policy = policy, .env = env, .replies = json_array()};
    TAILQ_INIT(&crew->workers);
    return crew;
}

static void free_worker(struct crew_worker *worker)
{
    logbook_forget(&worker->tail);
    free(worker->numbering);
    free(worker);
}

void crew_free(struct crew *crew)
{
    for (struct crew_worker *worker = TAILQ_FIRST(&crew->workers), *next; worker; worker = next) {
        next = TAILQ_NEXT(worker, entry);
        free_worker(worker);
    }
    json_decref(crew->replies);
    json_decref(crew->digest);
    free(crew);
}

void crew_report_to(struct crew *crew, void *link)
{
    struct crew_worker *worker;
    TAILQ_FOREACH (worker, &crew->workers, entry)
        worker->current = false;
    json_array_clear(crew->replies);
    crew->ration = (struct logbook_ration){0};
    json_decref(crew->digest);
    crew->digest = NULL;
    crew->link = link;
}

static void report(struct crew *crew, json_t *message)
{
    crew->io->send(crew->link, message);
    json_decref(message);
}

static struct crew_worker *find(struct crew *crew, int64_t id)
{
    struct crew_worker *worker;
    TAILQ_FOREACH (worker, &crew->workers, entry)
        if (worker->current && worker->id == id)
            return worker;
    return NULL;
}

static const char *lookup(char **env, const char *assignment)
{
    while (*env && !text_starts(*env, assignment))
        env++;
    return *env ? *env : "";
}

/* A worker that would not die keeps its GPU. Under another numbering that could be any of them. */
static int check_room(struct crew *crew, int id, int device, const char *numbering,
                      struct error *err)
{
    int count = 0;
    const struct crew_worker *other;
    TAILQ_FOREACH (other, &crew->workers, entry) {
        if (other->current && other->id == id)
            return error_set(err, "worker %d was started twice", id);
        if (!other->current &&
            (other->device == device || strcmp(other->numbering, numbering) != 0))
            return error_set(
                err,
                "device %d is held back: pid %d, of an earlier run, was killed and has "
                "not gone (see dmesg; the GPU may need a reset, or the host a reboot)",
                other->device, other->pid);
        count += other->current;
    }
    if (count >= LIMIT_HOST_RANKS)
        return error_set(err, "a host takes at most %d workers", LIMIT_HOST_RANKS);
    return 0;
}

static int spawn_one(struct crew *crew, json_t *entry, char **env, const struct sieve *sieve,
                     struct error *err)
{
    int id, device;
    if (json_unpack(entry, "{s:i, s:i}", "worker", &id, "device", &device))
        return error_set(err, "malformed spawn message");
    struct crew_worker *worker = xcalloc(1, sizeof(*worker));
    *worker = (struct crew_worker){.crew = crew, .id = id, .device = device, .current = true};
    worker->sieve = *sieve;
    worker->numbering =
        xasprintf("%s %s %s", lookup(env, "CUDA_VISIBLE_DEVICES="),
                  lookup(env, "CUDA_DEVICE_ORDER="), lookup(env, "ASCEND_RT_VISIBLE_DEVICES="));
    if (check_room(crew, id, device, worker->numbering, err) == 0)
        worker->process = crew->io->spawn(crew->io->context, worker, env, &worker->pid, err);
    if (!worker->process) {
        free_worker(worker);
        return -1;
    }
    TAILQ_INSERT_TAIL(&crew->workers, worker, entry);
    return 0;
}

int crew_spawn(struct crew *crew, json_t *message, struct error *err)
{
    const json_t *list = json_object_get(message, "workers");
    json_t *withheld = json_array();
    char **env =
        policy_apply(crew->policy, crew->env, json_object_get(message, "env"), withheld, err);
    if (env && json_array_size(withheld))
        report(crew, message_new(MESSAGE_WITHHELD, "{s:O}", "variables", withheld));
    json_decref(withheld);
    if (!env)
        return -1;
    struct sieve sieve = {0};
    if (json_is_true(json_object_get(message, "digest"))) {
        sieve = sieve_open(&env);
        crew->digest = crew->digest ?: json_object();
    }
    int result = 0;
    for (size_t i = 0; i < json_array_size(list) && !result; i++)
        result = spawn_one(crew, json_array_get(list, i), env, &sieve, err);
    policy_free_env(env);
    return result;
}

int crew_order(struct crew *crew, json_t *message, struct error *err)
{
    json_t *common, *list, *each = json_object_get(message, "each"), *id;
    if (json_unpack(message, "{s:o, s:o}", "order", &common, "workers", &list) ||
        !json_is_object(common) || json_array_size(list) > LIMIT_HOST_RANKS)
        return error_set(err, "malformed order message");
    size_t i;
    crew->orders++;
    json_array_foreach (list, i, id) {
        /* One that has gone was reported, in a message that crossed this one. */
        struct crew_worker *worker = find(crew, json_integer_value(id));
        if (!worker || worker->kill_expiry)
            continue;
        if (worker->order)
            return error_set(err, "worker %d has yet to answer its last order", worker->id);
        json_t *order = json_copy(common);
        json_object_update(order, json_array_get(each, i));
        json_object_set_new(order, "device", json_integer(worker->device));
        worker->sieve.leads |=
            json_is_integer(json_object_get(order, "rank")) && message_int(order, "rank") == 0;
        worker->order = crew->orders;
        crew->io->tell(worker->process, order);
        json_decref(order);
    }
    return 0;
}

static void kill_worker(struct crew_worker *worker, int64_t now)
{
    if (!worker || worker->kill_expiry)
        return;
    worker->kill_expiry = now + KILL_GRACE;
    worker->order = 0;
    worker->crew->io->kill(worker->process);
}

void crew_kill(struct crew *crew, const json_t *message, int64_t now)
{
    const json_t *list = json_object_get(message, "workers");
    for (size_t i = 0; i < MIN(json_array_size(list), LIMIT_HOST_RANKS); i++)
        kill_worker(find(crew, json_integer_value(json_array_get(list, i))), now);
}

void crew_kill_all(struct crew *crew, int64_t now)
{
    struct crew_worker *worker;
    TAILQ_FOREACH (worker, &crew->workers, entry)
        kill_worker(worker, now);
}

static void send_replies(struct crew *crew)
{
    if (!json_array_size(crew->replies))
        return;
    report(crew, message_new(MESSAGE_REPLIES, "{s:O}", "replies", crew->replies));
    json_array_clear(crew->replies);
}

json_t *crew_survey(struct crew *crew)
{
    json_t *list = json_array();
    struct crew_worker *worker;
    send_replies(crew);
    TAILQ_FOREACH (worker, &crew->workers, entry) {
        if (!worker->order)
            continue;
        struct worker_view view;
        crew->io->inspect(worker->process, true, &view);
        json_array_append_new(list, json_pack("{s:i, s:s, s:I, s:I, s:b, s:s}", "worker",
                                              worker->id, "step", steps[view.step].name, "progress",
                                              (json_int_t)view.progress, "allowance",
                                              (json_int_t)view.allowance, "stopped", view.stopped,
                                              "dialing", view.dialing));
    }
    return list;
}

int64_t crew_deadline(const struct crew *crew, int64_t now)
{
    int64_t deadline = INT64_MAX;
    const struct crew_worker *worker;
    TAILQ_FOREACH (worker, &crew->workers, entry)
        if (worker->kill_expiry > now)
            deadline = MIN(deadline, worker->kill_expiry);
    return deadline;
}

static bool is_stuck(const struct crew_worker *worker, int64_t now)
{
    return worker->kill_expiry && worker->kill_expiry <= now;
}

bool crew_is_settled(const struct crew *crew, int64_t now)
{
    const struct crew_worker *worker;
    TAILQ_FOREACH (worker, &crew->workers, entry)
        if (!is_stuck(worker, now))
            return false;
    return true;
}

json_t *crew_list_stuck(const struct crew *crew, int64_t now)
{
    json_t *list = json_array();
    const struct crew_worker *worker;
    TAILQ_FOREACH (worker, &crew->workers, entry)
        if (is_stuck(worker, now))
            json_array_append_new(
                list, json_pack("{s:i, s:i}", "pid", worker->pid, "device", worker->device));
    return list;
}

json_t *crew_digest(struct crew *crew)
{
    return json_object_size(crew->digest) ? json_deep_copy(crew->digest) : NULL;
}

static void report_failure(struct crew_worker *worker, const char *cause, const char *text)
{
    struct worker_view view;
    worker->crew->io->inspect(worker->process, false, &view);
    report(worker->crew, message_new(MESSAGE_FAILED, "{s:i, s:s, s:s, s:s, s:O?}", "worker",
                                     worker->id, "cause", cause, "message", text, "step",
                                     steps[view.step].name, "log", worker->tail.lines));
}

static void report_dropped_lines(struct crew_worker *worker)
{
    if (worker->lines_dropped)
        report(worker->crew, message_new(MESSAGE_LOG, "{s:i, s:I}", "worker", worker->id, "dropped",
                                         (json_int_t)worker->lines_dropped));
    worker->lines_dropped = 0;
}

void crew_worker_replied(struct crew_worker *worker, json_t *reply, size_t bytes)
{
    struct crew *crew = worker->crew;
    uint64_t order = worker->order;
    if (!order)
        return;
    worker->order = 0;
    report_dropped_lines(worker);
    if (json_object_get(reply, "error")) {
        if (crew->digest)
            digest_line(crew->digest, message_text(reply, "error"));
        report_failure(worker, json_is_true(json_object_get(reply, "induced")) ? "peer" : "error",
                       message_text(reply, "error"));
        return;
    }
    json_object_set_new(reply, "worker", json_integer(worker->id));
    json_array_append(crew->replies, reply);

    const struct crew_worker *other;
    TAILQ_FOREACH (other, &crew->workers, entry)
        if (other->order == order && bytes <= BATCHED_REPLY_BYTES)
            return;
    send_replies(crew);
}

/* Adds to `shown` what the user is to see of the line. Returns the bytes that were hidden. */
static size_t read_line(struct crew_worker *worker, bool to_stderr, json_t *line, json_t *shown)
{
    const char *text = json_string_value(line);
    struct logline parts = logline_split(text);
    bool spaced = false;
    const char *passed = to_stderr ? text : sieve_pass(&worker->sieve, text, &parts, &spaced);
    if (worker->crew->digest)
        digest_line(worker->crew->digest, text);
    if (*text && (passed == text || parts.level == LOG_LEVEL_WARN))
        logbook_remember(&worker->tail, line,
                         parts.level == LOG_LEVEL_INFO || parts.level == LOG_LEVEL_TRACE);
    if (!passed)
        return json_string_length(line);
    if (spaced)
        json_array_append_new(shown, json_string(""));
    json_array_append_new(shown, passed == text ? json_incref(line) : json_string(passed));
    return 0;
}

static void relay(struct crew_worker *worker, bool to_stderr, json_t *lines, size_t bytes,
                  int64_t now)
{
    struct crew *crew = worker->crew;
    if (logbook_admit(&crew->ration, bytes, crew->io->backlog(crew->link), now))
        report(crew, message_new(MESSAGE_LOG, "{s:i, s:i, s:b, s:O}", "worker", worker->id, "pid",
                                 worker->pid, "stderr", to_stderr, "lines", lines));
    else
        worker->lines_dropped += (int64_t)json_array_size(lines);
}

void crew_worker_wrote(struct crew_worker *worker, bool to_stderr, json_t *lines, size_t bytes,
                       int64_t now)
{
    if (!worker->current)
        return;
    json_t *shown = json_array();
    for (size_t i = 0; i < json_array_size(lines); i++) {
        size_t hidden = read_line(worker, to_stderr, json_array_get(lines, i), shown);
        bytes -= MIN(bytes, hidden);
    }
    if (json_array_size(shown))
        relay(worker, to_stderr, shown, bytes, now);
    json_decref(shown);
}

void crew_worker_dying(struct crew_worker *worker, int status, int signal)
{
    if (!worker->current || worker->is_mourned)
        return;
    worker->is_mourned = true;
    report_dropped_lines(worker);
    if (worker->kill_expiry && signal == SIGKILL)
        return;
    char *text = signal
                     ? xasprintf("the worker died of signal %d (%s)%s", signal, strsignal(signal),
                                 signal == SIGKILL ? ", perhaps for lack of memory" : "")
                     : xasprintf("the worker exited with status %d", status);
    report_failure(worker, "death", text);
    free(text);
}

void crew_worker_exited(struct crew_worker *worker, int status, int signal)
{
    crew_worker_dying(worker, status, signal);
    TAILQ_REMOVE(&worker->crew->workers, worker, entry);
    free_worker(worker);
}

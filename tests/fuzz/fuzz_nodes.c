/* What key holders may say to node 0. Each line of the input is a visitor's digit and then a JSON
 * object, which is laid over a sound ticket; "-" for its leaving; or "+" for a second's wait.
 * The lobby must settle, and its hosts have names that are unique and safe in a path. Each object
 * is also read as node 0's last word to a node. */
#include "coord/nodes/lobby.h"
#include "coord/nodes/outcome.h"
#include "coord/nodes/ticket.h"
#include "proto/message.h"
#include "tests/fuzz/fuzz.h"

enum { NODES = 3, VISITORS = 8 };

static void on_send(void *link, const json_t *message)
{
    assert(*(struct visitor **)link && fuzz_is_clean(message_text(message, "message")));
}

static void on_close(void *link)
{
    assert(*(struct visitor **)link);
    *(struct visitor **)link = NULL;
}

static void on_say(void *context, const char *line)
{
    (void)context;
    assert(*line);
}

static void check_exit(const json_t *exit, bool has_begun)
{
    int code;
    char *line = outcome_read(exit, has_begun, &code);
    assert(code >= 0 && code <= UINT8_MAX && (code || has_begun));
    assert(!code == (strstr(line, "the run passed") == line));
    free(line);
}

static void speak(struct lobby *lobby, struct visitor **visitor, const char *text, int64_t now)
{
    json_t *message = json_deep_copy(lobby_ticket(lobby, 0)), *changes = json_loads(text, 0, NULL);
    json_object_update(message, changes);
    if (!*visitor)
        *visitor = lobby_connected(lobby, visitor, "192.0.2.1", now);
    lobby_message(*visitor, message, now);
    check_exit(message, false);
    check_exit(message, true);
    json_decref(changes);
    json_decref(message);
}

static void check_hosts(struct job *job, const struct lobby *lobby)
{
    const json_t *tickets[NODES];
    for (int i = 0; i < NODES; i++) {
        APPEND(job->hosts, job->host_count)->name = xasprintf("node%d", i);
        tickets[i] = lobby_ticket(lobby, i);
    }
    ticket_fill_hosts(job, tickets);
    for (int i = 0; i < NODES; i++) {
        const char *name = job->hosts[i].name;
        assert(*name && *name != '.' && fuzz_is_clean(name) && !strpbrk(name, "/ "));
        assert(strcmp(name, job->hosts[(i + 1) % NODES].name) != 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct lobby_io io = {.send = on_send, .close = on_close, .say = on_say};
    struct job job;
    job_init(&job);
    job.command = xcalloc(3, sizeof(*job.command));
    job.command[0] = xstrdup("muster");
    job.command[1] = xstrdup("hosts");
    job.rendezvous = (struct job_rendezvous){.nodes = NODES, .job_id = xstrdup("ours")};
    job.wait = 20 * SECOND;
    int64_t now = 0;
    json_t *ticket = ticket_new(&job);
    struct lobby *lobby = lobby_new(&job, ticket, &io, now);
    struct visitor *visitors[VISITORS] = {0};

    char *text = fuzz_text(data, size), **lines = fuzz_lines(text);
    for (char **line = lines; *line; line++) {
        struct visitor **visitor = &visitors[(unsigned char)**line % VISITORS];
        const char *rest = *line + (**line != '\0');
        if (*rest == '+') {
            lobby_tick(lobby, now += SECOND);
        } else if (*rest != '-') {
            speak(lobby, visitor, rest, now);
        } else if (*visitor) {
            lobby_disconnected(*visitor, "closed");
            *visitor = NULL;
        }
    }
    lobby_tick(lobby, MAX(now, job.wait));
    assert(lobby_is_settled(lobby) && fuzz_is_clean(lobby_failure(lobby) ?: ""));
    check_hosts(&job, lobby);
    lobby_dismiss(lobby, 0, lobby_failure(lobby) ?: "");
    lobby_free(lobby);
    json_decref(ticket);
    job_free(&job);
    free(lines);
    free(text);
    return 0;
}

/* A connection can outlive its node, so a seat proves nothing. Roll calls are numbered, and a node
 * is known to be alive only by answering one that was made after the question arose. That tells a
 * node that has restarted from two nodes with one rank. */
#include "coord/nodes/lobby.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "coord/nodes/ticket.h"
#include "coord/run/blame.h"
#include "proto/message.h"
#include "proto/program.h"
#include "proto/text.h"

#define REMINDER_INTERVAL (30 * SECOND)

struct visitor {
    LIST_ENTRY(visitor) entry;
    struct lobby *lobby;
    void *link;
    char *peer;
    json_t *ticket;    /* NULL until it has joined */
    struct seat *seat; /* that it holds or claims, or NULL */
    int64_t heard_at, answered;
};

struct seat {
    struct visitor *holder, *rival;
    int64_t challenge; /* the call that the holder must answer to prove the rival a duplicate */
    bool was_taken;
};

struct lobby {
    const struct job *job;
    const struct lobby_io *io;
    json_t *ticket;
    LIST_HEAD(, visitor) visitors;
    struct seat *seats;      /* by rank; node 0's stays empty */
    int vacant, awaited;     /* seats; holders that have yet to answer `last_call` */
    int64_t call, last_call; /* the latest; the one made since the seats last changed, or 0 */
    int64_t deadline, called_at, reminded_at;
    char *failure, *absence;
    bool is_settled;
};

PRINTF_LIKE(2, 3) static void say(const struct lobby *lobby, const char *format, ...)
{
    char line[2 * sizeof(struct error)];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof(line), format, args);
    va_end(args);
    lobby->io->say(lobby->io->context, line);
}

static struct ticket_label label(const struct visitor *visitor)
{
    return ticket_label(visitor->ticket, visitor->peer);
}

struct lobby *lobby_new(const struct job *job, json_t *ticket, const struct lobby_io *io,
                        int64_t now)
{
    struct lobby *lobby = xcalloc(1, sizeof(*lobby));
    *lobby = (struct lobby){.job = job,
                            .io = io,
                            .ticket = json_incref(ticket),
                            .seats = xcalloc(job->rendezvous.nodes, sizeof(struct seat)),
                            .vacant = job->rendezvous.nodes - 1,
                            .deadline = now + job->wait,
                            .called_at = now,
                            .reminded_at = now,
                            .is_settled = job->rendezvous.nodes == 1};
    return lobby;
}

/* The latest call, which tells a newcomer that it is in. */
static void send_roll(const struct visitor *visitor)
{
    json_t *roll = message_new(MESSAGE_ROLL, "{s:I}", "call", (json_int_t)visitor->lobby->call);
    visitor->lobby->io->send(visitor->link, roll);
    json_decref(roll);
}

static void call_roll(struct lobby *lobby)
{
    struct visitor *visitor;
    lobby->call++;
    LIST_FOREACH (visitor, &lobby->visitors, entry)
        if (visitor->ticket)
            send_roll(visitor);
}

static void call_if_full(struct lobby *lobby)
{
    lobby->last_call = 0;
    if (lobby->vacant || lobby->is_settled)
        return;
    call_roll(lobby);
    lobby->last_call = lobby->call;
    lobby->awaited = lobby->job->rendezvous.nodes - 1;
}

static void forget(struct visitor *visitor)
{
    struct lobby *lobby = visitor->lobby;
    struct seat *seat = visitor->seat;
    LIST_REMOVE(visitor, entry);
    if (seat && seat->holder == visitor) {
        seat->holder = seat->rival;
        lobby->vacant += !seat->holder;
        call_if_full(lobby);
    }
    if (seat)
        seat->rival = NULL;
    json_decref(visitor->ticket);
    free(visitor->peer);
    free(visitor);
}

static void send_exit(const struct visitor *visitor, int code, const char *why, bool is_admitted)
{
    json_t *exit = message_new(MESSAGE_EXIT, "{s:i, s:o, s:b}", "code", code, "message",
                               message_string(why), "admitted", is_admitted);
    visitor->lobby->io->send(visitor->link, exit);
    json_decref(exit);
}

static void hang_up(struct visitor *visitor)
{
    visitor->lobby->io->close(visitor->link);
    forget(visitor);
}

static void turn_away(struct visitor *visitor, const char *why)
{
    char *line = xasprintf("%s %s", label(visitor).text, why);
    say(visitor->lobby, "turned away: %s", line);
    send_exit(visitor, EXIT_ERROR, line, false);
    free(line);
    hang_up(visitor);
}

void lobby_free(struct lobby *lobby)
{
    lobby->is_settled = true;
    for (struct visitor *visitor = LIST_FIRST(&lobby->visitors), *next; visitor; visitor = next) {
        next = LIST_NEXT(visitor, entry);
        hang_up(visitor);
    }
    json_decref(lobby->ticket);
    free(lobby->seats);
    free(lobby->failure);
    free(lobby->absence);
    free(lobby);
}

struct visitor *lobby_connected(struct lobby *lobby, void *link, const char *peer, int64_t now)
{
    struct visitor *visitor = xcalloc(1, sizeof(*visitor));
    *visitor =
        (struct visitor){.lobby = lobby, .link = link, .peer = xstrdup(peer), .heard_at = now};
    LIST_INSERT_HEAD(&lobby->visitors, visitor, entry);
    return visitor;
}

void lobby_disconnected(struct visitor *visitor, const char *why)
{
    if (visitor->seat && !visitor->lobby->is_settled)
        say(visitor->lobby, "%s has left, and may come again: %s", label(visitor).text, why);
    forget(visitor);
}

void lobby_fail(struct lobby *lobby, const char *why, int64_t now)
{
    if (lobby->failure || lobby->is_settled)
        return;
    lobby->failure = text_clean(why);
    lobby->deadline = MIN(lobby->deadline, now + LOBBY_GRACE);
}

static void refuse_twins(const json_t *first, const char *peer, struct visitor *second, int64_t now)
{
    struct error why;
    ticket_describe_twins(first, peer, second->ticket, second->peer, &why);
    lobby_fail(second->lobby, why.text, now);
}

static void take_seat(struct visitor *visitor, int rank, int64_t now)
{
    struct lobby *lobby = visitor->lobby;
    struct seat *seat = &lobby->seats[rank];
    if (!rank) {
        refuse_twins(lobby->ticket, "which listens", visitor, now);
    } else if (seat->rival) {
        /* Both may be dead. It will dial again, and by then that will be known. */
        if (!lobby->failure)
            hang_up(visitor);
    } else if (seat->holder) {
        visitor->seat = seat;
        seat->rival = visitor;
        call_roll(lobby);
        seat->challenge = lobby->call;
    } else {
        visitor->seat = seat;
        *seat = (struct seat){.holder = visitor, .was_taken = true};
        lobby->vacant--;
        send_roll(visitor);
        call_if_full(lobby);
    }
}

static void on_join(struct visitor *visitor, json_t *ticket, int64_t now)
{
    struct lobby *lobby = visitor->lobby;
    struct error why;
    visitor->ticket = json_incref(ticket);
    enum ticket_fit fit = ticket_compare(lobby->ticket, ticket, &why);
    int rank = (int)message_int(ticket, "rank");
    if (fit == TICKET_FITS)
        error_format(&why, "came after the run had begun%s",
                     !rank || lobby->seats[rank].holder ? ", and another node has that node rank"
                                                        : "");
    if (fit == TICKET_STRAY || lobby->is_settled) {
        turn_away(visitor, why.text);
        return;
    }
    if (fit != TICKET_FITS) {
        char *line = xasprintf("%s %s", label(visitor).text, why.text);
        lobby_fail(lobby, line, now);
        free(line);
    }
    if (fit != TICKET_UNPLACED)
        take_seat(visitor, rank, now);
}

static void on_answer(struct visitor *visitor, int64_t call, int64_t now)
{
    struct lobby *lobby = visitor->lobby;
    struct seat *seat = visitor->seat;
    if (!seat || seat->holder != visitor || call > lobby->call || call <= visitor->answered)
        return;
    bool was_awaited = visitor->answered < lobby->last_call && call >= lobby->last_call;
    visitor->answered = call;
    if (seat->rival && call >= seat->challenge) {
        if (json_equal(seat->rival->ticket, visitor->ticket))
            hang_up(seat->rival); /* an earlier try of the same process, which came late */
        else
            refuse_twins(visitor->ticket, visitor->peer, seat->rival, now);
    }
    if (!was_awaited || --lobby->awaited)
        return;
    for (int rank = 1; rank < lobby->job->rendezvous.nodes; rank++) {
        if (lobby->seats[rank].rival && !lobby->failure) {
            call_if_full(lobby);
            return;
        }
    }
    lobby_settle(lobby);
}

void lobby_message(struct visitor *visitor, json_t *message, int64_t now)
{
    enum message_type type = message_type(message);
    if (visitor->ticket) {
        visitor->heard_at = now;
        if (type == MESSAGE_ROLL && !visitor->lobby->is_settled)
            on_answer(visitor, message_int(message, "call"), now);
    } else if (type == MESSAGE_JOIN) {
        on_join(visitor, message, now);
    } else if (type == MESSAGE_HELLO) {
        json_t *no = message_new(MESSAGE_REFUSED, "{s:s}", "message",
                                 "that port is a job's --rendezvous, not an agent's");
        visitor->lobby->io->send(visitor->link, no);
        json_decref(no);
        hang_up(visitor);
    }
}

void lobby_settle(struct lobby *lobby)
{
    lobby->is_settled = true;
    for (int rank = 1; rank < lobby->job->rendezvous.nodes && !lobby->failure; rank++)
        if (lobby->seats[rank].rival)
            turn_away(lobby->seats[rank].rival, "found its node rank taken when the wait ended");
}

/* "node ranks 2-3": the empty seats that once were taken, or those that never were. Or NULL. */
static char *name_vacant(const struct lobby *lobby, bool were_taken)
{
    int *ranks = NULL;
    size_t count = 0;
    for (int rank = 1; rank < lobby->job->rendezvous.nodes; rank++)
        if (!lobby->seats[rank].holder && lobby->seats[rank].was_taken == were_taken)
            *APPEND(ranks, count) = rank;
    if (!count)
        return NULL;
    char *list = blame_name_ranks(ranks, count), *names = xasprintf("node %s", list);
    free(list);
    free(ranks);
    return names;
}

static char *describe_vacant(const struct lobby *lobby, const char *unseen, const char *gone)
{
    char *never = name_vacant(lobby, false), *left = name_vacant(lobby, true);
    char *text = xasprintf("%s%s%s%s%s", never ?: "", never ? unseen : "",
                           never && left ? ", and " : "", left ?: "", left ? gone : "");
    free(never);
    free(left);
    return text;
}

static void keep_time(struct lobby *lobby, int64_t now)
{
    bool is_up = now >= lobby->deadline;
    if (lobby->vacant && !lobby->failure && is_up) {
        char *who = describe_vacant(lobby, " never came", " left and never came back");
        lobby->absence =
            xasprintf("%s within %g s (--wait)", who, (double)lobby->job->wait / SECOND);
        free(who);
    } else if (lobby->vacant && !lobby->failure && now - lobby->reminded_at >= REMINDER_INTERVAL) {
        char *who = describe_vacant(lobby, "", "");
        say(lobby, "still waiting for %s", who);
        free(who);
        lobby->reminded_at = now;
    }
    if (is_up)
        lobby_settle(lobby);
}

void lobby_tick(struct lobby *lobby, int64_t now)
{
    int64_t timeout = lobby->job->host_timeout;
    for (struct visitor *visitor = LIST_FIRST(&lobby->visitors), *next; visitor; visitor = next) {
        next = LIST_NEXT(visitor, entry);
        /* From the start of the run it is the fleet that listens for silence. */
        if (now - visitor->heard_at >= timeout && !(lobby->is_settled && visitor->ticket)) {
            lobby->io->close(visitor->link);
            lobby_disconnected(visitor, "it fell silent");
        }
    }
    if (now - lobby->called_at >= message_beat_interval(timeout)) {
        call_roll(lobby);
        lobby->called_at = now;
    }
    if (!lobby->is_settled)
        keep_time(lobby, now);
}

const char *lobby_failure(const struct lobby *lobby)
{
    return lobby->failure;
}

bool lobby_is_settled(const struct lobby *lobby)
{
    return lobby->is_settled;
}

void *lobby_link(const struct lobby *lobby, int rank)
{
    return lobby->seats[rank].holder ? lobby->seats[rank].holder->link : NULL;
}

const json_t *lobby_ticket(const struct lobby *lobby, int rank)
{
    const struct visitor *holder = lobby->seats[rank].holder;
    return !rank ? lobby->ticket : holder ? holder->ticket : NULL;
}

const char *lobby_absence(const struct lobby *lobby)
{
    return lobby->absence;
}

void lobby_dismiss(struct lobby *lobby, int code, const char *why)
{
    for (struct visitor *visitor = LIST_FIRST(&lobby->visitors), *next; visitor; visitor = next) {
        next = LIST_NEXT(visitor, entry);
        if (visitor->ticket)
            send_exit(visitor, code, why, true);
        else
            hang_up(visitor);
    }
}

bool lobby_is_empty(const struct lobby *lobby)
{
    return LIST_EMPTY(&lobby->visitors);
}

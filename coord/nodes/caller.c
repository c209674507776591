#include "coord/nodes/caller.h"

#include <string.h>

#include "proto/message.h"

#define TICK (50 * MILLISECOND)
#define LONGEST_PAUSE SECOND
/* Long enough for a resolver to turn to its second and third servers. */
#define DIAL_TIMEOUT (15 * SECOND)

int caller_cause_length(const char *why)
{
    const char *remedy = strstr(why, " (");
    return (int)(remedy ? (size_t)(remedy - why) : strlen(why));
}

static void hang_up(struct caller *caller)
{
    if (caller->channel)
        channel_close(caller->channel);
    caller->channel = NULL;
    caller->is_open = false;
}

static void lose(struct caller *caller, const char *why, bool final)
{
    struct error cause;
    error_format(&cause, "%.*s", caller_cause_length(why), why);
    hang_up(caller);
    caller->heard_at = caller->clock;
    caller->pause = MIN(2 * caller->pause + TICK, LONGEST_PAUSE);
    caller->events->lost(caller->owner, cause.text, final);
}

static void on_opened(void *owner)
{
    struct caller *caller = owner;
    caller->is_open = true;
    caller->heard_at = caller->clock;
    channel_send(caller->channel, caller->ticket);
}

static void on_message(void *owner, json_t *message, size_t bytes)
{
    (void)bytes;
    struct caller *caller = owner;
    caller->heard_at = caller->clock;
    if (message_type(message) == MESSAGE_ROLL)
        channel_send(caller->channel, message);
    caller->events->message(caller->owner, message);
}

static void on_closed(void *owner, const char *why, bool final)
{
    struct caller *caller = owner;
    caller->channel = NULL;
    lose(caller, why, final);
}

static void dial(struct caller *caller)
{
    static const struct channel_events events = {on_opened, on_message, on_closed};
    const struct job_rendezvous *meeting = &caller->job->rendezvous;
    caller->heard_at = caller->clock;
    caller->channel = channel_dial(uv_default_loop(), caller->tls, meeting->address, meeting->port,
                                   &events, caller);
}

static void on_tick(uv_timer_t *timer)
{
    struct caller *caller = timer->data;
    int64_t now = clock_now();
    caller->clock += MIN(now - caller->ticked_at, MAX(caller->job->host_timeout / 4, 2 * TICK));
    caller->ticked_at = now;
    int64_t quiet = caller->clock - caller->heard_at;
    if (!caller->channel && quiet >= caller->pause) {
        dial(caller);
    } else if (caller->channel && !caller->is_open && quiet >= DIAL_TIMEOUT) {
        lose(caller, channel_waiting_for(caller->channel), false);
    } else if (caller->is_open && quiet >= caller->patience) {
        struct error why;
        error_format(&why, "silent for %.3g s: it is down, frozen or cut off",
                     (double)caller->patience / SECOND);
        lose(caller, why.text, false);
    }
}

void caller_start(struct caller *caller)
{
    caller->ticked_at = clock_now();
    uv_timer_init(uv_default_loop(), &caller->ticker);
    caller->ticker.data = caller;
    uv_timer_start(&caller->ticker, on_tick, TICK / MILLISECOND, TICK / MILLISECOND);
    dial(caller);
}

void caller_stop(struct caller *caller)
{
    hang_up(caller);
    if (caller->ticker.loop)
        uv_timer_stop(&caller->ticker);
}

void caller_send(struct caller *caller, json_t *message)
{
    if (caller->is_open)
        channel_send(caller->channel, message);
    json_decref(message);
}

/* Streams and events. */
#include "tests/standin/ascend/runtime.h"

struct event {
    uint32_t flag;
    struct stream *stream;
    atomic_llong time; /* 0 until the stream has reached it */
};

struct recording {
    struct work work;
    struct event *event;
};

static struct stream *streams;

struct stream *stream_find(aclrtStream handle)
{
    struct stream *stream = streams;
    while (stream && stream != handle)
        stream = stream->next;
    return stream;
}

void stream_fail(struct stream *stream, const struct error *why)
{
    stream->failed = stream->stops;
    stream->failure = *why;
}

static aclError stream_check(aclrtStream handle)
{
    CHECK(runtime_need_device());
    return stream_find(handle) ? ACL_SUCCESS : FAIL(ACL_ERROR_RT_PARAM_INVALID, "not a stream");
}

aclError aclrtCreateStream(aclrtStream *stream)
{
    CHECK(runtime_need_device());
    struct stream *made = xcalloc(1, sizeof(*made));
    *made = (struct stream){.next = streams, .queue = queue_new()};
    *stream = streams = made;
    return ACL_SUCCESS;
}

aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode)
{
    struct stream *found = stream;
    CHECK(stream_check(stream));
    if (found->has_mode || mode > ACL_STOP_ON_FAILURE)
        return FAIL(ACL_ERROR_RT_PARAM_INVALID, "a stream's failure mode is set once, to 0 or 1");
    found->has_mode = true;
    found->stops = mode == ACL_STOP_ON_FAILURE;
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeStream(aclrtStream stream)
{
    struct stream *found = stream;
    TRACE("aclrtSynchronizeStream");
    CHECK(stream_check(stream));
    queue_wait(found->queue);
    if (!found->failed)
        return ACL_SUCCESS;
    const char *heading = found->failure.induced ? "[PID: 7] 2026-01-01-00:00:00.000.000 "
                                                   "Communication_Error_Timeout(EI0002)"
                                                 : "EI9999";
    return FAIL(ACL_ERROR_RT_MODEL_EXECUTE, "%s: %s", heading, found->failure.text);
}

aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t flag)
{
    CHECK(runtime_need_device());
    struct event *made = xcalloc(1, sizeof(*made));
    made->flag = flag;
    *event = made;
    return ACL_SUCCESS;
}

static void stream_stamp(struct work *work, struct queue *queue)
{
    ((struct recording *)work)->event->time = queue_clock(queue);
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream)
{
    CHECK(stream_check(stream));
    struct recording *recording = xcalloc(1, sizeof(*recording));
    recording->work.run = stream_stamp;
    recording->event = event;
    recording->event->stream = stream;
    recording->event->time = 0;
    queue_push(recording->event->stream->queue, &recording->work);
    return ACL_SUCCESS;
}

aclError aclrtEventElapsedTime(float *ms, aclrtEvent startEvent, aclrtEvent endEvent)
{
    struct event *start = startEvent, *end = endEvent;
    CHECK(runtime_need_device());
    if (!(start->flag & end->flag & ACL_EVENT_TIME_LINE) || !start->time || !end->time ||
        start->stream != end->stream)
        return FAIL(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID,
                    "both events need a time, from one stream");
    *ms = (float)(end->time - start->time) / (float)MILLISECOND;
    return ACL_SUCCESS;
}

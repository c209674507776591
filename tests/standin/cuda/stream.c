/* Streams and events. */
#include "tests/standin/cuda/driver.h"
#include "tests/standin/trace.h"

static const char STREAM[] = "stream", EVENT[] = "event";

struct CUevent_st {
    struct handle handle;
    bool timed;
    bool recorded;        /* outside a capture, or as a graph's external event */
    atomic_int under_way; /* records that are queued, those of graphs aside */
    _Atomic int64_t time; /* 0 until one has run */
};

struct record {
    struct work work;
    CUevent event;
    bool captured;
};

CUresult stream_resolve(CUstream *stream)
{
    CUcontext context;
    TRY(device_context(&context));
    if (!*stream || *stream == CU_STREAM_LEGACY)
        *stream = &context->null_stream;
    else if (*stream == CU_STREAM_PER_THREAD || !handle_is(*stream, STREAM))
        return REJECT(CUDA_ERROR_INVALID_HANDLE, "not a stream");
    if ((*stream)->context != context)
        return REJECT(CUDA_ERROR_INVALID_HANDLE, "the stream is another context's");
    return CUDA_SUCCESS;
}

void stream_submit(CUstream stream, struct work *work)
{
    if (stream->capture)
        graph_add(stream->capture, work);
    else
        queue_push(stream->queue, work);
}

const char *stream_name(CUstream stream)
{
    if (stream->capture)
        return "captured";
    return stream == &stream->context->null_stream ? "null" : "own";
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    CUcontext context;
    TRY(device_context(&context));
    if (Flags > CU_STREAM_NON_BLOCKING)
        return REJECT(CUDA_ERROR_INVALID_VALUE, "unknown flags");
    CUstream stream = *phStream = handle_new(STREAM, sizeof(*stream));
    stream->context = context;
    /* A blocking stream is ordered with the null stream, which sharing its queue ensures. */
    stream->queue = Flags ? queue_new() : context->null_stream.queue;
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream hStream)
{
    TRY(stream_resolve(&hStream));
    TRY(graph_forbid(hStream));
    if (!queue_poll(hStream->queue))
        return CUDA_ERROR_NOT_READY;
    TRACE("cuStreamQuery # stream=%s", stream_name(hStream));
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    TRY(stream_resolve(&hStream));
    TRY(graph_forbid(hStream));
    TRACE("cuStreamSynchronize # stream=%s", stream_name(hStream));
    queue_wait(hStream->queue);
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    CUcontext context;
    TRY(device_context(&context));
    TRY(graph_forbid(NULL));
    TRACE("cuCtxSynchronize");
    queue_wait_all();
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    CUcontext context;
    TRY(device_context(&context));
    if (Flags & ~(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING))
        return REJECT(CUDA_ERROR_INVALID_VALUE, "unknown flags");
    CUevent event = *phEvent = handle_new(EVENT, sizeof(*event));
    event->timed = !(Flags & CU_EVENT_DISABLE_TIMING);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent)
{
    if (!handle_is(hEvent, EVENT))
        return REJECT(CUDA_ERROR_INVALID_HANDLE, "not an event");
    hEvent->handle.kind = NULL;
    return CUDA_SUCCESS;
}

static void stream_run_record(struct work *work, struct queue *queue)
{
    struct record *record = (struct record *)work;
    record->event->time = queue_clock(queue);
    record->event->under_way -= !record->captured;
}

CUresult cuEventRecordWithFlags(CUevent hEvent, CUstream hStream, unsigned flags)
{
    TRY(stream_resolve(&hStream));
    if (!handle_is(hEvent, EVENT))
        return REJECT(CUDA_ERROR_INVALID_HANDLE, "not an event");
    if (flags > (hStream->capture ? CU_EVENT_RECORD_EXTERNAL : CU_EVENT_RECORD_DEFAULT))
        return REJECT(CUDA_ERROR_INVALID_VALUE, "the only flag is for use in a capture");
    TRACE("cuEventRecord # stream=%s", stream_name(hStream));
    /* In a capture a plain record only marks a dependency, and never reads a clock. */
    hEvent->recorded = !hStream->capture || flags;
    if (!hEvent->recorded)
        return CUDA_SUCCESS;
    struct record *record = xcalloc(1, sizeof(*record));
    *record = (struct record){{.run = stream_run_record}, hEvent, hStream->capture != NULL};
    hEvent->under_way += !record->captured;
    hEvent->time = 0;
    stream_submit(hStream, &record->work);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    return cuEventRecordWithFlags(hEvent, hStream, CU_EVENT_RECORD_DEFAULT);
}

static CUresult stream_event_time(CUevent event, int64_t *time)
{
    if (!handle_is(event, EVENT) || !event->timed || !event->recorded)
        return REJECT(CUDA_ERROR_INVALID_HANDLE, "not a timing event that has been recorded");
    if (event->under_way)
        return CUDA_ERROR_NOT_READY;
    *time = event->time;
    return *time && *time <= clock_now() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
    int64_t start, end;
    TRY(stream_event_time(hStart, &start));
    TRY(stream_event_time(hEnd, &end));
    *pMilliseconds = (float)((double)(end - start) / MILLISECOND);
    return CUDA_SUCCESS;
}

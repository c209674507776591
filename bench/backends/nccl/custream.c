/* The worker's CUDA stream: waiting for it, capturing it as a graph, and timing it with events. */
#include "bench/backends/nccl/gpu.h"

#include <math.h>
#include <sched.h>

static CUgraph graph;
static CUgraphExec executable;
static CUevent *marks;
static size_t mark_count;

/* Polls, as a kernel whose peer is gone never ends, and only the communicator can tell. That is
 * asked after the last poll too: work that ended in an error must not yield a time. */
int custream_wait(struct error *err)
{
    for (;;) {
        CUresult progress = driver.StreamQuery(gpu.stream);
        if (progress != CUDA_ERROR_NOT_READY && driver_check(progress, "cuStreamQuery", err))
            return -1;
        ncclResult_t state = ncclSuccess;
        if (gpu.comm && (LIBNCCL(err, CommGetAsyncError, gpu.comm, &state) ||
                         libnccl_check(state, "NCCL failed in the background", err)))
            return -1;
        if (progress == CUDA_SUCCESS)
            return 0;
        sched_yield(); /* NCCL's proxy thread may need this CPU */
    }
}

int custream_graph_begin(struct error *err)
{
    /* Thread-local, because NCCL's own threads allocate when they connect during a capture. */
    return DRIVER(err, StreamBeginCapture, gpu.stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
}

int custream_graph_end(struct error *err)
{
    if (DRIVER(err, StreamEndCapture, gpu.stream, &graph))
        return -1;
    return DRIVER(err, GraphInstantiateWithFlags, &executable, graph, 0);
}

int custream_graph_launch(struct error *err)
{
    return DRIVER(err, GraphLaunch, executable, gpu.stream);
}

int custream_graph_free(struct error *err)
{
    if (graph && (DRIVER(err, GraphExecDestroy, executable) || DRIVER(err, GraphDestroy, graph)))
        return -1;
    graph = NULL;
    return 0;
}

int custream_marks_reserve(int count, struct error *err)
{
    while (mark_count < (size_t)count)
        if (DRIVER(err, EventCreate, APPEND(marks, mark_count), CU_EVENT_DEFAULT))
            return -1;
    return 0;
}

int custream_mark(int index, struct error *err)
{
    return DRIVER(err, EventRecord, marks[index], gpu.stream);
}

int custream_marks_elapsed(int from, int to, int64_t *elapsed, struct error *err)
{
    float milliseconds;
    if (DRIVER(err, EventElapsedTime, &milliseconds, marks[from], marks[to]))
        return -1;
    *elapsed = llround((double)milliseconds * MILLISECOND);
    return 0;
}

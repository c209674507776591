/* Gathers a thread's calls into batches, and puts those on their stream. */
#include <stdlib.h>
#include <string.h>

#include "tests/standin/nccl/library.h"
#include "tests/standin/trace.h"

/* The header gives these no prototypes in C. */
ncclResult_t ncclGroupStart(void);
ncclResult_t ncclGroupEnd(void);

static _Thread_local struct group {
    int depth;
    ncclResult_t failure;
    struct ncclComm *comm;
    CUstream stream;
    struct operation *operations;
    size_t count;
} open_group;

static ncclResult_t group_submit(const struct group *group)
{
    struct ncclComm *comm = group->comm;
    int unmatched = 0;
    for (size_t i = 0; i < group->count; i++) {
        const struct operation *operation = &group->operations[i];
        if (operation->data.call.root == comm->rank)
            unmatched += (operation->kind == SEND) - (operation->kind == RECV);
    }
    if (unmatched)
        return FAIL(ncclInvalidUsage, "a send to self and its receive must be in one group");

    size_t bytes = group->count * sizeof(struct operation);
    struct batch *batch = xcalloc(1, sizeof(*batch) + bytes);
    *batch = (struct batch){{.run = fabric_run, .graphs = &comm->graphs}, comm, group->count};
    memcpy(batch->operations, group->operations, bytes);
    /* NCCL orders a communicator's work even across streams. */
    if (comm->queue && comm->queue != group->stream->queue)
        queue_wait(comm->queue);
    comm->queue = group->stream->queue;
    stream_submit(group->stream, &batch->work);
    return ncclSuccess;
}

ncclResult_t group_add(struct ncclComm *comm, CUstream stream, const struct operation *operation)
{
    struct group *group = &open_group;
    if (!group->depth) {
        struct operation alone = *operation;
        return group_submit(
            &(struct group){.comm = comm, .stream = stream, .operations = &alone, .count = 1});
    }
    if (group->count && (group->comm != comm || group->stream != stream))
        return FAIL(ncclInvalidUsage, "the stand-in takes one communicator and stream to a group");
    group->comm = comm;
    group->stream = stream;
    *APPEND(group->operations, group->count) = *operation;
    return ncclSuccess;
}

ncclResult_t group_note(ncclResult_t result)
{
    if (result && open_group.depth)
        open_group.failure = result;
    return result;
}

bool group_is_open(void)
{
    return open_group.depth > 0;
}

ncclResult_t ncclGroupStart(void)
{
    TRACE("ncclGroupStart");
    open_group.depth++;
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd(void)
{
    TRACE("ncclGroupEnd");
    struct group *group = &open_group;
    if (!group->depth)
        return FAIL(ncclInvalidUsage, "ncclGroupEnd: not in a group call.");
    if (--group->depth)
        return ncclSuccess;
    ncclResult_t result = group->failure;
    if (!result && group->count)
        result = group_submit(group);
    free(group->operations);
    *group = (struct group){0};
    return result;
}

/* Misuses the stand-ins in the one way that its argument names, and prints what came of it, so that
 * tests can show that they are as strict and as awkward as they claim. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cuda.h>
#include <nccl.h>

#include "proto/base.h"

enum { BYTES = 4096, FLOATS = BYTES / sizeof(float) };

#define MUST(call) ((call) ? (fprintf(stderr, "probe: %s failed\n", #call), _exit(9)) : (void)0)
/* Calls that depend on the version exist only for dlsym. */
#define FOUND(name) ((__typeof__(name) *)dlsym(RTLD_DEFAULT, #name))

static int rank, ranks = 1;
static CUstream stream;
static ncclUniqueId id;
static ncclComm_t comm;
static void *buffer;

static void open_device(int device)
{
    CUcontext context;
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, device));
    MUST(cuCtxSetCurrent(context));
    MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    MUST(FOUND(ncclMemAlloc)(&buffer, BYTES));
}

static int init(void)
{
    return ncclCommInitRankConfig(&comm, ranks, id, rank, NULL);
}

/* Becomes two ranks, of which the second prints nothing. */
static int init_pair(int second_device)
{
    int ends[2];
    MUST(pipe(ends));
    ranks = 2;
    rank = fork() == 0;
    open_device(rank ? second_device : 0);
    if (rank)
        MUST(read(ends[0], &id, sizeof(id)) != sizeof(id));
    else
        MUST(ncclGetUniqueId(&id) || write(ends[1], &id, sizeof(id)) != sizeof(id));
    return init();
}

static int all_reduce(size_t offset, size_t count)
{
    return ncclAllReduce(buffer, (char *)buffer + offset, count, ncclFloat, ncclSum, comm, stream);
}

static int first_byte(CUstream through)
{
    unsigned char byte;
    MUST(cuMemcpyDtoHAsync(&byte, (CUdeviceptr)buffer, 1, through));
    return byte;
}

static int finish(void)
{
    ncclResult_t state = ncclSuccess;
    while (!state && cuStreamQuery(stream) == CUDA_ERROR_NOT_READY)
        MUST(ncclCommGetAsyncError(comm, &state));
    return state;
}

static int proper_use(void)
{
    return all_reduce(0, FLOATS) || finish() || ncclCommDestroy(comm) || FOUND(ncclMemFree)(buffer);
}

static int host_touch(void)
{
    return *(volatile char *)buffer;
}

static int new_memory(void)
{
    return first_byte(stream);
}

static int copy_past_end(void)
{
    return cuMemsetD8((CUdeviceptr)buffer + 1, 0, BYTES);
}

static int finishes_later(void)
{
    MUST(all_reduce(0, FLOATS));
    return cuStreamQuery(stream);
}

/* The null stream's copy overtakes a collective that a fault has made hang. */
static int unordered(void)
{
    MUST(all_reduce(0, FLOATS) || cuMemsetD8Async((CUdeviceptr)buffer, 7, BYTES, stream));
    return first_byte(NULL);
}

static void *query(void *result)
{
    *(int *)result = cuStreamQuery(stream);
    return NULL;
}

static int other_thread(void)
{
    int result;
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, query, &result) || pthread_join(thread, NULL));
    return result;
}

static int capture_null_stream(void)
{
    return cuStreamBeginCapture(NULL, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

static int wait_in_capture(void)
{
    CUgraph graph;
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL) || !cuStreamQuery(stream));
    return cuStreamEndCapture(stream, &graph);
}

static int unrecorded_event(void)
{
    CUevent event;
    float elapsed;
    MUST(cuEventCreate(&event, 0));
    return cuEventElapsedTime(&elapsed, event, event);
}

static int new_ptx(void)
{
    CUmodule module;
    return cuModuleLoadData(&module, "\n.version 9.0\n.target sm_75\n");
}

static int host_buffer(void)
{
    float value = 0;
    return ncclAllReduce(&value, &value, 1, ncclFloat, ncclSum, comm, stream);
}

static int count_past_end(void)
{
    return all_reduce(0, FLOATS + 1);
}

static int overlap(void)
{
    return all_reduce(4, 2);
}

static int bad_root(void)
{
    return ncclBroadcast(buffer, buffer, 1, ncclFloat, 1, comm, stream);
}

static int fp8(void)
{
    return ncclAllReduce(buffer, buffer, 1, (ncclDataType_t)10, ncclSum, comm, stream);
}

static int op_of_other_type(void)
{
    ncclRedOp_t op;
    MUST(ncclRedOpCreatePreMulSum(&op, &(int){2}, ncclInt32, ncclScalarHostImmediate, comm));
    return ncclAllReduce(buffer, buffer, 1, ncclFloat, op, comm, stream);
}

static int lone_send(void)
{
    return ncclSend(buffer, 1, ncclFloat, 0, comm, stream);
}

static int has_alltoall(void)
{
    return dlsym(RTLD_DEFAULT, "ncclAlltoAll") != NULL;
}

static int destroy_under_graph(void)
{
    CUgraph graph;
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL) || all_reduce(0, FLOATS) ||
         cuStreamEndCapture(stream, &graph));
    return ncclCommDestroy(comm);
}

static int destroy_registered(void)
{
    void *handle;
    MUST(FOUND(ncclCommRegister)(comm, buffer, BYTES, &handle));
    return ncclCommDestroy(comm);
}

static int free_registered(void)
{
    MUST(!destroy_registered());
    return FOUND(ncclMemFree)(buffer);
}

static int use_destroyed(void)
{
    MUST(ncclCommDestroy(comm));
    return all_reduce(0, FLOATS);
}

static int pair_on_one_gpu(void)
{
    return init_pair(0);
}

static int pair_disagrees(void)
{
    MUST(init_pair(1) || all_reduce(0, 8 + rank));
    return finish();
}

static int pair_mismatches_send(void)
{
    MUST(init_pair(1));
    MUST(rank ? ncclSend(buffer, 8, ncclInt32, 0, comm, stream)
              : ncclRecv(buffer, 8, ncclFloat, 1, comm, stream));
    return finish();
}

#define CASE(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }

static const struct {
    const char *name;
    int (*run)(void);
} cases[] = {
    CASE(proper_use),
    CASE(host_touch),
    CASE(new_memory),
    CASE(copy_past_end),
    CASE(finishes_later),
    CASE(unordered),
    CASE(other_thread),
    CASE(capture_null_stream),
    CASE(wait_in_capture),
    CASE(unrecorded_event),
    CASE(new_ptx),
    CASE(host_buffer),
    CASE(count_past_end),
    CASE(overlap),
    CASE(bad_root),
    CASE(fp8),
    CASE(op_of_other_type),
    CASE(lone_send),
    CASE(has_alltoall),
    {"id_again", init},
    CASE(destroy_under_graph),
    CASE(destroy_registered),
    CASE(free_registered),
    CASE(use_destroyed),
    CASE(pair_on_one_gpu),
    CASE(pair_disagrees),
    CASE(pair_mismatches_send),
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < ARRAY_LEN(cases); i++) {
        if (strcmp(argv[1], cases[i].name) != 0)
            continue;
        if (strncmp(argv[1], "pair", 4) != 0) {
            open_device(0);
            MUST(ncclGetUniqueId(&id) || init());
        }
        int result = cases[i].run();
        if (rank == 0)
            dprintf(STDOUT_FILENO, "%d %s\n", result, ncclGetLastError(NULL));
        /* Without flushing, as when a worker is killed. */
        _exit(0);
    }
    fprintf(stderr, "usage: standin-probe CASE\n");
    return 2;
}

/* Misuses the Ascend stand-ins in the one way that its argument names, and prints the result and
 * the report, so that tests can show that they are as strict and as awkward as they claim. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "proto/base.h"
#include "tests/standin/ascend/interface.h"

enum { BYTES = 4096, FLOATS = BYTES / sizeof(float) };

static aclrtStream stream;
static HcclRootInfo info;
static HcclComm comm;
static char *buffer, host[BYTES];

static int reduce(void *send, void *recv, uint64_t count, HcclDataType type, HcclReduceOp op)
{
    return HcclAllReduce(send, recv, count, type, op, comm, stream);
}

static int sum(void *send, void *recv, uint64_t count)
{
    return reduce(send, recv, count, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_SUM);
}

static int first_byte(void)
{
    return aclrtMemcpy(host, BYTES, buffer, 1, ACL_MEMCPY_DEVICE_TO_HOST) ?: (unsigned char)*host;
}

static int send_to_self(uint64_t count)
{
    HcclSendRecvItem item = {HCCL_SEND, buffer, count, HCCL_DATA_TYPE_FP32, 0};
    return HcclBatchSendRecv(&item, 1, comm, stream);
}

static void *allocate_elsewhere(void *result)
{
    void *memory;
    *(int *)result = aclrtMalloc(&memory, 1, ACL_MEM_MALLOC_HUGE_FIRST);
    return NULL;
}

static int in_other_thread(void)
{
    int result = 0;
    pthread_t thread;
    return pthread_create(&thread, NULL, allocate_elsewhere, &result) ?: pthread_join(thread, NULL) ?: result;
}

#define CASE(name, result)                                                                         \
    if (strcmp(which, name) == 0)                                                                  \
    return (result)

static int misuse_runtime(const char *which)
{
    CASE("init_again", aclInit(NULL));
    CASE("new_memory", first_byte());
    CASE("host_touch", *(volatile char *)buffer);
    CASE("other_thread", in_other_thread());
    CASE("small_destination", aclrtMemcpy(buffer, 1, host, 2, ACL_MEMCPY_HOST_TO_DEVICE));
    CASE("wrong_kind", aclrtMemcpy(buffer, 1, host, 1, ACL_MEMCPY_DEVICE_TO_HOST));
    CASE("unordered", aclrtMemset(buffer + 8, 8, 0, 8) ?: sum(buffer + 8, buffer, 2) ?: first_byte());
    CASE("free_in_use", sum(buffer, buffer, 2) ?: aclrtFree(buffer));
    return -1;
}

static int misuse_hccl(const char *which)
{
    const uint64_t one = 1, zero = 0;
    const HcclDataType fp32 = HCCL_DATA_TYPE_FP32;
    CASE("proper_use", sum(buffer, buffer, FLOATS) ?: aclrtSynchronizeStream(stream));
    CASE("host_buffer", sum(host, buffer, FLOATS));
    CASE("count_past_end", sum(buffer, buffer, FLOATS + 1));
    CASE("unaligned", sum(buffer + 1, buffer + 1, 1));
    CASE("overlap", sum(buffer, buffer + 4, 2));
    CASE("null_stream", HcclBroadcast(buffer, 1, fp32, 0, comm, NULL));
    CASE("bad_root", HcclBroadcast(buffer, 1, fp32, 1, comm, stream));
    CASE("sum_of_double", reduce(buffer, buffer, 1, HCCL_DATA_TYPE_FP64, HCCL_REDUCE_SUM));
    CASE("prod_of_int16", reduce(buffer, buffer, 1, HCCL_DATA_TYPE_INT16, HCCL_REDUCE_PROD));
    CASE("alltoall_in_place", HcclAlltoAll(buffer, 1, fp32, buffer, 1, fp32, comm, stream));
    CASE("alltoallv_in_place",
         HcclAlltoAllV(buffer, &one, &zero, fp32, buffer, &one, &one, fp32, comm, stream));
    CASE("alltoallvc_in_place", HcclAlltoAllVC(buffer, &one, fp32, buffer, fp32, comm, stream));
    CASE("gatherv", HcclAllGatherV(buffer, 1, buffer + 4, &one, &zero, fp32, comm, stream));
    CASE("gatherv_in_place", HcclAllGatherV(buffer, 1, buffer, &one, &zero, fp32, comm, stream));
    CASE("gatherv_miscounted",
         HcclAllGatherV(buffer, 2, buffer + 8, &one, &zero, fp32, comm, stream));
    CASE("scatterv_prod", HcclReduceScatterV(buffer, &one, &zero, buffer + 4, 1, fp32,
                                             HCCL_REDUCE_PROD, comm, stream));
    CASE("lone_send", send_to_self(1));
    CASE("empty_item", send_to_self(0));
    CASE("info_again", HcclCommInitRootInfo(1, &info, 0, &comm));
    CASE("destroy_in_use", sum(buffer, buffer, 2) ?: (int)HcclCommDestroy(comm));
    CASE("use_destroyed", (int)HcclCommDestroy(comm) ?: sum(buffer, buffer, 1));
    return misuse_runtime(which);
}

int main(int argc, char **argv)
{
    if (argc != 2 || aclInit(NULL) || aclrtSetDevice(0) || aclrtCreateStream(&stream) ||
        aclrtMalloc((void **)&buffer, BYTES, ACL_MEM_MALLOC_HUGE_FIRST) || HcclGetRootInfo(&info) ||
        HcclCommInitRootInfo(1, &info, 0, &comm))
        return 2;
    int result = misuse_hccl(argv[1]);
    dprintf(STDOUT_FILENO, "%d %s\n", result, aclGetRecentErrMsg() ?: "");
    _exit(0);
}

/* Root info, and the communicators that are made from it. */
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "tests/standin/ascend/hccl.h"
#include "tests/standin/memory.h"

/* The last bytes depend on the rest, so root info that was cut short or altered is noticed. */
struct __attribute__((packed)) root_info {
    struct comm_id transport;
    unsigned char random[HCCL_ROOT_INFO_BYTES - COMM_ID_BYTES - sizeof(uint64_t)];
    uint64_t sum;
};

static struct communicator *communicators;
static struct rendezvous *rendezvous;
static uint64_t *used;
static size_t used_count;

static HcclResult hccl_comm_need_device(void)
{
    return runtime_need_device() ? HCCL_E_RUNTIME : HCCL_SUCCESS;
}

HcclResult hccl_comm_check(HcclComm handle)
{
    CHECK(hccl_comm_need_device());
    for (const struct communicator *comm = communicators; comm; comm = comm->next)
        if (comm == handle && comm->device == runtime_device())
            return HCCL_SUCCESS;
    return FAIL(HCCL_E_PTR, "not a communicator of this device, or destroyed");
}

/* HCCL_IF_IP outranks HCCL_SOCKET_IFNAME. With neither, loopback. */
static HcclResult hccl_comm_interface(struct lockstep_interface *interface)
{
    const char *address = getenv("HCCL_IF_IP"), *list = getenv("HCCL_SOCKET_IFNAME");
    if (address)
        snprintf(interface->address, sizeof(interface->address), "%s", address);
    else if (!lockstep_find_interface(list && *list != '^' ? list : "=lo", interface))
        return FAIL(HCCL_E_PARA, "EI0001: no interface matches HCCL_SOCKET_IFNAME");
    return HCCL_SUCCESS;
}

HcclResult HcclGetRootInfo(HcclRootInfo *rootInfo)
{
    TRACE("HcclGetRootInfo");
    CHECK(hccl_comm_need_device());
    struct root_info info = {0};
    if (FAULT_HAS(fault_visit((struct fault_site){AT_ID, -1, -1, -1, false}), FAULT_ERROR) ||
        getrandom(info.random, 16, 0) < 0)
        return FAIL(HCCL_E_INTERNAL, "injected error");
    if (!knobs.dry) {
        struct lockstep_interface interface;
        struct error err;
        CHECK(hccl_comm_interface(&interface));
        rendezvous_close(rendezvous);
        if (!(rendezvous = rendezvous_open(interface.address, &info.transport, &err)))
            return FAIL(HCCL_E_TCP_CONNECT, "%s", err.text);
    }
    info.sum = knobs_hash(&info, offsetof(struct root_info, sum));
    memcpy(rootInfo, &info, sizeof(*rootInfo));
    return HCCL_SUCCESS;
}

static HcclResult hccl_comm_use(const struct root_info *info)
{
    if (info->sum != knobs_hash(info, offsetof(struct root_info, sum)))
        return FAIL(HCCL_E_PARA, "the root info is not what HcclGetRootInfo made");
    for (size_t i = 0; i < used_count; i++)
        if (used[i] == info->sum)
            return FAIL(HCCL_E_PARA, "root info serves one communicator, and this has");
    *APPEND(used, used_count) = info->sum;
    return HCCL_SUCCESS;
}

static HcclResult hccl_comm_join(struct party *party, const struct root_info *info)
{
    struct lockstep_interface interface;
    struct error err;
    CHECK(hccl_comm_interface(&interface));
    struct comm_setup setup = {
        .rank = party->rank, .ranks = party->ranks, .address = interface.address};
    if (!(party->transport = comm_connect(&info->transport, &setup, &err)))
        return FAIL(err.induced ? HCCL_E_TCP_TRANSFER : HCCL_E_TCP_CONNECT, "%s", err.text);

    uint64_t own = knobs.host + runtime_device(), *all = xcalloc(party->ranks, sizeof(*all));
    struct comm_call call = {&own, all, 1, TYPE_UINT64, OP_NONE, 0};
    HcclResult result = comm_collective(party->transport, ALL_GATHER, &call, &err)
                            ? FAIL(HCCL_E_TCP_TRANSFER, "%s", err.text)
                            : HCCL_SUCCESS;
    for (int rank = 0; rank < party->ranks && !result; rank++)
        if (rank != party->rank && all[rank] == own)
            result = FAIL(HCCL_E_PARA, "rank %d and rank %d are on one NPU", party->rank, rank);
    free(all);
    return result;
}

HcclResult HcclCommInitRootInfo(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                HcclComm *comm)
{
    TRACE("HcclCommInitRootInfo rank=%u ranks=%u", rank, nRanks);
    CHECK(hccl_comm_need_device());
    if (rank >= nRanks)
        return FAIL(HCCL_E_PARA, "rank %u is not among %u", rank, nRanks);
    CHECK(hccl_comm_use((const struct root_info *)rootInfo));
    struct communicator made = {
        communicators, {NULL, (int)rank, (int)nRanks}, runtime_device(), NULL};
    if (FAULT_HAS(fault_visit((struct fault_site){AT_COMM, rank, made.device, -1, false}),
                  FAULT_ERROR))
        return FAIL(HCCL_E_INTERNAL, "injected error");
    size_t buffer_bytes = strtoul(getenv("HCCL_BUFFSIZE") ?: "200", NULL, 10) << 20;
    if (knobs.dry && !(made.buffers = memory_allocate(made.device, 2 * buffer_bytes)))
        return FAIL(HCCL_E_OOM, "no room for two buffers of HCCL_BUFFSIZE");
    if (!knobs.dry)
        CHECK(hccl_comm_join(&made.party, (const struct root_info *)rootInfo));
    *comm = communicators = memcpy(xcalloc(1, sizeof(made)), &made, sizeof(made));
    return HCCL_SUCCESS;
}

HcclResult HcclCommDestroy(HcclComm comm)
{
    struct communicator *gone = comm, **link = &communicators;
    TRACE("HcclCommDestroy");
    CHECK(hccl_comm_check(comm));
    if (queue_any_busy())
        return FAIL(HCCL_E_INTERNAL, "HcclCommDestroy waits for nothing, and work is queued");
    if (FAULT_HAS(
            fault_visit((struct fault_site){AT_DESTROY, gone->party.rank, gone->device, -1, false}),
            FAULT_ERROR))
        return FAIL(HCCL_E_INTERNAL, "injected error");
    while (*link != gone)
        link = &(*link)->next;
    *link = gone->next;
    comm_close(gone->party.transport);
    if (gone->buffers)
        memory_free(gone->buffers);
    free(gone);
    return HCCL_SUCCESS;
}

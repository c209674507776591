/* Ids, and the meeting of the ranks that hold one. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "tests/standin/nccl/library.h"
#include "tests/standin/trace.h"

/* The last bytes depend on the rest, so an id that was cut short or altered is noticed. */
struct id {
    struct comm_id transport;
    unsigned char random[NCCL_UNIQUE_ID_BYTES - COMM_ID_BYTES - sizeof(uint64_t)];
    uint64_t sum;
};

/* The ids that this process has made or used. */
static struct known {
    uint64_t sum;
    struct rendezvous *rendezvous;
    bool used;
} * known;
static size_t known_count;

struct introduction {
    uint64_t host, ids;
    int physical, capability;
};

/* Loopback, unless NCCL_SOCKET_IFNAME names interfaces. One that only excludes names none. */
static ncclResult_t bootstrap_address(char address[INET_ADDRSTRLEN])
{
    const char *list = getenv("NCCL_SOCKET_IFNAME");
    if (!list || !*list || *list == '^')
        list = "=lo";
    else
        log_under("ENV", "NCCL_SOCKET_IFNAME set by environment to %s", list);
    struct lockstep_interface found;
    if (!lockstep_find_interface(list, &found))
        return FAIL(ncclInvalidUsage, "Bootstrap : no socket interface found");
    memcpy(address, found.address, sizeof(found.address));
    log_under("BOOTSTRAP", "Bootstrap: Using %s:%s<0>", found.name, address);
    return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *uniqueId)
{
    TRACE("ncclGetUniqueId");
    if (FAULT_HAS(fault_visit((struct fault_site){AT_ID, -1, -1, -1, false}), FAULT_ERROR))
        return FAIL(ncclSystemError, "injected error");
    struct id id = {0};
    if (getrandom(id.random, sizeof(id.random), 0) < 0)
        return FAIL(ncclSystemError, "Call to getrandom failed");
    struct rendezvous *rendezvous = NULL;
    if (!knobs.dry) {
        char address[INET_ADDRSTRLEN];
        struct error err;
        CHECK(bootstrap_address(address));
        if (!(rendezvous = rendezvous_open(address, &id.transport, &err)))
            return FAIL(ncclSystemError, "%s", err.text);
    }
    id.sum = knobs_hash(&id, offsetof(struct id, sum));
    *APPEND(known, known_count) = (struct known){id.sum, rendezvous, false};
    memcpy(uniqueId, &id, sizeof(*uniqueId));
    return ncclSuccess;
}

static ncclResult_t bootstrap_use(const ncclUniqueId *given)
{
    struct id id;
    memcpy(&id, given, sizeof(id));
    if (id.sum != knobs_hash(&id, offsetof(struct id, sum)))
        return FAIL(ncclInvalidArgument, "the id is not one that ncclGetUniqueId made");
    size_t i = 0;
    while (i < known_count && known[i].sum != id.sum)
        i++;
    if (i == known_count)
        APPEND(known, known_count)->sum = id.sum;
    if (known[i].used)
        return FAIL(ncclInvalidUsage, "an id serves one communicator, and this one has");
    known[i].used = true;
    return ncclSuccess;
}

static ncclResult_t bootstrap_compare(struct ncclComm *comm, const struct introduction *all)
{
    const struct introduction *own = &all[comm->rank];
    for (int rank = 0; rank < comm->ranks; rank++) {
        if (all[rank].ids != own->ids)
            return FAIL(ncclInvalidUsage, "rank %d and rank %d have different lists of ids",
                        comm->rank, rank);
        if (rank != comm->rank && all[rank].host == own->host &&
            all[rank].physical == own->physical)
            return FAIL(ncclInvalidUsage,
                        "Duplicate GPU detected : rank %d and rank %d both on CUDA device %d",
                        comm->rank, rank, own->physical);
        comm->least_capability = MIN(comm->least_capability, all[rank].capability);
    }
    return ncclSuccess;
}

static ncclResult_t bootstrap_introduce(struct ncclComm *comm, uint64_t ids)
{
    struct introduction own = {knobs.host, ids, comm->context->physical, knobs.capability};
    struct introduction *all = xcalloc(comm->ranks, sizeof(*all));
    struct comm_call call = {&own, all, sizeof(own), TYPE_UINT8, OP_NONE, 0};
    struct error err;
    ncclResult_t result = comm_collective(comm->transport, ALL_GATHER, &call, &err)
                              ? FAIL(ncclRemoteError, "%s", err.text)
                              : bootstrap_compare(comm, all);
    uint64_t *hosts = xcalloc(comm->ranks, sizeof(*hosts));
    for (int rank = 0; rank < comm->ranks; rank++)
        hosts[rank] = all[rank].host;
    if (result == ncclSuccess)
        story_tell(comm, hosts);
    free(hosts);
    free(all);
    return result;
}

ncclResult_t bootstrap_join(struct ncclComm *comm, const ncclUniqueId *ids, int id_count)
{
    for (int i = 0; i < id_count; i++)
        CHECK(bootstrap_use(&ids[i]));
    comm->least_capability = knobs.capability;
    if (knobs.dry)
        return ncclSuccess;

    char address[INET_ADDRSTRLEN];
    CHECK(bootstrap_address(address));
    struct error err;
    struct comm_setup setup = {.rank = comm->rank, .ranks = comm->ranks, .address = address};
    comm->transport = comm_connect((const struct comm_id *)ids, &setup, &err);
    if (!comm->transport)
        return FAIL(err.induced ? ncclRemoteError : ncclSystemError, "%s", err.text);
    for (size_t i = 0; i < known_count; i++) {
        if (known[i].used) {
            rendezvous_close(known[i].rendezvous);
            known[i].rendezvous = NULL;
        }
    }
    return bootstrap_introduce(comm, knobs_hash(ids, id_count * sizeof(*ids)));
}

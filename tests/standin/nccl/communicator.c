/* A communicator's life, and the ops that belong to one. */
#include <string.h>

#include "tests/standin/memory.h"
#include "tests/standin/nccl/library.h"
#include "tests/standin/trace.h"

/* The device memory that a communicator takes for itself. */
enum { OVERHEAD = 2 << 20 };

static const char COMMUNICATOR[] = "communicator";

ncclResult_t ncclGetVersion(int *version)
{
    *version = knobs.nccl_version;
    return ncclSuccess;
}

ncclResult_t communicator_check(const struct ncclComm *comm)
{
    if (!handle_is(comm, COMMUNICATOR))
        return FAIL(ncclInvalidArgument, "not a communicator, or one that has been destroyed");
    return ncclSuccess;
}

static struct fault_effect communicator_visit(const struct ncclComm *comm, enum fault_place place)
{
    return fault_visit((struct fault_site){place, comm->rank, comm->context->physical, -1, false});
}

static ncclResult_t communicator_init(ncclComm_t *made, int ranks, int rank, int id_count,
                                      ncclUniqueId *ids, ncclConfig_t *config)
{
    CUcontext context;
    if (device_context(&context) || graph_forbid(NULL))
        return FAIL(ncclUnhandledCudaError, "needs a current context, and no capture");
    log_version(rank);
    if (rank < 0 || rank >= ranks || id_count < 1 || id_count > ranks)
        return FAIL(ncclInvalidArgument, "Invalid rank requested : %d/%d, with %d ids", rank, ranks,
                    id_count);
    CHECK(config_check(config));

    struct ncclComm *comm = handle_new(COMMUNICATOR, sizeof(*comm));
    comm->rank = rank;
    comm->ranks = ranks;
    comm->context = context;
    comm->does_nothing = knobs.dry && !knobs.op_ns && !trace_file && !fault_any();
    if (FAULT_HAS(communicator_visit(comm, AT_COMM), FAULT_ERROR))
        return FAIL(ncclSystemError, "injected error");
    CHECK(bootstrap_join(comm, ids, id_count));
    if (!(comm->overhead = memory_allocate(context->physical, OVERHEAD)))
        return FAIL(ncclUnhandledCudaError, "Cuda failure 2 'out of memory'");
    log_info("comm %p rank %d nranks %d cudaDev %d - Init COMPLETE", (void *)comm, rank, ranks,
             context->ordinal);
    *made = comm;
    return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank,
                                    ncclConfig_t *config)
{
    TRACE("ncclCommInitRankConfig rank=%d ranks=%d", rank, nranks);
    return communicator_init(comm, nranks, rank, 1, &commId, config);
}

static ncclResult_t communicator_init_scalable(ncclComm_t *comm, int ranks, int rank, int id_count,
                                               ncclUniqueId *ids, ncclConfig_t *config)
{
    TRACE("ncclCommInitRankScalable rank=%d ranks=%d ids=%d", rank, ranks, id_count);
    return communicator_init(comm, ranks, rank, id_count, ids, config);
}
EXPORT_SINCE(22300, ncclCommInitRankScalable, communicator_init_scalable);

ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    if (!comm)
        return ncclSuccess;
    CHECK(communicator_check(comm));
    TRACE("ncclCommDestroy");
    if (comm->graphs || comm->registrations || group_is_open())
        return FAIL(ncclInvalidUsage, "graphs, registrations and groups must end before their "
                                      "communicator does");
    if (FAULT_HAS(communicator_visit(comm, AT_DESTROY), FAULT_ERROR))
        return FAIL(ncclSystemError, "injected error");
    CHECK(fabric_meet(comm, DESTROY));
    comm_close(comm->transport);
    memory_free(comm->overhead);
    comm->handle.kind = NULL;
    log_info("comm %p rank %d nranks %d cudaDev %d - Destroy COMPLETE", (void *)comm, comm->rank,
             comm->ranks, comm->context->ordinal);
    return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *asyncError)
{
    CHECK(communicator_check(comm));
    *asyncError = comm->async_error;
    return ncclSuccess;
}

ncclResult_t ncclRedOpCreatePreMulSum(ncclRedOp_t *op, void *scalar, ncclDataType_t datatype,
                                      ncclScalarResidence_t residence, ncclComm_t comm)
{
    CHECK(communicator_check(comm));
    int type = enqueue_type(datatype);
    if (type < 0 || residence != ncclScalarHostImmediate)
        return FAIL(ncclInvalidArgument, "needs a known type, and a scalar on the host");
    for (size_t i = 0; i < ARRAY_LEN(comm->premuls); i++) {
        struct premul *premul = &comm->premuls[i];
        if (premul->live)
            continue;
        *premul = (struct premul){.live = true, .type = type};
        memcpy(&premul->factor, scalar, datatypes[type].size);
        *op = ncclNumOps + i;
        TRACE("ncclRedOpCreatePreMulSum # type=%s", datatypes[type].name);
        return ncclSuccess;
    }
    return FAIL(ncclInvalidUsage, "so many ops are alive that they must be leaking");
}

ncclResult_t ncclRedOpDestroy(ncclRedOp_t op, ncclComm_t comm)
{
    CHECK(communicator_check(comm));
    size_t i = (size_t)op - ncclNumOps;
    if (i >= ARRAY_LEN(comm->premuls) || !comm->premuls[i].live)
        return FAIL(ncclInvalidArgument, "operator unknown to this communicator");
    comm->premuls[i].live = false;
    return ncclSuccess;
}

/* A communicator's configuration, as each version of NCCL reads it. */
#include <stdlib.h>
#include <string.h>

#include "tests/standin/nccl/library.h"
#include "tests/standin/trace.h"

/* The layout is spelt out because the headers at hand may be older than the version pretended. */
struct config {
    size_t size;
    unsigned magic, version;
    int blocking, cgaClusterSize, minCTAs, maxCTAs;
    const char *netName;
    int splitShare, trafficClass;
    const char *commName;
    int collnetEnable, CTAPolicy, shrinkShare, nvlsCTAs, nChannelsPerNetPeer, nvlinkCentricSched;
    int graphUsageMode, numRmaCtx, maxP2pPeers;
};

#define FIELD(name, since, min, max)                                                               \
    {                                                                                              \
#name, offsetof(struct config, name), since, min, max                                      \
    }

static const struct field {
    const char *name;
    size_t offset;
    int since, min, max;
} fields[] = {
    FIELD(blocking, 21400, 1, 1), /* the real one also takes 0, which is not imitated */
    FIELD(cgaClusterSize, 21700, 0, INT_MAX),
    FIELD(minCTAs, 21700, 1, INT_MAX),
    FIELD(maxCTAs, 21700, 1, INT_MAX),
    FIELD(splitShare, 21800, 0, 1),
    FIELD(trafficClass, 22600, INT_MIN, INT_MAX),
    FIELD(collnetEnable, 22700, 0, 1),
    FIELD(CTAPolicy, 22700, 0, 3),
    FIELD(shrinkShare, 22700, 0, 1),
    FIELD(nvlsCTAs, 22700, 1, INT_MAX),
    FIELD(nChannelsPerNetPeer, 22800, 1, 64),
    FIELD(nvlinkCentricSched, 22800, 0, 1),
    FIELD(graphUsageMode, 22900, 0, 2),
    FIELD(numRmaCtx, 22900, 0, INT_MAX),
    FIELD(maxP2pPeers, 23000, 1, INT_MAX),
};

static int config_max(const struct field *field)
{
    if (field->offset != offsetof(struct config, CTAPolicy) || knobs.nccl_version >= 22900)
        return field->max;
    return knobs.nccl_version >= 22800 ? 2 : 1;
}

ncclResult_t config_check(const void *config)
{
    const char *blocking = getenv("NCCL_COMM_BLOCKING");
    if (blocking && strcmp(blocking, "0") == 0)
        return FAIL(ncclInvalidUsage, "the stand-in has no non-blocking communicators");
    const struct config *given = config;
    if (!given)
        return ncclSuccess;
    if (given->magic != 0xcafebeef)
        return FAIL(ncclInvalidArgument, "the config did not come from NCCL_CONFIG_INITIALIZER");
    for (const struct field *field = fields; field < fields + ARRAY_LEN(fields); field++) {
        /* A field that either side is too old for is ignored without a word. */
        if (field->offset + sizeof(int) > given->size ||
            field->since > MIN(given->version, knobs.nccl_version))
            continue;
        int value = *(const int *)((const char *)given + field->offset);
        if (value == NCCL_CONFIG_UNDEF_INT)
            continue;
        if (value < field->min || value > config_max(field))
            return FAIL(ncclInvalidArgument, "Invalid config %s attribute value %d", field->name,
                        value);
        TRACE("config %s=%d", field->name, value);
    }
    return ncclSuccess;
}

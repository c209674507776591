#include "coord/judge/causes.h"

#include <string.h>

#include "coord/judge/log_facts.h"

enum setting {
    NETWORK = 1, /* GPUs on several hosts */
    ONE_HOST = 2,
    TCP = 4,    /* the cpu backend, across hosts */
    MEMORY = 8, /* the cpu backend, within one */
    ASCEND = 16,
};

static const struct cause {
    unsigned settings;
    double from, to; /* the percentages of the peak at which it is usual; 0, 0 for none */
    const char *findings[4];
    const char *text;
} causes[] = {
    {NETWORK,
     0,
     30,
     {"socket-fallback", "transport-mismatch"},
     "a fallback to sockets: NCCL_IB_DISABLE, wrong names in NCCL_IB_HCA, or no RDMA device in the "
     "container"},
    {NETWORK | TCP,
     0,
     30,
     {"wrong-interface", "ifname-not-found"},
     "traffic on a slow interface: choose the right one with --net"},
    {NETWORK, 30, 58, {"missing-hca"}, "NICs that are down, or left out of NCCL_IB_HCA"},
    {NETWORK | TCP | ASCEND, 0, 58, {"link-rate"}, "a port that came up at a lower rate"},
    {NETWORK, 30, 58, {NULL}, "rails that are miswired"},
    {NETWORK,
     30,
     58,
     {"unused-gpus"},
     "only some GPUs taking part, which leaves the others' NICs idle"},
    {NETWORK, 45, 80, {"pcie-link"}, "PCIe generation or width (400G needs Gen5 x16)"},
    {NETWORK, 0, 0, {"gdr-disabled", "acs-gdr"}, "GPUDirect RDMA that is off, or hindered by ACS"},
    {NETWORK | ASCEND,
     70,
     90,
     {"pause-frames", "link-pauses"},
     "RoCE that is not lossless: pause counters rising, or the traffic class (NCCL_IB_TC) unset"},
    {NETWORK, 0, 0, {"link-errors", "ib-retry-exceeded"}, "a link with a high error rate"},
    {ONE_HOST,
     0,
     90,
     {"nvlink-down", "fabric-manager-down"},
     "an NVLink that is down, or has a high error rate"},
    {NETWORK, 0, 0, {"nvlink-down", "fabric-manager-down"}, "an NVLink that is down"},
    {ONE_HOST,
     0,
     30,
     {"pcie-link"},
     "traffic over PCIe or shared memory, as with NCCL_P2P_DISABLE"},
    {ONE_HOST, 70, 90, {"nvls-failure"}, "NVLS not in use, on GPUs that have it"},
    {NETWORK | ONE_HOST, 0, 0, {"gpu-busy"}, "other work on a GPU"},
    {NETWORK | ONE_HOST | ASCEND, 0, 0, {"env-withheld"}, "a variable that an agent withheld"},
    {TCP | MEMORY,
     0,
     90,
     {NULL},
     "the processors: the cpu backend copies and sums on one core a rank"},
    {ASCEND, 0, 90, {NULL}, "an NPU's link (see hccn_tool), or too small an HCCL_BUFFSIZE"},
};

static unsigned causes_setting(const struct record *record, const struct sweep *sweep)
{
    if (strcmp(record->backend, "hccl") == 0)
        return ASCEND;
    if (strcmp(record->backend, "cpu") == 0)
        return sweep->hosts == 1 ? MEMORY : TCP;
    return sweep->hosts == 1 || log_facts_crossing(record) == CROSSING_NO ? ONE_HOST : NETWORK;
}

static const char *causes_evidence(const struct record *record, const struct cause *cause)
{
    for (size_t i = 0; i < ARRAY_LEN(cause->findings) && cause->findings[i]; i++)
        for (size_t j = 0; j < record->finding_count; j++)
            if (strcmp(record->findings[j].id, cause->findings[i]) == 0)
                return cause->findings[i];
    return NULL;
}

json_t *causes_list(const struct record *record, const struct sweep *sweep, double percent)
{
    unsigned setting = causes_setting(record, sweep);
    json_t *backed = json_array(), *usual = json_array();
    for (const struct cause *cause = causes; cause < causes + ARRAY_LEN(causes); cause++) {
        if (!(cause->settings & setting))
            continue;
        const char *id = causes_evidence(record, cause);
        if (id)
            json_array_append_new(backed, json_sprintf("%s (see the finding %s)", cause->text, id));
        else if (percent >= cause->from && percent < cause->to)
            json_array_append_new(usual, json_string(cause->text));
    }
    json_array_extend(backed, usual);
    json_decref(usual);
    return backed;
}

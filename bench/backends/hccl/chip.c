/* The rows follow the "data types" and "ops" of each call in HCCL's API reference. */
#include "bench/backends/hccl/chip.h"

#include <fnmatch.h>

#include "bench/backends/hccl/cann.h"

#define ANY UINT32_MAX
#define VARIANTS (BIT(ALL_GATHERV) | BIT(REDUCE_SCATTERV) | BIT(ALLTOALLVC))
#define REDUCTIONS (BIT(ALL_REDUCE) | BIT(REDUCE_SCATTER) | BIT(REDUCE) | BIT(REDUCE_SCATTERV))
#define BEFORE_A2 (BIT(CHIP_310P) | BIT(CHIP_910))
#define FP8 (BIT(TYPE_F8E4M3) | BIT(TYPE_F8E5M2))

/* The first that matches. Ascend910B with no digit is a first-generation chip. */
static const struct {
    const char *pattern;
    enum chip chip;
} names[] = {
    {"Ascend310*", CHIP_310P},     {"Ascend910B[0-9]*", CHIP_A2}, {"Ascend910_93*", CHIP_A3},
    {"Ascend910[ABP]*", CHIP_910}, {"Ascend910", CHIP_910},
};

static const struct {
    uint32_t chips;
    struct backend_gap gap;
} gaps[] = {
    {ANY, {BIT(GATHER), ANY, ANY, "HCCL has no gather"}},
    {BIT(CHIP_310P),
     {BIT(BROADCAST) | BIT(REDUCE) | BIT(SCATTER) | BIT(SENDRECV) | BIT(HYPERCUBE), ANY, ANY,
      "on an Ascend 310P, HCCL has no broadcast, reduce, scatter, or batched sends and receives"}},
    {BIT(CHIP_910),
     {VARIANTS, ANY, ANY,
      "on a first-generation Ascend 910, HCCL has no HcclAllGatherV, HcclReduceScatterV or "
      "HcclAlltoAllVC"}},
    {BIT(CHIP_310P), {BIT(ALLTOALLVC), ANY, ANY, "on an Ascend 310P, HCCL has no HcclAlltoAllVC"}},
    {BIT(CHIP_310P),
     {BIT(REDUCE_SCATTERV), ~(BIT(TYPE_INT16) | BIT(TYPE_HALF) | BIT(TYPE_FLOAT)), ANY,
      "on an Ascend 310P, HcclReduceScatterV takes only int16, half and float"}},
    {BIT(CHIP_310P),
     {BIT(REDUCE_SCATTERV), ANY, ~BIT(OP_SUM), "on an Ascend 310P, HcclReduceScatterV only sums"}},
    {BIT(CHIP_A2),
     {BIT(REDUCE_SCATTERV), BIT(TYPE_INT64), ANY,
      "HcclReduceScatterV takes int64 only from the Atlas A3 on"}},
    {BIT(CHIP_A2) | BIT(CHIP_A3),
     {BIT(REDUCE_SCATTERV), ANY, BIT(OP_PROD),
      "HcclReduceScatterV has prod only from the Ascend 950 on"}},
    {ANY,
     {BIT(REDUCE_SCATTERV), BIT(TYPE_UINT64) | BIT(TYPE_DOUBLE), ANY,
      "HcclReduceScatterV does not take uint64 or double"}},
    {ANY, {REDUCTIONS, ANY, BIT(OP_AVG) | BIT(OP_MULSUM), "HCCL has no avg or mulsum"}},
    {~BIT(CHIP_950), {ANY, FP8, ANY, "HCCL has f8e4m3 and f8e5m2 only from the Ascend 950 on"}},
    {BEFORE_A2, {ANY, BIT(TYPE_BFLOAT16), ANY, "HCCL has bfloat16 only from the Atlas A2 on"}},
    {ANY,
     {REDUCTIONS, BIT(TYPE_UINT8) | BIT(TYPE_UINT16) | BIT(TYPE_UINT32) | FP8, ANY,
      "HCCL does not reduce uint8, uint16, uint32, f8e4m3 or f8e5m2"}},
    {~BIT(CHIP_950),
     {REDUCTIONS, BIT(TYPE_UINT64) | BIT(TYPE_DOUBLE), ANY,
      "HCCL reduces uint64 and double only from the Ascend 950 on"}},
    {BIT(CHIP_910),
     {REDUCTIONS, BIT(TYPE_INT16), ANY,
      "on a first-generation Ascend 910, HCCL does not reduce int16"}},
    {BIT(CHIP_310P),
     {REDUCTIONS, BIT(TYPE_INT64), ANY, "on an Ascend 310P, HCCL does not reduce int64"}},
    {BIT(CHIP_310P),
     {REDUCTIONS, BIT(TYPE_INT16), BIT(OP_MAX) | BIT(OP_MIN),
      "on an Ascend 310P, HCCL has no max or min of int16"}},
    {ANY,
     {REDUCTIONS, BIT(TYPE_INT16) | BIT(TYPE_BFLOAT16), BIT(OP_PROD),
      "HCCL has no prod of int16 or bfloat16"}},
};

_Static_assert(ARRAY_LEN(gaps) + __builtin_popcount(VARIANTS) <= BACKEND_MOST_GAPS,
               "a device has room for every gap");

enum chip chip_find(const char *soc_name)
{
    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        if (fnmatch(names[i].pattern, soc_name, 0) == 0)
            return names[i].chip;
    return CHIP_950;
}

static void chip_require(struct backend_device *device, enum collective collective, bool has_call,
                         const char *why)
{
    if (!has_call)
        device->gaps[device->gap_count++] = (struct backend_gap){BIT(collective), ANY, ANY, why};
}

#define REQUIRE(collective, call)                                                                  \
    chip_require(device, collective, cann.call,                                                    \
                 "this release of HCCL lacks " #call ": upgrade CANN")

void chip_list_abilities(enum chip chip, struct backend_device *device)
{
    device->types = BIT(TYPE_COUNT) - 1;
    device->own_types = BIT(TYPE_INT16) | BIT(TYPE_UINT16);
    device->ops = BIT(OP_COUNT) - 1;
    device->native = REDUCTIONS | BIT(ALL_GATHER) | BIT(BROADCAST) | BIT(SCATTER) | BIT(ALLTOALL);
    device->native |= VARIANTS;
    device->only_in_place = BIT(BROADCAST);
    device->never_in_place = BIT(ALLTOALL) | BIT(ALLTOALLV) | VARIANTS;
    for (size_t i = 0; i < ARRAY_LEN(gaps); i++)
        if (gaps[i].chips & BIT(chip))
            device->gaps[device->gap_count++] = gaps[i].gap;
    REQUIRE(ALL_GATHERV, HcclAllGatherV);
    REQUIRE(REDUCE_SCATTERV, HcclReduceScatterV);
    REQUIRE(ALLTOALLVC, HcclAlltoAllVC);
}

/* The check on a device, for any one-dimensional grid. It is also plain C, given __global__, the
 * four index variables and atomicAdd, so that it can be run where there is no GPU. */
#include "bench/check/values.h"

/* Its alignment makes a copy one 16-byte access. */
struct __attribute__((aligned(16), may_alias)) check_pair {
    uint64_t low, high;
};

CHECK_INLINE uint32_t check_on_pair(const struct check_plan *plan, int action,
                                    struct check_pair *pair, uint64_t index)
{
    uint64_t low = check_word_at(plan, index), high = check_word_at(plan, index + plan->lanes);
    if (action != CHECK_VERIFY) {
        struct check_pair made = {check_to_write(action, low), check_to_write(action, high)};
        *pair = made;
        return 0;
    }
    struct check_pair found = *pair;
    return check_compare(plan, found.low, low, plan->lanes) +
           check_compare(plan, found.high, high, plan->lanes);
}

#ifdef __cplusplus
#define CHECK_LINKAGE extern "C"
#else
#define CHECK_LINKAGE
__global__ void check_kernel(struct check_plan plan, int action, void *data,
                             unsigned long long *wrong);
#endif

/* CHECK_VERIFY adds its count to *wrong. */
CHECK_LINKAGE __global__ void check_kernel(struct check_plan plan, int action, void *data,
                                           unsigned long long *wrong)
{
    uint64_t thread = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;
    uint64_t threads = (uint64_t)gridDim.x * blockDim.x;

    /* Elements before the first whole pair, whole pairs, and elements in those pairs. */
    uint64_t head = (0 - (uintptr_t)data) % sizeof(struct check_pair) * plan.lanes / 8;
    if (head > plan.count)
        head = plan.count;
    uint64_t pairs = (plan.count - head) * plan.size / sizeof(struct check_pair);
    uint64_t body = pairs * 2 * plan.lanes;

    unsigned long long count = 0;
    for (uint64_t i = thread; i < pairs; i += threads) {
        struct check_pair *pair = (struct check_pair *)((char *)data + head * plan.size) + i;
        count += check_on_pair(&plan, action, pair, plan.first + head + i * 2 * plan.lanes);
    }
    for (uint64_t i = thread; i < plan.count - body; i += threads)
        count += check_element(&plan, action, data, i < head ? i : i + body);
    if (count)
        atomicAdd(wrong, count);
}

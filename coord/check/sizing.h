/* How large a message a stage needs: large enough that bandwidth, not latency, is measured. */
#pragma once

#include "proto/base.h"

/* What the groups that finished did at one size. */
struct sizing_step {
    int64_t bytes;
    double busbw;   /* the median group's */
    double seconds; /* the median group's time for one operation */
};

/* The size to try after `last`, or 0 to stay at it. `before` is the step before, or zeroes, and
 * `max_bytes` the largest message that fits in every rank's memory. */
int64_t sizing_next(struct sizing_step before, struct sizing_step last, int64_t max_bytes);

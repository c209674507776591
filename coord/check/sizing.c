/* The rule that ends the doubling of a message. */
#include "coord/check/sizing.h"

#define LEAST_GAIN 1.03
#define LONGEST_SECONDS 1.0

int64_t sizing_next(struct sizing_step before, struct sizing_step last, int64_t max_bytes)
{
    bool level = before.bytes > 0 && last.busbw < before.busbw * LEAST_GAIN;

    if (level || last.seconds >= LONGEST_SECONDS || last.bytes > max_bytes / 2)
        return 0;
    return last.bytes * 2;
}

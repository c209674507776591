/* What the check data is for each type and op, as forms for a single element. */
#pragma once

#include "bench/check/values.h"

/* The op over both shares and any number of identities gives `result`. */
struct recipe {
    struct check_form result, shares[2];
    uint64_t identity;
    uint64_t roundings[CHECK_OTHER_ROUNDINGS]; /* as in struct check_plan */
};

/* The shares are as span->rank would send them. All is 0 where every input averages to 0. */
struct recipe recipe_for(const struct check_span *span);

/* The lowest `count` bits, from 1 to 64. */
static inline uint64_t recipe_ones(unsigned count)
{
    return UINT64_MAX >> (64 - count);
}

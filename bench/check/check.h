/* Check data: what ranks send, and what they must receive. Values are a pure function of
 * (seed, rank, index), so any stretch can be made or verified alone, on a host or on a device. */
#pragma once

#include "proto/datatype.h"

/* As a span's rank: the reduction over all ranks, rather than one rank's input. */
enum { CHECK_REDUCED = -1 };

/* A stretch of elements. With OP_NONE it is data that is only moved, and uses every bit. */
struct check_span {
    uint64_t seed;
    uint64_t first, count; /* element indices; any 64-bit value will do for `first` */
    enum datatype type;
    enum op op;
    int ranks, rank;
};

enum check_action {
    CHECK_FILL,   /* write the span's values */
    CHECK_POISON, /* write values of which every one would fail CHECK_VERIFY */
    CHECK_VERIFY, /* count the elements that are wrong */
};

/* False where this type and op could not show a fault among so many ranks. */
bool check_is_telling(enum datatype type, enum op op, int ranks);

/* Acts on host memory, aligned to its element. Returns the count for CHECK_VERIFY, else 0. */
uint64_t check_on_host(enum check_action action, const struct check_span *span, void *data);

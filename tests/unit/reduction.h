/* A plain reduction, done in each way that a collective library may do it, to hold the check data
 * against. It shares no arithmetic with bench/check. An element is its bits, in a uint64_t. */
#pragma once

#include "bench/check/check.h"

#include <stddef.h>

/* How a float average comes by 1/ranks. */
enum reciprocal {
    RECIPROCAL_VIA_FLOAT, /* rounded to float and then to the type, as NCCL does */
    RECIPROCAL_IN_TYPE,
    RECIPROCAL_WIDE, /* rounded to float and then to the wide accumulator's type */
    RECIPROCAL_NONE, /* it divides */
    RECIPROCAL_COUNT
};

/* All zeros is what NCCL's rings do. */
struct reduction_way {
    bool tree;        /* pairs, then pairs of pairs; otherwise one after another */
    bool wide;        /* accumulates in a wider type, and saturates at the end */
    bool scale_after; /* a float average sums first */
    enum reciprocal reciprocal;
};

struct reduction_term {
    uint64_t bits;
    int rank;
};

/* Reduces the terms, in their order, with the span's type, op and rank count. */
uint64_t reduction_run(const struct check_span *span, struct reduction_way way,
                       const struct reduction_term *terms, size_t count);

/* The finite element that changes nothing. */
uint64_t reduction_identity(enum datatype type, enum op op);

/* Every rank's input for the span, as [element][rank]. The caller frees it. */
struct reduction_term *reduction_inputs(const struct check_span *span);

/* Whether the check takes these bits as the result for the span's element number `at`. */
bool reduction_passes(const struct check_span *span, uint64_t at, uint64_t bits);

/* The span's values. The caller frees them. */
unsigned char *reduction_fill(const struct check_span *span);
uint64_t reduction_element(const struct check_span *span, const void *data, uint64_t at);

/* Calls `test` with a CHECK_REDUCED span of every type, and every op up to `last`, that is telling
 * at each of the rank counts, which end with 0. */
void reduction_each(const int *ranks, enum op last, void (*test)(struct check_span span));

#define assert_for_span(condition, span)                                                           \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_msg("%s: %s %s, rank %d of %d", #condition, datatypes[(span).type].name,          \
                     op_names[(span).op], (span).rank, (span).ranks);                              \
    } while (0)
